#include "functions/registry/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/errors.hpp"
#include "graph/build/creation.hpp"

namespace headrace::fn {

namespace {

/// Splits at the commas that are not in brackets.
std::vector<std::string_view> comma_separated(std::string_view text) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    auto end = text.find_first_of(",(");
    if (end != std::string_view::npos && text[end] == '(') end = text.find(')') + 1;
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(parts.back().size() + 2, text.size()));
  }
  return parts;
}

Value default_value(std::string_view text) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return {graph::number(text == "True")};
  const auto inner = text.substr(1, text.size() - 2);
  if (text[0] == '\'') return {std::string(inner)};
  if (text[0] == '(') {
    std::vector<Value> items;
    for (const auto item : comma_separated(inner)) items.push_back(default_value(item));
    return tuple_of(std::move(items));
  }
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return {text.find_first_of(".e") == std::string_view::npos
              ? graph::whole_number(static_cast<std::int64_t>(number))
              : graph::number(number)};
}

bool has_names(const Value& axes) {
  return axes.items() != nullptr ? std::ranges::any_of(*axes.items(), has_names)
                                 : axes.as<std::string>() != nullptr;
}

/// For the axes of an array, or of the first in a list.
Value with_numbers(const Value& axes, const Value& of) {
  if (of.items() != nullptr && !of.items()->empty()) return with_numbers(axes, of.items()->front());
  if (const auto* name = axes.as<std::string>())
    return {graph::whole_number(static_cast<std::int64_t>(graph::axis_named(*to_node(of), *name)))};
  if (axes.items() == nullptr) return axes;
  auto items = *axes.items();
  for (auto& item : items) item = with_numbers(item, of);
  return tuple_of(std::move(items));
}

}  // namespace

Arguments::Arguments(std::string_view function, std::string_view signature, const Call& call)
    : evaluator_(call.evaluator) {
  std::vector<std::string> names;
  std::vector<std::string> required;
  std::optional<std::size_t> by_position;
  auto positional = call.positional;
  for (const auto word : comma_separated(signature.substr(0, signature.find(" -> ")))) {
    if (word == "*") {
      by_position = names.size();
      continue;
    }
    if (word.starts_with(
            '*')) {  // It takes all that are given by position, or else a list by its name.
      const auto& name = names.emplace_back(word.substr(1));
      defaults_[name] = tuple_of(std::exchange(positional, {}));
      continue;
    }
    const auto& name = names.emplace_back(word.substr(0, word.find('=')));
    if (word == name) {
      required.push_back(name);
    } else {
      defaults_[name] = default_value(word.substr(name.size() + 1));
    }
  }
  if (const auto most = by_position.value_or(names.size()); positional.size() > most) {
    fail<ProgramError>("{} takes at most {} argument{} by position; its parameters are {}",
                       function, most, most == 1 ? "" : "s", fmt::join(names, ", "));
  }
  for (std::size_t i = 0; i < positional.size(); ++i) given_[names[i]] = positional[i];
  check_keywords(function, signature, call);
  for (const auto& [name, value] : call.keywords) {
    if (!given_.emplace(name, value).second)
      fail<ProgramError>("{} is given '{}' twice", function, name);
  }
  for (const auto& name : required) {
    if (!given_.contains(name)) fail<ProgramError>("{} needs its argument '{}'", function, name);
  }
  for (const auto* name : {"axis", "axes", "axis1", "axis2", "source"}) {
    if (const auto found = given_.find(name); found != given_.end() && has_names(found->second))
      found->second = with_numbers(found->second,
                                   (*this)[std::ranges::count(names, "x") != 0 ? "x" : names[0]]);
  }
}

void Arguments::check_keywords(std::string_view function, std::string_view signature,
                               const Call& call) {
  if (call.keywords.empty()) return;
  std::vector<std::string> names;
  for (const auto word : comma_separated(signature.substr(0, signature.find(" -> ")))) {
    if (word != "*" && word != "/")
      names.emplace_back(word.substr(0, word.find('=')).substr(word[0] == '*' ? 1 : 0));
  }
  for (const auto& [name, value] : call.keywords) {
    if (std::ranges::find(names, name) != names.end()) continue;
    const auto hint = did_you_mean(name, names);
    fail<ProgramError>("{} has no parameter '{}'{}", function, printable(name),
                       hint.empty() ? fmt::format("; it has {}", fmt::join(names, ", ")) : hint);
  }
}

const Value& Arguments::operator[](std::string_view name) const {
  static const Value none;
  for (const auto* values : {&given_, &defaults_}) {
    if (const auto found = values->find(name); found != values->end()) return found->second;
  }
  return none;
}

const Value& Arguments::or_default(std::string_view name) const {
  const auto& value = (*this)[name];
  const auto found = defaults_.find(name);
  return value.as<None>() != nullptr && found != defaults_.end() ? found->second : value;
}

NodePtr Arguments::optional_node(std::string_view name) const {
  if (!given_.contains(name)) return nullptr;
  return optional(name, [](const Value& value) { return to_node(value); }).value_or(nullptr);
}

Axes Arguments::axes(std::string_view name) const {
  const auto listed = optional(name, to_shape);
  return listed ? Axes(*listed) : Axes();
}

}  // namespace headrace::fn
