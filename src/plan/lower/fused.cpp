#include "plan/lower/fused.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace::plan {

using Code = Instruction::Code;

namespace {

std::string name_of(const Instruction& step) {
  switch (step.code) {
    case Code::apply: return std::string(step.function->name);
    case Code::cast: return std::string(to_string(step.dtype));
    case Code::reinterpret: return fmt::format("bits_as_{}", to_string(step.dtype));
    case Code::check: return "fail_if";
    case Code::gather: return "take";
    default: return "searchsorted";
  }
}

/// Right to within a factor of about three, for any function of the table.
double step_ns(const Instruction& step) {
  if (step.uniform || step.code == Code::load) return 0;
  if (step.code == Code::index || step.code == Code::gather) return 0.5;
  if (step.code == Code::search_left || step.code == Code::search_right) return 6;
  const auto effort = step.code == Code::apply ? step.function->effort : ops::Effort::plain;
  const auto bytes = static_cast<double>(width(step.dtype));
  if (effort == ops::Effort::plain) return bytes * (is_complex(step.dtype) ? 0.1 : 0.01);
  if (is_complex(step.dtype)) return 35;
  if (effort == ops::Effort::widened) return step.dtype == DType::float32 ? 1 : 10;
  if (effort == ops::Effort::slow) return is_integer(step.dtype) ? 0.25 * bytes : 10;
  return (bytes == 8 ? 4 : 0.7) * (step.function->arity == 1 ? 1 : 3);
}

}  // namespace

double cpu_ns_per_element(const FusedKernel& kernel) {
  double cost = 0;
  for (const auto& step : kernel.tape) cost += step_ns(step);
  return cost;
}

std::vector<std::string> describe(const FusedKernel& kernel,
                                  const std::vector<std::string>& names) {
  std::vector<std::string> values;
  std::vector<std::string> lines;
  for (const auto& step : kernel.tape) {
    if (step.code == Code::constant) {
      values.push_back(ops::to_text(ops::decode(step.constant.data(), step.dtype)));
    } else if (step.code == Code::load || step.code == Code::index) {
      values.push_back(names[step.operand]);
    } else {
      std::vector<std::string> arguments;
      if (step.code >= Code::gather) arguments.push_back(names[step.operand]);
      for (const auto argument : step.arguments) arguments.push_back(values[argument]);
      values.push_back(fmt::format("t{}", lines.size()));
      lines.push_back(
          fmt::format("{} = {}({})", values.back(), name_of(step), fmt::join(arguments, ", ")));
    }
  }
  for (const auto& write : kernel.writes) {
    lines.push_back(fmt::format("{} = {}", names[write.operand], values[write.value]));
  }
  for (const auto& fold : kernel.folds) {
    Shape axes;
    for (std::size_t axis = 0; axis < kernel.domain.size(); ++axis) {
      if (fold.axes[axis]) axes.push_back(static_cast<std::int64_t>(axis));
    }
    lines.push_back(fmt::format("{} = {}{}({}{}, axis={})", names[fold.operand],
                                fold.label ? "group_" : "", fold.reduction->name,
                                values[fold.value], fold.label ? ", " + values[*fold.label] : "",
                                to_string(axes)));
  }
  return lines;
}

}  // namespace headrace::plan
