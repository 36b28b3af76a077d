#include "codegen/window_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace headrace::codegen {
namespace {

constexpr std::string_view window_text =
#include "generated/window_kernel.inc.text"
    ;
constexpr std::string_view scan_text =
#include "generated/scan_kernel.inc.text"
    ;
constexpr std::string_view sort_text =
#include "generated/sort_kernel.inc.text"
    ;
constexpr std::string_view fourier_text =
#include "generated/fourier_kernel.inc.text"
    ;

}  // namespace

Source window_source(std::size_t rank, std::vector<Source::Entry> entries) {
  return {.text = fmt::format("constexpr int RANK = {};\n{}", rank, window_text),
          .entries = std::move(entries),
          .addresses = 5,
          .other_words = 4 + 6 * rank};
}

std::string exact_text(double value) {
  return fmt::format("bits_as<f64>({:#x}ULL)", std::bit_cast<std::uint64_t>(value));
}

Source source_of(const fn::PortableKernel& kernel) {
  return {kernel.text(), {{"run", kernel.code.entry}}, 5, kernel.word_count()};
}

Source source_of(const fn::ScanKernel& kernel) {
  using Kind = fn::Scan::Kind;
  const auto& scan = kernel.scan;
  const bool adds = scan.kind == Kind::sum;
  std::string start = fmt::format("state[0] = convert<T>({});", adds ? 0 : 1);
  std::string next =
      fmt::format("x = state[0] = wrapping_{}(state[0], x);", adds ? "add" : "multiply");
  if (scan.kind == Kind::filter) start = next = "";
  const auto order = scan.order;
  for (std::int64_t i = 0; i < scan.section_count(); ++i) {
    const auto* c = &scan.sections[(3 * order + 1) * i];
    next += fmt::format("{{ const T y = {} * x + state[{}];\n", exact_text(c[0]), order * i);
    for (std::int64_t k = 1; k <= order; ++k) {
      const auto delay = order * i + k - 1;
      const double steady = c[2 * order + k];
      start +=
          fmt::format("state[{}] = {};\n", delay, steady == 0 ? "0" : exact_text(steady) + " * x");
      next += fmt::format("state[{}] = {} * x - {} * y{};\n", delay, exact_text(c[k]),
                          exact_text(c[order + k]),
                          k < order ? fmt::format(" + state[{}]", delay + 1) : "");
    }
    next += "x = y; }\n";
  }
  auto source = window_source(
      kernel.shape.size(),
      {{"probe", "probe_stretches"}, {"link", "link_stretches"}, {"run", "run_stretches"}});
  source.text += fmt::format(
      "using T = {};\nconstexpr int AXIS = {}, CARRIED = {};\nconstexpr bool FILTERS = {};\n"
      "HR_INLINE void start(T* state, T x) {{ {} }}\n"
      "HR_INLINE T next(T* state, T x) {{ {} return x; }}\n{}",
      ops::type_name(kernel.dtype), scan.axis, fn::carried(scan), scan.kind == Kind::filter, start,
      next, scan_text);
  return source;
}

Source source_of(const fn::SortKernel& kernel) {
  auto source = window_source(kernel.shape.size(),
                              {{"gather", "move_keys<true>"}, {"scatter", "move_keys<false>"}});
  source.text += fmt::format("constexpr int KEY_BYTES = {}, KEY_WORDS = {};\n{}",
                             width(kernel.keys), width(kernel.keys) / 4, sort_text);
  return source;
}

Source source_of(const fn::FourierKernel& kernel, bool is_widened) {
  using Kind = fn::Fourier::Kind;
  auto source = window_source(kernel.shape.size(),
                              {{"gather", "gather_lines"}, {"scatter", "scatter_lines"}});
  const auto real = real_dtype(kernel.input);
  source.text += fmt::format(
      "using R = {};\nconstexpr int AXIS = {}, PAIR_BYTES = {};\n"
      "constexpr bool FROM_REAL = {}, TO_REAL = {}, WIDENED = {};\n{}",
      ops::type_name(real), kernel.fourier.axis, 2 * width(real),
      kernel.fourier.kind == Kind::from_real, kernel.fourier.kind == Kind::to_real, is_widened,
      fourier_text);
  return source;
}

}  // namespace headrace::codegen
