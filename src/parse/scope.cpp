#include "parse/scope.hpp"

#include "core/errors.hpp"
#include "parse/builtins.hpp"

namespace headrace::parse {

namespace {

void change_arrays(const std::string& name, Value& value,
                   const std::function<void(const std::string&, NodePtr&)>& change) {
  if (auto* node = std::get_if<NodePtr>(&value.held);
      node != nullptr && !(*node)->arguments.empty())
    change(name, *node);
  auto* sequence = std::get_if<Sequence>(&value.held);
  if (sequence == nullptr || !sequence->has_work) return;
  auto items = *sequence->items;
  for (auto& item : items) change_arrays(name, item, change);
  auto changed = std::get<Sequence>(list_of(std::move(items)).held);
  sequence->items = std::move(changed.items);
  sequence->has_work = changed.has_work;
}

}  // namespace

void Scope::bind(const std::string& name, Value value) {
  variables_[name] = {std::move(value), ++clock_};
}

void Scope::assign(const std::string& name, Value value) {
  variables_[name] = {std::move(value), ++clock_, name != "_"};
}

void Scope::for_each_array(const std::function<void(const std::string&, NodePtr&)>& change) {
  for (auto& [name, variable] : variables_) change_arrays(name, variable.value, change);
}

Value Scope::use(std::string_view name) {
  for (auto* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto entry = scope->variables_.find(name);
    if (entry == scope->variables_.end()) continue;
    if (!scope->on_use || scope->on_use(entry->first, entry->second.assignment))
      entry->second.is_result = false;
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
    if (variable.is_result && name != "_") ordered[variable.assignment] = name;
  }
  std::vector<std::pair<std::string, Value>> result;
  result.reserve(ordered.size());
  for (const auto& entry : ordered) result.emplace_back(entry.second, variable(entry.second));
  return result;
}

std::vector<std::string> Scope::names() const {
  auto result = outer_ != nullptr ? outer_->names() : std::vector<std::string>();
  for (const auto& entry : variables_) result.push_back(entry.first);
  return result;
}

}  // namespace headrace::parse
