#include <fmt/ranges.h>

#include "backends/cuda/kernels/windowed.hpp"
#include "backends/cuda/source/fused_source.hpp"

namespace headrace::cuda {
namespace {

using fn::Stencil;

constexpr std::string_view stencil_text =
#include "generated/stencil_kernel.inc.text"
    ;

/// Up to this many taps are written out one by one. It is about what a thread's registers hold.
constexpr std::size_t most_unrolled_taps = 128;

template <class Range, class Text>
std::string table_of(std::string_view declaration, const Range& items, Text text) {
  auto source = fmt::format("__device__ const {}[] = {{", declaration);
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

std::string weighing(const Stencil& stencil) {
  const auto last = element_count(stencil.size) - 1;
  const auto term = [&](const std::string& at, int sign) {
    return sign == 0 ? fmt::format("x({})", at)
                     : fmt::format("(x({0}) {1} x({2} - {0}))", at, sign > 0 ? '+' : '-', last);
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
    body += fmt::format("  Work w{} = x({});\n", i, stencil.taps[i].at);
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
        "  Work best = x(TAPS[0]);\n  for (u32 i = 1; i < {}; ++i) best = {}(best, x(TAPS[i]));\n  "
        "return best;\n",
        stencil.taps.size(), stencil.rank == 0 ? "smaller" : "larger");
  }
  return fmt::format(
      "  Work found = 0;\n"
      "  for (int bit = 8 * sizeof(Work) - 1; bit >= 0; --bit) {{\n"
      "    const Work tried = found | Work(1) << bit;\n"
      "    u32 below = 0;\n"
      "    for (u32 i = 0; i < {}; ++i) below += x(TAPS[i]) < tried;\n"
      "    if (below <= {}) found = tried;\n"
      "  }}\n  return found;\n",
      stencil.taps.size(), stencil.rank);
}

class StencilRunner final : public Windowed {
 public:
  StencilRunner(const fn::StencilKernel& kernel, Modules& modules)
      : Windowed(modules, kernel.input_shape),
        source_(kernel, modules.context().gpu().shared_bytes),
        function_(modules.function(source_.text, "run")),
        lead_(kernel.stencil.before.back()) {
    item_bytes_ = {width(kernel.input), width(kernel.result)};
    shared_bytes_ = source_.shared_bytes;
  }

  std::string describe(const Shape& /*tile*/) const override { return source_.method; }

  void launch(CUstream stream, const graph::Launch& launch) const override {
    if (source_.patch.empty())
      return start(stream, function_, launch, {lead_}, element_count(launch.extent));
    const auto patches = Grid::regular(launch.extent, source_.patch).count();
    start(stream, function_, launch, {patches}, patches * block_threads_);
  }

 private:
  StencilSource source_;
  CUfunction function_;
  std::int64_t lead_;
};

}  // namespace

StencilSource::StencilSource(const fn::StencilKernel& kernel, std::int64_t most_shared_bytes) {
  const auto& stencil = kernel.stencil;
  const bool ranks = stencil.kind == Stencil::Kind::rank;
  const auto work = ranks ? kernel.input : DType::float64;
  text = window_prelude(stencil.size.size());
  text += fmt::format(
      "using In = {};\nusing Work = {};\nusing Out = {};\nconstexpr int MODE = {};\nHR_INLINE Work "
      "OUTSIDE() {{ return Work({}); }}\n",
      type_name(kernel.input), type_name(work), type_name(kernel.result),
      static_cast<int>(stencil.mode),
      ranks ? fmt::format("{}ULL", stencil.outside_key) : exact_text(stencil.outside));
  if (stencil.kind == Stencil::Kind::resample) {
    const auto phases = fn::phases_of(stencil);
    text += fmt::format("#define HR_RESAMPLES\nconstexpr i64 UP = {}, DOWN = {}, DEPTH = {};\n",
                        stencil.up, stencil.down, std::ssize(phases) / stencil.up);
    text += table_of("u64 PHASES", phases, bits_of) + std::string(stencil_text);
    method = fmt::format("polyphase, a thread for each result of {} taps",
                         std::ssize(phases) / stencil.up);
    return;
  }
  const bool unrolled = stencil.taps.size() <= most_unrolled_taps;
  if (!unrolled) {
    text += table_of("u32 TAPS", stencil.taps, [](const Stencil::Tap& tap) { return tap.at; });
    text += table_of("u64 WEIGHTS", stencil.taps,
                     [](const Stencil::Tap& tap) { return bits_of(tap.weight); });
  }
  text += fmt::format("template <class X> HR_INLINE Work combine(X x) {{\n{}}}\n",
                      !ranks     ? weighing(stencil)
                      : unrolled ? selecting(stencil)
                                 : bisecting(stencil));
  text += by_axis("SIZE", stencil.size) + by_axis("BEFORE", stencil.before);
  const bool separable = std::ranges::count(stencil.size, 1) + 1 == std::ssize(stencil.size);
  method = !ranks     ? (separable ? "separable" : "weighted sum")
           : unrolled ? "selection network"
                      : "counting selection";
  // Several blocks share a multiprocessor if each takes no more than this.
  const auto room = most_shared_bytes * 2 / 3 / width(work);
  if (2 * element_count(stencil.size) <= room) {
    patch = fn::patch_for(kernel, std::min<std::int64_t>(room, 8192), 16);
    shared_bytes = element_count(fn::with_halo(stencil, patch)) * width(work);
    text += "#define HR_PATCHES\n" + by_axis("PATCH", patch);
  }
  method += patch.empty() ? ", from global memory"
                          : fmt::format(", from shared memory in patches of {}", to_string(patch));
  text += stencil_text;
}

std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, Modules& modules) {
  return std::make_unique<StencilRunner>(kernel, modules);
}

}  // namespace headrace::cuda
