#include "codegen/fused_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace headrace::codegen {
namespace {

using ops::type_name;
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

/// Defines `call` for a row of the table, as a user's function does.
std::string row_text(const plan::FusedKernel& kernel, std::size_t number) {
  const auto& step = kernel.tape[number];
  std::vector<std::string> parameters;
  for (const auto argument : step.arguments) {
    parameters.push_back(fmt::format("{} {:c}", type_name(kernel.tape[argument].dtype),
                                     static_cast<char>('a' + parameters.size())));
  }
  return fmt::format(
      "namespace step{0} {{ using T = {1}; HR_INLINE {2} call({3}) {{ return {2}({4}); }} }}\n",
      number, type_name(kernel.tape[step.arguments.back()].dtype), type_name(step.dtype),
      fmt::join(parameters, ", "), step.function->body);
}

/// The statement that defines value `number`.
std::string statement(const plan::FusedKernel& kernel, std::size_t number, std::size_t constant) {
  const auto& step = kernel.tape[number];
  const auto type = type_name(step.dtype);
  std::string value;
  switch (step.code) {
    case Code::load: value = fmt::format("*element<{}>(args, at, {})", type, step.operand); break;
    case Code::check:
      return fmt::format("    if (v{}) raise_alarm(args, {});\n", step.arguments[0], number + 1);
    case Code::index: value = fmt::format("index_of(args, at, {})", step.operand); break;
    case Code::constant:
      value = fmt::format("bits_as<{}, Constant>(args.constants[{}])", type, constant);
      break;
    case Code::cast: value = fmt::format("convert<{}>(v{})", type, step.arguments[0]); break;
    case Code::reinterpret: value = fmt::format("bits_as<{}>(v{})", type, step.arguments[0]); break;
    case Code::gather:
      value = fmt::format("gathered<{}>(args, at, {}, v{})", type, step.operand, step.arguments[0]);
      break;
    case Code::search_left:
    case Code::search_right:
      value = fmt::format("search<{}, {}>(args, {}, v{})", step.code == Code::search_right,
                          type_name(kernel.tape[step.arguments[0]].dtype), step.operand,
                          step.arguments[0]);
      break;
    case Code::apply:
      value = fmt::format("step{}::call(v{})", number, fmt::join(step.arguments, ", v"));
  }
  return fmt::format("    const {} v{} = {};\n", type, number, value);
}

std::string group_text(const plan::FusedKernel& kernel, const Work& work, const std::string& tape) {
  const auto& fold = work.folds[0];
  return fmt::format(
      "struct {0} {{\n  using Element = {1};\n  template <class T> using R = {2};\n"
      "  using Reducer = R<Element>;\n"
      "  static constexpr int operand = {3};\n  static constexpr bool counts = {4};\n"
      "  static HR_INLINE Labelled<Element> take(const Arguments& args, Place at) {{\n"
      "{5}    return {{v{6}, v{7}}};\n  }}\n}};\n",
      work.name, type_name(kernel.tape[fold.value].dtype), fold.reduction->type, fold.operand,
      work.counts, tape, fold.value, *fold.label);
}

bool only_counts(const plan::FusedKernel& kernel, const plan::Fold& fold) {
  return fold.reduction->name == "sum" && !is_inexact(kernel.tape[fold.value].dtype);
}

/// Each work has the whole tape; the compiler drops the values that it does not use.
std::string work_text(const plan::FusedKernel& kernel, const Work& work, const std::string& tape) {
  std::string types;
  std::string updates;
  std::int64_t offset = 0;
  for (const auto& fold : work.folds) {
    types += fmt::format(
        "  template <class T> using R{0} = {1};\n  using F{0} = Fold<R{0}<{2}>, {0}, {3}>;\n",
        fold.operand, fold.reduction->type, type_name(kernel.tape[fold.value].dtype), offset);
    offset += state_bytes(kernel, fold) * workspace_states(kernel);
    updates +=
        fmt::format("    F{0}::update(s.f{0}, v{1}, {2});\n", fold.operand, fold.value,
                    fold.position ? fmt::format("index_of(args, at, {})", *fold.position) : "0");
  }
  // In a pattern, {0} is a fold's operand and {1} its number.
  const auto for_each_fold = [&](std::string_view pattern) {
    std::string text;
    for (std::size_t i = 0; i < work.folds.size(); ++i)
      text += fmt::format(fmt::runtime(pattern), work.folds[i].operand, i);
    return text;
  };
  auto text =
      fmt::format("struct {} {{\n{}  static constexpr int folds = {};\n  struct States {{{} }};\n",
                  work.name, types, work.folds.size(),
                  work.folds.empty() ? " u8 none;" : for_each_fold(" F{0}::State f{0};"));
  const auto add = [&](std::string_view signature, const std::string& body) {
    text += fmt::format("  static HR_INLINE void {} {{\n{}  }}\n", signature, body);
  };
  add("init(States& s)", for_each_fold("    s.f{0} = F{0}::init();\n"));
  add("take(States& s, const Arguments& args, Place at)", tape + updates);
  add("gather(States& s, const Arguments& args, u64 split, u64 result)",
      for_each_fold("    F{0}::merge(s.f{0}, *F{0}::left_by(args, split, result));\n"));
  add("share(States& s, HR_LOCAL u64* memory, int fold)",
      for_each_fold("    if (fold == {1}) *F{0}::shared(memory, thread_index()) = s.f{0};\n"));
  add("absorb(States& s, HR_LOCAL u64* memory, int fold, u32 thread)",
      for_each_fold("    if (fold == {1}) F{0}::merge(s.f{0}, *F{0}::shared(memory, thread));\n"));
  add("deliver(States& s, const Arguments& args, u64 result)",
      for_each_fold("    F{0}::deliver(s.f{0}, args, result);\n"));
  add("reset(const Arguments& args, HR_LOCAL u64*)", for_each_fold("    F{0}::reset(args);\n"));
  return text + "};\n";
}

std::vector<Source::Entry> entries_of(const Work& work) {
  const auto entry = [&](const char* suffix, std::string_view pattern) {
    return Source::Entry{work.name + suffix, fmt::format(fmt::runtime(pattern), work.name)};
  };
  if (work.groups() > 0)
    return {entry("_run", "Groups<{}>::run"), entry("_gather", "Groups<{}>::gather"),
            entry("_reset", "Groups<{}>::reset")};
  if (work.folds.empty()) return {entry("_run", "sweep<{}, false>")};
  return {entry("_run", "sweep<{}, false>"), entry("_gather", "sweep<{}, true>"),
          entry("_reset", "{}::reset")};
}

}  // namespace

