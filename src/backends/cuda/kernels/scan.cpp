#include <fmt/format.h>

#include "backends/cuda/kernels/thrust_scan.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "backends/cuda/source/fused_source.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

using ScanKind = fn::Scan::Kind;

constexpr std::string_view scan_text =
#include "generated/scan_kernel.inc.text"
    ;

/// Below this, a thread for each line is as fast.
constexpr std::int64_t shortest_thrust_line = 8;

/// How many stretches of all lines together may have a state in the workspace.
std::int64_t most_stretches(const fn::ScanKernel& kernel) {
  // A stretch's own product may overflow where the running one does not.
  if (kernel.scan.kind == ScanKind::product && is_inexact(kernel.dtype)) return 0;
  return (1 << 14) / fn::carried(kernel.scan);
}

class ScanRunner final : public Windowed {
 public:
  ScanRunner(const fn::ScanKernel& kernel, Modules& modules)
      : Windowed(modules, {}), kernel_(kernel) {
    const auto source = source_of(kernel);
    probe_ = modules.function(source, "probe");
    link_ = modules.function(source, "link");
    run_ = modules.function(source, "run");
    item_bytes_.fill(width(kernel.dtype));
    block_threads_ = 64;
  }

  std::string describe(const Shape& tile) const override {
    if (suits_thrust(tile)) return "Thrust's scan by key";
    return fmt::format("a thread for each line, in {} stretches", stretches_of(tile)[0]);
  }

  void launch(CUstream stream, const graph::Launch& launch) const override {
    if (suits_thrust(launch.extent) && launch_thrust(stream, launch)) return;
    const auto numbers = stretches_of(launch.extent);
    const auto lines = element_count(launch.extent) / launch.extent[kernel_.scan.axis];
    if (numbers[0] > 1) {
      start(stream, probe_, launch, numbers, lines * numbers[0] + fn::carried(kernel_.scan));
      start(stream, link_, launch, numbers, lines);
    }
    start(stream, run_, launch, numbers, lines * numbers[0]);
  }

 private:
  /// Threads that each run along a long line read far apart.
  bool suits_thrust(const Shape& tile) const {
    return kernel_.dtype == DType::uint64 && kernel_.scan.axis + 1 == tile.size() &&
           tile.back() >= shortest_thrust_line;
  }

  /// False unless the lines are evenly spaced.
  bool launch_thrust(CUstream stream, const graph::Launch& launch) const {
    auto starts = launch;
    starts.extent.back() = 1;
    starts = collapse(std::move(starts));
    if (starts.extent.size() > 1 || launch.arguments[0].strides.back() != 1 ||
        launch.arguments[1].strides.back() != 1)
      return false;
    const auto first = [&](std::size_t i) {
      return reinterpret_cast<std::uint64_t*>(launch.arguments[i].data) + launch.arguments[i].first;
    };
    const auto pitch = [&](std::size_t i) { return starts.arguments[i].strides[0]; };
    // The state lies at index 0 of the axis.
    auto* carry = first(2) - launch.start.back() * launch.arguments[2].strides.back();
    const ScanLines lines{kernel_.scan.kind == ScanKind::product,
                          launch.start.back() == 0,
                          starts.extent[0],
                          launch.extent.back(),
                          first(0),
                          first(1),
                          carry,
                          pitch(0),
                          pitch(1),
                          pitch(2),
                          launch.workspace,
                          static_cast<std::size_t>(workspace_bytes(kernel_))};
    std::string failure = "it has no context";
    context_.within([&] {
      try {
        scan_lines(lines, stream);
        failure.clear();
      } catch (const std::runtime_error& error) {
        failure = error.what();
      }
      return CUDA_SUCCESS;
    });
    if (!failure.empty()) fail<ResourceError>("CUDA cannot scan: {}", failure);
    return true;
  }

  /// How many there are in a line, and their length. Linking them is serial, so both are alike.
  Numbers stretches_of(const Shape& tile) const {
    const auto length = tile[kernel_.scan.axis];
    const auto wanted = std::min(most_stretches(kernel_) / (element_count(tile) / length),
                                 static_cast<std::int64_t>(std::sqrt(length)));
    const auto each = wanted < 4 ? length : ceil_div(length, wanted);
    return {ceil_div(length, each), each};
  }

  fn::ScanKernel kernel_;
  CUfunction probe_ = nullptr;
  CUfunction link_ = nullptr;
  CUfunction run_ = nullptr;
};

}  // namespace

std::string source_of(const fn::ScanKernel& kernel) {
  const auto& scan = kernel.scan;
  const bool adds = scan.kind == ScanKind::sum;
  std::string start = fmt::format("state[0] = convert<T>({});", adds ? 0 : 1);
  std::string next =
      fmt::format("x = state[0] = wrapping_{}(state[0], x);", adds ? "add" : "multiply");
  if (scan.kind == ScanKind::filter) start = next = "";
  for (std::size_t i = 0; i < scan.sections.size(); ++i) {
    std::array<std::string, 7> c;
    std::ranges::transform(scan.sections[i], c.begin(), exact_text);
    for (const auto delay : {0, 1})
      start += fmt::format("state[{}] = {};\n", 2 * i + delay,
                           scan.sections[i][5 + delay] == 0 ? "0" : c[5 + delay] + " * x");
    next += fmt::format(
        "{{ const T y = {2} * x + state[{0}]; state[{0}] = {3} * x - {5} * y + state[{1}]; "
        "state[{1}] = {4} * x - {6} * y; x = y; }}\n",
        2 * i, 2 * i + 1, c[0], c[1], c[2], c[3], c[4]);
  }
  return fmt::format(
      "{}using T = {};\nconstexpr int AXIS = {}, CARRIED = {};\nconstexpr bool FILTERS = {};\n"
      "HR_INLINE void start(T* state, T x) {{ {} }}\nHR_INLINE T next(T* state, T x) {{ {} return "
      "x; }}\n{}",
      window_prelude(kernel.shape.size()), type_name(kernel.dtype), scan.axis, fn::carried(scan),
      scan.kind == ScanKind::filter, start, next, scan_text);
}

std::int64_t workspace_bytes(const fn::ScanKernel& kernel) {
  const auto carried = fn::carried(kernel.scan);
  return (most_stretches(kernel) + carried) * carried * width(kernel.dtype);
}

std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Modules& modules) {
  return std::make_unique<ScanRunner>(kernel, modules);
}

}  // namespace headrace::cuda
