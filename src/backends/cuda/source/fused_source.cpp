#include "backends/cuda/source/fused_source.hpp"
#include "codegen/scalars.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace headrace::cuda {
namespace {

using Code = plan::Instruction::Code;

constexpr std::string_view skeleton =
#include "generated/fused_kernel.inc.text"
    ;

constexpr std::string_view group_skeleton =
#include "generated/group_kernel.inc.text"
    ;

std::int64_t state_bytes(const plan::FusedKernel& kernel, const plan::Fold& fold) {
  return fold.reduction->reducer(kernel.tape[fold.value].dtype).state_bytes;
}

/// The statement that defines value `number`.
std::string statement(const plan::FusedKernel& kernel, std::size_t number, std::size_t constant) {
  const auto& step = kernel.tape[number];
  const auto type = type_name(step.dtype);
  std::string value;
  switch (step.code) {
    case Code::load: value = fmt::format("at.element<{}>(args, {})", type, step.operand); break;
    case Code::check:
      return fmt::format("    if (v{}) *args.alarm = {};\n", step.arguments[0], number + 1);
    case Code::index: value = fmt::format("at.number(args, {})", step.operand); break;
    case Code::constant: value = fmt::format("constant<{}>(args, {})", type, constant); break;
    case Code::cast: value = fmt::format("convert<{}>(v{})", type, step.arguments[0]); break;
    case Code::reinterpret: value = fmt::format("bits_as<{}>(v{})", type, step.arguments[0]); break;
    case Code::gather:
      value = fmt::format("at.gather<{}>(args, {}, v{})", type, step.operand, step.arguments[0]);
      break;
    case Code::search_left:
    case Code::search_right:
      value = fmt::format("search<{}>(args, {}, v{})", step.code == Code::search_right,
                          step.operand, step.arguments[0]);
      break;
    case Code::apply: {
      if (step.function->user != nullptr) {
        value = fmt::format("user{}::call(v{})", number, fmt::join(step.arguments, ", v"));
        break;
      }
      std::vector<std::string> parameters;
      for (const auto argument : step.arguments) {
        parameters.push_back(fmt::format("{} {:c}", type_name(kernel.tape[argument].dtype),
                                         static_cast<char>('a' + parameters.size())));
      }
      value =
          fmt::format("[]({}) {{ using T = {}; return {}({}); }}(v{})", fmt::join(parameters, ", "),
                      type_name(kernel.tape[step.arguments.back()].dtype), type,
                      step.function->body, fmt::join(step.arguments, ", v"));
    }
  }
  return fmt::format("    const {} v{} = {};\n", type, number, value);
}

std::string group_text(const plan::FusedKernel& kernel, const Work& work, const std::string& tape) {
  const auto& fold = work.folds[0];
  return fmt::format(
      "struct {0} {{\n  using Element = {1};\n  template <class T> using R = {2};\n  using Reducer "
      "= R<Element>;\n"
      "  static constexpr int operand = {3};\n  static constexpr bool counts = {4};\n"
      "  static HR_INLINE Labelled<Element> element(const Arguments& args, const Place& at) "
      "{{\n{5}    return {{v{6}, v{7}}};\n  }}\n"
      "}};\nHR_GROUP_ENTRY_POINTS({0})\n",
      work.name, type_name(kernel.tape[fold.value].dtype), fold.reduction->type, fold.operand,
      work.counts, tape, fold.value, *fold.label);
}

bool only_counts(const plan::FusedKernel& kernel, const plan::Fold& fold) {
  return fold.reduction->name == "sum" && !is_inexact(kernel.tape[fold.value].dtype);
}

/// Each work has the whole tape; the compiler drops the values that it does not use.
std::string work_text(const plan::FusedKernel& kernel, const Work& work, std::string body) {
  std::string members;
  std::string visits;
  std::int64_t offset = 0;
  for (const auto& fold : work.folds) {
    members += fmt::format(
        "  template <class T> using R{0} = {1};\n  Fold<R{0}<{2}>, {0}, {3}> fold{0};\n",
        fold.operand, fold.reduction->type, type_name(kernel.tape[fold.value].dtype), offset);
    offset += state_bytes(kernel, fold) * workspace_states(kernel);
    visits += fmt::format(" visit(fold{});", fold.operand);
    body += fmt::format("    fold{}.update(v{}, {});\n", fold.operand, fold.value,
                        fold.position ? fmt::format("at.number(args, {})", *fold.position) : "0");
  }
  return fmt::format(
      "struct {0} {{\n{1}"
      "  template <class Visit> HR_INLINE void each(Visit visit) {{{2} }}\n"
      "  HR_INLINE void element(const Arguments& args, const Place& at) {{\n{3}  }}\n"
      "}};\nHR_ENTRY_POINTS({0})\n",
      work.name, members, visits, body);
}

}  // namespace

