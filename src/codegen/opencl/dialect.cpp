#include "codegen/opencl/dialect.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/opencl/translator.hpp"

namespace headrace::codegen {
namespace {

constexpr std::string_view opencl_head = R"text(#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wint-conversion"
#pragma clang diagnostic error "-Wincompatible-pointer-types"
#define HR_UNROLLED _Pragma("unroll")
#define HR_VECTOR HR_UNROLLED
#define HR_GLOBAL __global
#define HR_LOCAL __local
#define sync_block() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define sync_lanes() sync_block()
)text";

constexpr std::string_view opencl_primitives =
#include "generated/primitives.inc.text"
    ;

/// The operators and the maths library for real numbers, which take what C++'s take.
std::string overloads_text() {
  constexpr std::string_view of_two =
      "template <class A, class B> {0} {1}(A a, B b) {{"
      " static_assert(is_promoted<A> && is_promoted<B>); using R = {0}; return {2}; }}\n";
  std::string text;
  for (const std::string sign : {"+", "-", "*"})
    text += fmt::format(of_two, "Common<A, B>", "operator" + sign, "a " + sign + " b");
  for (const std::string sign : {"==", "!=", "<", "<=", ">", ">="})
    text += fmt::format(of_two, "bool", "operator" + sign, "a " + sign + " b");
  for (const std::string name : {"atan2", "copysign", "fdim", "fmax", "fmin", "fmod", "hypot",
                                 "nextafter", "pow", "remainder"}) {
    text += fmt::format(of_two, "Floating<A, B>", name, "::" + name + "(R(a), R(b))");
    text += fmt::format("f32 {0}f(f32 a, f32 b) {{ return ::{0}(a, b); }}\n", name);
  }
  for (const auto* name : {"acos",  "acosh",  "asin", "asinh", "atan",  "atanh",  "cbrt",  "ceil",
                           "cos",   "cosh",   "erf",  "erfc",  "exp",   "exp2",   "expm1", "fabs",
                           "floor", "lgamma", "log",  "log10", "log1p", "log2",   "rint",  "round",
                           "sin",   "sinh",   "sqrt", "tan",   "tanh",  "tgamma", "trunc"}) {
    text += fmt::format(
        "template <class A> Floating<A, A> {0}(A a) {{"
        " static_assert(is_promoted<A>); return ::{0}(Floating<A, A>(a)); }}\n"
        "f32 {0}f(f32 a) {{ return ::{0}(a); }}\n",
        name);
  }
  for (const auto* name : {"isfinite", "isinf", "isnan", "signbit"}) {
    text += fmt::format(
        "template <class A> bool {0}(A a) {{ static_assert(is_float<A>); return ::{0}(a); }}\n",
        name);
  }
  return text;
}

/// The user's texts become tokens by themselves, so neither can reach outside its brackets.
Declaration namespace_of(const Source::User& user) {
  const auto& source = *user.source;
  Declaration space{Declaration::Kind::structure, user.space};
  space.members = declarations_of(
      tokens_of(fmt::format("using T = {}; {} call(T {}) {{}}", ops::type_name(source.computed),
                            ops::type_name(source.result), fmt::join(source.parameters, ", T "))));
  space.members.back().body = tokens_of(source.body);
  std::ranges::move(declarations_of(tokens_of(source.preamble)), std::back_inserter(space.members));
  // What is not understood is taken for a field, and a struct may have constructors.
  for (const auto& member : space.members) {
    if (member.kind == Declaration::Kind::field || member.kind == Declaration::Kind::structure)
      throw Untranslatable("its preamble has more than functions and constants");
  }
  return space;
}

bool has_complex_numbers(const Source& source) {
  const auto names_one = [](std::string_view text) {
    return text.find("c64") != std::string_view::npos ||
           text.find("c128") != std::string_view::npos;
  };
  return names_one(source.text) || std::ranges::any_of(source.users, [&](const auto& user) {
           return names_one(user.source->definition(""));
         });
}

}  // namespace

bool has_argument_buffer(const Source& source, const OpenclTarget& target) {
  return 8 * (2 * source.addresses + source.other_words + 1) > target.parameter_bytes;
}

std::string opencl_text(const Source& source, const OpenclTarget& target) {
  static const auto own = declarations_of(tokens_of(overloads_text().append(opencl_primitives)));
  static const auto shared = declarations_of(tokens_of(kernel_prelude()));
  const auto generated = declarations_of(tokens_of(source.text));
  std::vector<Declaration> users;
  std::ranges::transform(source.users, std::back_inserter(users), namespace_of);
  Translator translator({target.has_doubles, has_complex_numbers(source)}, own,
                        {&shared, &generated}, users);

  std::string buffers;
  std::string additions;
  for (std::size_t i = 0; i < source.addresses; ++i) {
    buffers += fmt::format(", __global char* buffer{}", i);
    additions += fmt::format("args.addresses[{0}] += (ulong)buffer{0};\n", i);
  }
  const bool in_buffer = has_argument_buffer(source, target);
  // A driver aligns local memory only for its declared type, and some elements have 16 bytes.
  std::string kernels;
  for (const auto& entry : source.entries) {
    kernels += fmt::format(
        "__kernel void {0}({1}{2} given, __local ulong2* memory{3}) {{\n{4} args = "
        "{5}given;\n{6}{7}}}\n",
        entry.name, in_buffer ? "__global const " : "const ",
        translator.translate(in_buffer ? "Arguments*" : "Arguments"), buffers,
        translator.translate("Arguments"), in_buffer ? "*" : "", additions,
        translator.translate(entry.function + "(args, reinterpret_cast<HR_LOCAL u64*>(memory));"));
  }
  return fmt::format("{}{}{}{}",
                     target.has_doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                     opencl_head, translator.definitions(), kernels);
}

}  // namespace headrace::codegen