FusedSource::FusedSource(const plan::FusedKernel& kernel, const Variant& variant)
    : item_bytes(kernel.operands, 1) {
  rank = std::max<std::size_t>(1, kernel.domain.size() - std::ranges::count(kernel.domain, 1));
  std::string tape;
  std::string checks;  // Only the first work makes them.
  std::string definitions;
  for (std::size_t number = 0; number < kernel.tape.size(); ++number) {
    const auto& step = kernel.tape[number];
    (step.code == Code::check ? checks : tape) += statement(kernel, number, constants.size());
    if (step.code == Code::apply && step.function->user != nullptr) {
      users.push_back({fmt::format("step{}", number), step.function->user});
    } else if (step.code == Code::apply) {
      definitions += row_text(kernel, number);
    }
    if (step.code == Code::constant) constants.push_back(step.constant);
    if (step.code == Code::load || step.code == Code::gather)
      item_bytes[step.operand] = width(step.dtype);
  }
  if (constants.empty()) constants.emplace_back();  // An array cannot be empty.
  std::string writes;
  for (const auto& write : kernel.writes) {
    const DType dtype = kernel.tape[write.value].dtype;
    writes += fmt::format("    *element<{}>(args, at, {}) = v{};\n", type_name(dtype),
                          write.operand, write.value);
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

  addresses = kernel.operands + 2;
  other_words = 6 + 2 * rank + kernel.operands * (2 + rank) + 2 * constants.size();
  text = fmt::format(
      "constexpr int RANK = {}, OPERANDS = {}, CONSTANTS = {};\nconstexpr bool SERIAL = {};\n{}{}",
      rank, kernel.operands, constants.size(), variant.is_serial, definitions, skeleton);
  for (const auto& work : works)
    text += work_text(kernel, work, tape + std::exchange(checks, {}) + std::exchange(writes, {}));
  if (std::ranges::any_of(kernel.folds, &plan::Fold::groups)) text += group_skeleton;
  for (const auto& fold : kernel.folds) {
    if (!fold.label) continue;
    // Its shared memory is for an element and its label.
    works.push_back({fmt::format("Work{}", works.size()), {fold}, 24, only_counts(kernel, fold)});
    text += group_text(kernel, works.back(), tape + std::exchange(checks, {}));
  }
  for (const auto& work : works) std::ranges::move(entries_of(work), std::back_inserter(entries));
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

}  // namespace headrace::codegen
