#include "parse/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "core/errors.hpp"

namespace headrace::parse {

Arguments::Arguments(std::string_view function, std::string_view signature, const Call& call)
    : evaluator_(call.evaluator) {
  std::vector<std::string> names;
  std::vector<std::string> required;
  std::optional<std::size_t> by_position;
  std::istringstream words{std::string(signature)};
  for (std::string word; words >> word;) {
    if (word == "*") {
      by_position = names.size();
      continue;
    }
    names.push_back(word.substr(0, word.find('?')));
    if (word == names.back()) required.push_back(word);
  }
  if (const auto most = by_position.value_or(names.size()); call.positional.size() > most) {
    fail<ProgramError>("{} takes at most {} argument{} by position; its parameters are {}",
                       function, most, most == 1 ? "" : "s", fmt::join(names, ", "));
  }
  for (std::size_t i = 0; i < call.positional.size(); ++i) values_[names[i]] = call.positional[i];
  for (const auto& [name, value] : call.keywords) {
    if (std::ranges::find(names, name) == names.end()) {
      const auto hint = did_you_mean(name, names);
      fail<ProgramError>("{} has no parameter '{}'{}", function, printable(name),
                         hint.empty() ? fmt::format("; it has {}", fmt::join(names, ", ")) : hint);
    }
    if (!values_.emplace(name, value).second)
      fail<ProgramError>("{} is given '{}' twice", function, name);
  }
  for (const auto& name : required) {
    if (!values_.contains(name)) fail<ProgramError>("{} needs its argument '{}'", function, name);
  }
}

NodePtr Arguments::optional_node(std::string_view name) const {
  return optional(name, [](const Value& value) { return to_node(value); }).value_or(nullptr);
}

Axes Arguments::axes(std::string_view name) const {
  const auto listed = optional(name, to_shape);
  return listed ? Axes(*listed) : Axes();
}

}  // namespace headrace::parse
