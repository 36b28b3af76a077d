#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/window_sources.hpp"

namespace headrace::codegen {
namespace {

using fn::Stencil;

constexpr std::string_view edge_text =
#include "generated/edge_kernel.inc.text"
    ;
constexpr std::string_view resample_text =
#include "generated/resample_kernel.inc.text"
    ;
constexpr std::string_view stencil_text =
#include "generated/stencil_kernel.inc.text"
    ;

/// Up to this many taps are written out one by one. It is about what a thread's registers hold.
constexpr std::size_t most_unrolled_taps = 128;

/// A thread that computes several results along a line loads each element only a few times.
constexpr std::int64_t most_taps_in_registers = 41;
constexpr std::int64_t results_in_registers = 8;

template <class Range, class Text>
std::string table_of(std::string_view declaration, const Range& items, Text text) {
  auto source = fmt::format("HR_TABLE {}[] = {{", declaration);
  for (const auto& item : items) source += fmt::format("{},", text(item));
  return source + "};\n";
}

std::string by_axis(std::string_view name, const Shape& values) {
  auto source = fmt::format("HR_INLINE constexpr u32 {}(int axis) {{ return ", name);
  for (std::size_t axis = 0; axis < values.size(); ++axis)
    source += fmt::format("axis == {} ? {} : ", axis, values[axis]);
  return source + "0; }\n";
}

std::string bits_of(double value) {
  return fmt::format("{:#x}ULL", std::bit_cast<std::uint64_t>(value));
}

std::string tap_at(std::string_view position) {
  return fmt::format("Window::tap(args, window, {})", position);
}

std::string weighing(const Stencil& stencil) {
  const auto last = element_count(stencil.size) - 1;
  const auto term = [&](const std::string& at, int sign) {
    return sign == 0 ? tap_at(at)
                     : fmt::format("({} {} {})", tap_at(at), sign > 0 ? '+' : '-',
                                   tap_at(fmt::format("{} - {}", last, at)));
  };
  std::string body = "  f64 sum = 0;\n";
  const auto& taps = stencil.taps;
  // Only the first tap may differ from the rest in its sign.
  const auto unrolled = taps.size() <= most_unrolled_taps ? taps.size() : 1;
  for (std::size_t i = 0; i < unrolled; ++i)
    body +=
        fmt::format("  sum += {} * {};\n", term(std::to_string(taps[i].at), taps[i].mirror_sign),
                    exact_text(taps[i].weight));
  if (unrolled < taps.size())
    body += fmt::format("  for (u32 i = 1; i < {}; ++i) sum += {} * bits_as<f64>(WEIGHTS[i]);\n",
                        taps.size(), term("TAPS[i]", taps[1].mirror_sign));
  return body + (stencil.divisor == 1
                     ? "  return sum;\n"
                     : fmt::format("  return sum / {};\n", exact_text(stencil.divisor)));
}

std::string selecting(const Stencil& stencil) {
  std::string body;
  for (std::size_t i = 0; i < stencil.taps.size(); ++i)
    body += fmt::format("  Work w{} = {};\n", i, tap_at(std::to_string(stencil.taps[i].at)));
  for (const auto& exchange : fn::selection_network(stencil))
    body += fmt::format(
        "  {{ const Work a = w{0}, b = w{1}; w{0} = a < b ? a : b; w{1} = a < b ? b : a; }}\n",
        exchange.low, exchange.high);
  return body + fmt::format("  return w{};\n", stencil.rank);
}

/// The answer is the largest key that no more than `rank` taps are below.
std::string bisecting(const Stencil& stencil) {
  if (stencil.is_extreme()) {
    return fmt::format(
        "  Work best = {};\n  for (u32 i = 1; i < {}; ++i) best = {}(best, {});\n  return best;\n",
        tap_at("TAPS[0]"), stencil.taps.size(), stencil.rank == 0 ? "smaller" : "larger",
        tap_at("TAPS[i]"));
  }
  return fmt::format(
      "  Work found = 0;\n"
      "  for (int bit = 8 * sizeof(Work) - 1; bit >= 0; --bit) {{\n"
      "    const Work tried = found | Work(1) << bit;\n"
      "    u32 below = 0;\n"
      "    for (u32 i = 0; i < {}; ++i) below += {} < tried;\n"
      "    if (below <= {}) found = tried;\n"
      "  }}\n  return found;\n",
      stencil.taps.size(), tap_at("TAPS[i]"), stencil.rank);
}

}  // namespace

StencilSource::StencilSource(const fn::StencilKernel& kernel, const Variant& variant)
    : Source(window_source(kernel.shape.size(), {})) {
  using ops::type_name;
  const auto& stencil = kernel.stencil;
  const bool ranks = stencil.kind == Stencil::Kind::rank;
  const auto work = ranks ? kernel.input : DType::float64;

  text += fmt::format(
      "using In = {};\nusing Work = {};\nusing Out = {};\nconstexpr int MODE = {};\nHR_INLINE Work "
      "OUTSIDE() {{ return Work({}); }}\n",
      type_name(kernel.input), type_name(work), type_name(kernel.result),
      static_cast<int>(stencil.mode),
      ranks ? fmt::format("{}ULL", stencil.outside_key) : exact_text(stencil.outside));
  text += edge_text;
  if (stencil.kind == Stencil::Kind::resample) {
    const auto phases = fn::phases_of(stencil);
    text += fmt::format("constexpr i64 UP = {}, DOWN = {}, DEPTH = {};\n", stencil.up, stencil.down,
                        std::ssize(phases) / stencil.up);
    text += table_of("u64 PHASES", phases, bits_of) + std::string(resample_text);
    entries = {{"run", "resample"}};
    method = fmt::format("polyphase, a thread for each result of {} taps",
                         std::ssize(phases) / stencil.up);
    return;
  }
  const bool unrolled = stencil.taps.size() <= most_unrolled_taps;
  if (!unrolled) {
    text += table_of("u32 TAPS", stencil.taps, [](const Stencil::Tap& tap) { return tap.at; });
    if (!ranks)
      text += table_of("u64 WEIGHTS", stencil.taps,
                       [](const Stencil::Tap& tap) { return bits_of(tap.weight); });
  }
  text += fmt::format(
      "template <class Window> HR_INLINE Work combine(const Arguments& args, Window window) "
      "{{\n{}}}\n",
      !ranks     ? weighing(stencil)
      : unrolled ? selecting(stencil)
                 : bisecting(stencil));
  const bool separable = std::ranges::count(stencil.size, 1) + 1 == std::ssize(stencil.size);
  method = !ranks     ? (separable ? "separable" : "weighted sum")
           : unrolled ? "selection network"
                      : "counting selection";
  // Several blocks share a multiprocessor if each takes no more than this.
  const auto room = variant.shared_bytes * 2 / 3 / width(work);
  const auto along = std::ranges::max_element(stencil.size) - stencil.size.begin();
  const bool in_registers = separable && stencil.size[along] <= most_taps_in_registers;
  // PoCL's compiler can abort on a loop over taps between barriers, and a CPU's caches serve
  // instead.
  const bool shares = 2 * element_count(stencil.size) <= room && (unrolled || !variant.is_serial);
  if (in_registers) {
    patch.assign(stencil.size.size(), 1);
    patch[along] = results_in_registers;
  } else if (shares) {
    patch = fn::patch_for(kernel, std::min<std::int64_t>(room, 8192), 16);
    shared_bytes = element_count(fn::with_halo(stencil, patch)) * width(work);
  }
  method += patch.empty()  ? ", from global memory"
            : in_registers ? ", from registers"
                           : fmt::format(", from shared memory in patches of {}", to_string(patch));
  entries = {{"run", patch.empty()  ? "from_input"
                     : in_registers ? "from_registers"
                                    : "from_patches"}};
  const auto computed = patch.empty() ? Shape(stencil.size.size(), 1) : patch;
  const auto loaded = fn::with_halo(stencil, computed);
  text += by_axis("SIZE", stencil.size) + by_axis("BEFORE", stencil.before) +
          by_axis("PATCH", computed) + by_axis("PADDED", loaded);
  text += fmt::format("constexpr int ALONG = {};\n", along);
  text += fmt::format("constexpr int LOADED = {}, COMPUTED = {};\n{}", element_count(loaded),
                      element_count(computed), stencil_text);
}

}  // namespace headrace::codegen
