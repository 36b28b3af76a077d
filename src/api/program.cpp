#include <algorithm>
#include <headrace/program.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "graph/build/elementwise.hpp"
#include "parse/program.hpp"

namespace headrace {
namespace {

using parse::Value;

bool is_table(const Value& value) {
  const auto* sequence = value.as<fn::Sequence>();
  return sequence != nullptr && !sequence->tuple && !sequence->fields.empty();
}

Array to_array(std::string_view name, const Value& value) {
  try {
    return wrap(graph::as_array(fn::to_node(value)));
  } catch (const ProgramError& error) {
    fail<ProgramError>("{}: {}", printable(name), error.what());
  }
}

/// Whether a list's items make an array without changing their dtypes.
bool is_uniform(const std::vector<Value>& items) {
  return std::ranges::all_of(items, [&](const Value& item) {
    const auto* node = item.as<graph::NodePtr>();
    const auto* first = items[0].as<graph::NodePtr>();
    return node != nullptr && first != nullptr && (*node)->dtype == (*first)->dtype &&
           (*node)->shape == (*first)->shape;
  });
}

void add_result(const std::string& name, const Value& value,
                std::vector<Program::Result>& results) {
  if (const auto* items = value.items();
      items != nullptr && (is_table(value) || !is_uniform(*items))) {
    for (std::size_t i = 0; i < items->size(); ++i) {
      add_result(is_table(value)
                     ? fmt::format("{}['{}']", name, value.as<fn::Sequence>()->fields[i])
                     : fmt::format("{}[{}]", name, i),
                 (*items)[i], results);
    }
  } else if (items != nullptr || value.as<graph::NodePtr>() != nullptr) {
    results.push_back({name, to_array(name, value)});
  } else if (const auto* dtype = value.as<DType>()) {
    results.push_back({name, std::string(to_string(*dtype))});
  } else if (const auto* text = value.as<std::string>()) {
    results.push_back({name, *text});
  } else {
    results.push_back({name, fn::kind_name(value)});
  }
}

}  // namespace

Program::Program(std::string_view text, const Bindings& bindings) {
  auto scope = std::make_shared<parse::Scope>();
  for (const auto& [name, array] : bindings.inputs) {
    parse::check_name(name);
    scope->bind(name, {node_of(array)});
  }
  for (const auto& [name, literal] : bindings.parameters) {
    parse::check_name(name);
    if (bindings.inputs.contains(name))
      fail<ProgramError>("'{}' is both an input and a parameter", printable(name));
    try {
      scope->bind(name, parse::literal_value(literal));
    } catch (const ProgramError& error) {
      fail<ProgramError>("the value of '{}' is no Python literal (text needs quotes): {}",
                         printable(name), error.what());
    }
  }
  const auto run = [&] {
    auto own = std::make_shared<parse::Scope>(*scope);
    auto evaluator = std::make_shared<LookaheadEvaluator>(bindings.lookahead);
    parse::run_program(text, *own, *evaluator);
    evaluator->finish();
    evaluator_ = std::move(evaluator);
    scope_ = std::move(own);
  };
  try {
    run();
  } catch (const io::Journal::Gone& error) {
    const auto& lookahead = bindings.lookahead;
    if (lookahead.run.on_warning)
      lookahead.run.on_warning(fmt::format("starting the loops anew, and not from {}: {}",
                                           printable(lookahead.journal.string()), error.what()));
    io::Journal::remove(lookahead.journal);
    run();
  }
}

Array Program::operator[](std::string_view name) const {
  return reusing(to_array(name, scope_->variable(name)));
}

Array Program::reusing(const Array& array) const {
  return wrap(evaluator_->reusing(node_of(array)));
}

std::vector<Program::Result> Program::results() const {
  std::vector<Result> results;
  for (const auto& [name, value] : scope_->unused()) add_result(name, value, results);
  for (auto& result : results) {
    if (auto* array = std::get_if<Array>(&result.value)) *array = reusing(*array);
  }
  return results;
}

}  // namespace headrace
