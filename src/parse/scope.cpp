#include "parse/scope.hpp"

#include "core/errors.hpp"
#include "parse/builtins.hpp"

namespace headrace::parse {

void Scope::bind(const std::string& name, Value value) { variables_[name] = {std::move(value)}; }

void Scope::assign(const std::string& name, Value value) {
  variables_[name] = {std::move(value), name == "_" ? 0 : ++assignments_};
}

Value Scope::use(std::string_view name) {
  if (const auto entry = variables_.find(name); entry != variables_.end()) {
    entry->second.assignment = 0;
    return entry->second.value;
  }
  if (auto builtin = find_bare(name)) return *builtin;
  fail<ProgramError>("'{}' is no input, variable or function{}", printable(name),
                     advice_on(name, names()));
}

const Value& Scope::variable(std::string_view name) const {
  const auto entry = variables_.find(name);
  if (entry == variables_.end()) {
    fail<ProgramError>("the program has no variable '{}'{}", printable(name),
                       did_you_mean(name, names()));
  }
  return entry->second.value;
}

std::vector<std::pair<std::string, Value>> Scope::unused() const {
  std::map<std::size_t, std::string> ordered;
  for (const auto& [name, variable] : variables_) {
    if (variable.assignment != 0) ordered[variable.assignment] = name;
  }
  std::vector<std::pair<std::string, Value>> result;
  result.reserve(ordered.size());
  for (const auto& entry : ordered) result.emplace_back(entry.second, variable(entry.second));
  return result;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> result;
  for (const auto& entry : variables_) result.push_back(entry.first);
  return result;
}

}  // namespace headrace::parse
