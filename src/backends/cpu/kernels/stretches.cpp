#include "backends/cpu/kernels/stretches.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "ops/user_source.hpp"

namespace headrace::cpu {
namespace {

using plan::Instruction;

constexpr std::size_t least_members = 6;
/// The compiler takes long over more.
constexpr std::size_t most_members = 400;

bool is_plain(const Instruction& instruction, const std::vector<Instruction>& tape) {
  const auto is_native = [](DType dtype) { return !is_complex(dtype) && dtype != DType::float16; };
  const auto* function = instruction.function;
  return !instruction.uniform && is_native(instruction.dtype) &&
         std::ranges::all_of(instruction.arguments,
                             [&](auto i) { return is_native(tape[i].dtype); }) &&
         (instruction.code == Instruction::Code::cast ||
          (instruction.code == Instruction::Code::apply && function->effort == ops::Effort::plain &&
           !function->is_primitive && function->user == nullptr && function->compiled == nullptr));
}

/// A compiler may give a NaN another sign.
bool tells_nans_apart(const Instruction& instruction) {
  const auto name = instruction.function != nullptr ? instruction.function->name : "";
  return name == "signbit" || name == "copysign";
}

void find_ends(Stretch& stretch, const plan::FusedKernel& kernel) {
  const std::set members(stretch.members.begin(), stretch.members.end());
  std::set<std::size_t> inputs;
  std::set<std::size_t> outputs;
  for (std::size_t i = 0; i < kernel.tape.size(); ++i) {
    for (const auto argument : kernel.tape[i].arguments) {
      if (members.contains(i) != members.contains(argument))
        (members.contains(i) ? inputs : outputs).insert(argument);
    }
  }
  const auto add = [&](std::size_t value) {
    if (members.contains(value)) outputs.insert(value);
  };
  for (const auto& write : kernel.writes) add(write.value);
  for (const auto& fold : kernel.folds) {
    add(fold.value);
    add(fold.label.value_or(fold.value));
  }
  stretch.inputs.assign(inputs.begin(), inputs.end());
  stretch.outputs.assign(outputs.begin(), outputs.end());
}

std::string stored_type(DType dtype) {
  return std::string(ops::type_name(dtype == DType::boolean ? DType::uint8 : dtype));
}

}  // namespace

std::vector<Stretch> stretches_of(const Deferral& deferral, const Target& target) {
  const auto& tape = deferral.kernel.tape;
  const auto elements = static_cast<double>(element_count(deferral.kernel.domain));
  const auto pays = [&](std::size_t count) {
    return count >= least_members &&
           elements * static_cast<double>(count) >= target.least_compiled_work;
  };
  std::vector<Stretch> all;
  if (!pays(tape.size()) || std::ranges::any_of(tape, tells_nans_apart)) return all;
  for (std::size_t i = 0; i < deferral.first_deferred; ++i) {
    Stretch stretch{i};
    for (; i < deferral.first_deferred && stretch.members.size() < most_members; ++i) {
      if (is_plain(tape[i], tape) && !deferral.watched[i]) {
        stretch.members.push_back(i);
      } else if (!tape[i].uniform && !tape[i].arguments.empty()) {
        break;
      }
    }
    if (!pays(stretch.members.size())) continue;
    stretch.first = stretch.members.front();
    stretch.end = stretch.members.back() + 1;
    find_ends(stretch, deferral.kernel);
    all.push_back(std::move(stretch));
  }
  return all;
}

std::string source_of(const Stretch& stretch, const std::vector<Instruction>& tape) {
  std::string parameters;
  std::string arguments;
  std::string body;
  for (std::size_t k = 0; k < stretch.inputs.size(); ++k) {
    const auto i = stretch.inputs[k];
    const auto type = stored_type(tape[i].dtype);
    parameters += fmt::format(
        tape[i].uniform ? fmt::runtime("{} p{}, ") : fmt::runtime("const {}* __restrict p{}, "),
        type, i);
    arguments +=
        fmt::format("{}static_cast<const {}*>(in[{}]), ", tape[i].uniform ? "*" : "", type, k);
    body += fmt::format("    const {} v{} = p{}{};\n", ops::type_name(tape[i].dtype), i, i,
                        tape[i].uniform ? "" : "[i]");
  }
  for (const auto i : stretch.members) {
    const auto& operands = tape[i].arguments;
    const auto type = ops::type_name(tape[i].dtype);
    body += tape[i].code == Instruction::Code::cast
                ? fmt::format("    const {0} v{1} = convert<{0}>(v{2});\n", type, i, operands[0])
                : fmt::format(
                      "    {0} v{1};\n    {{ using T = {2}; const auto a = v{3}; const T b = v{4}, "
                      "c = v{5}; v{1} = {0}({6}); }}\n",
                      type, i, ops::type_name(tape[operands.back()].dtype), operands.front(),
                      operands[operands.size() / 2], operands.back(), tape[i].function->body);
  }
  for (std::size_t k = 0; k < stretch.outputs.size(); ++k) {
    const auto i = stretch.outputs[k];
    parameters += fmt::format("{}* __restrict p{}, ", stored_type(tape[i].dtype), i);
    arguments += fmt::format("static_cast<{}*>(out[{}]), ", stored_type(tape[i].dtype), k);
    body += fmt::format("    p{0}[i] = v{0};\n", i);
  }
  return fmt::format(
      "[[gnu::flatten, gnu::noinline]] static void run({}i64 count) {{\n"
      "  for (i64 i = 0; i < count; ++i) {{\n{}  }}\n}}\n"
      "extern \"C\" void loop(void* const* out, const void* const* in, i64 count) {{ run({}count); "
      "}}\n",
      parameters, body, arguments);
}

}  // namespace headrace::cpu