FusedSource::FusedSource(const plan::FusedKernel& kernel) : item_bytes(kernel.operands, 1) {
  rank = std::max<std::size_t>(1, kernel.domain.size() - std::ranges::count(kernel.domain, 1));
  std::string tape;
  std::string checks;  // Only the first work makes them.
  std::string definitions;
  for (std::size_t number = 0; number < kernel.tape.size(); ++number) {
    const auto& step = kernel.tape[number];
    (step.code == Code::check ? checks : tape) += statement(kernel, number, constants.size());
    if (step.code == Code::apply && step.function->user != nullptr)
      definitions += codegen::safe_definition(*step.function->user, fmt::format("user{}", number));
    if (step.code == Code::constant) constants.push_back(step.constant);
    if (step.code == Code::load || step.code == Code::gather)
      item_bytes[step.operand] = width(step.dtype);
  }
  if (constants.empty()) constants.emplace_back();  // An array cannot be empty.
  std::string writes;
  for (const auto& write : kernel.writes) {
    const DType dtype = kernel.tape[write.value].dtype;
    writes += fmt::format("    at.element<{}>(args, {}) = v{};\n", type_name(dtype), write.operand,
                          write.value);
    item_bytes[write.operand] = width(dtype);
  }
  for (const auto& fold : kernel.folds) {
    item_bytes[fold.operand] = state_bytes(kernel, fold);
    if (fold.label) continue;
    auto work = std::ranges::find(works, fold.axes, [](const Work& w) { return w.folds[0].axes; });
    if (work == works.end()) work = works.insert(work, {fmt::format("Work{}", works.size()), {}});
    work->folds.push_back(fold);
    work->state_bytes = std::max(work->state_bytes, item_bytes[fold.operand]);
  }
  if (works.empty() && !writes.empty()) works.push_back({"Work0", {}});

  text = fmt::format("constexpr int RANK = {}, OPERANDS = {}, CONSTANTS = {};\n{}", rank,
                     kernel.operands, constants.size(), skeleton);
  // A function that returns nothing is otherwise only warned of.
  if (!definitions.empty()) text += "#pragma nv_diag_error 940\n" + definitions;
  for (const auto& work : works)
    text += work_text(kernel, work, tape + std::exchange(checks, {}) + std::exchange(writes, {}));
  if (std::ranges::any_of(kernel.folds, &plan::Fold::groups)) text += group_skeleton;
  for (const auto& fold : kernel.folds) {
    if (!fold.label) continue;
    // Its shared memory is for an element and its label.
    works.push_back({fmt::format("Work{}", works.size()), {fold}, 24, only_counts(kernel, fold)});
    text += group_text(kernel, works.back(), tape + std::exchange(checks, {}));
  }
}

std::int64_t workspace_states(const plan::FusedKernel& kernel) {
  return element_count(kernel.domain) > (1 << 20) ? 4096 : 64;
}

std::int64_t workspace_states(const plan::FusedKernel& kernel, std::int64_t groups) {
  return std::min(groups, std::int64_t{32}) * workspace_states(kernel);
}

/// Works run one after another, so they can all use its start.
std::int64_t workspace_bytes(const plan::FusedKernel& kernel) {
  std::int64_t plain = 0;
  std::int64_t grouped = 0;
  for (const auto& fold : kernel.folds) {
    if (!fold.label) plain += state_bytes(kernel, fold) * workspace_states(kernel);
    if (!only_counts(kernel, fold))
      grouped =
          std::max(grouped, state_bytes(kernel, fold) * workspace_states(kernel, fold.groups));
  }
  return std::max(plain, grouped);
}

}  // namespace headrace::cuda
