#include "backends/cpu/kernels/stencil.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/fftw.hpp"
#include "backends/cpu/kernels/patches.hpp"
#include "backends/cpu/kernels/wide/wide.hpp"
#include "backends/cpu/loops/window_loops_table.hpp"

namespace headrace::cpu {
namespace {

class Filter final : public Patches {
 public:
  Filter(const fn::StencilKernel& kernel, const Target& target) : Patches(kernel, target) {
    choose_patch();
    const auto offset_of = [&](std::int64_t at) { return dot(unravel(at, stencil_.size), steps_); };
    for (const auto& tap : stencil_.taps)
      taps_.push_back({offset_of(tap.at), offset_of(element_count(stencil_.size) - 1 - tap.at),
                       tap.weight, tap.mirror_sign});
    if (stencil_.kind == Stencil::Kind::rank) wire_network();
  }

  std::int64_t workspace_bytes() const override {
    return padded_bytes_ + run_bytes_ + spare_bytes();
  }

  std::string describe(const Shape& /*tile*/) const override {
    const auto how = stencil_.kind == Stencil::Kind::weigh
                         ? fmt::format("{} taps", taps_.size())
                         : fmt::format("a selection network of {} exchanges", network_.size());
    return fmt::format("{} loops, {}, over patches of {}", target_.name, how, to_string(patch_));
  }

  void run(const graph::Launch& launch) const override {
    auto* results = launch.workspace + padded_bytes_;
    auto* spare = results + run_bytes_;
    for (const auto& patch :
         Grid::regular(launch.extent, patch_).cells_in(Box::whole(launch.extent))) {
      fill(launch, padded(launch, patch), steps_, launch.workspace);
      const auto& strides = launch.arguments[1].strides;
      const auto span = reach_of(patch.extent);
      auto last = patch_.size() - 1;
      auto count = patch.extent[last];
      while (last > joined_ && steps_[last - 1] == count && strides[last - 1] == count)
        count *= patch.extent[--last];
      Shape position(patch_.size());
      std::int64_t computed = -span;
      do {
        const auto at = dot(position, steps_);
        if (at >= computed + span)
          compute(results, launch.workspace + (computed = at) * item_, span, spare);
        store(launch, dot(patch.start, strides) + dot(position, strides),
              results + (at - computed) * item_, count, spare);
      } while (advance(position, patch.extent, last));
    }
  }

 private:
  /// Short rows are computed several at once, along with whatever lies between them.
  std::int64_t reach_of(const Shape& extent) const {
    std::int64_t span = 1;
    for (auto axis = joined_; axis < extent.size(); ++axis)
      span += (extent[axis] - 1) * steps_[axis];
    return span;
  }

  void choose_patch() {
    patch_ = fn::patch_for(kernel_, std::max(patch_bytes / item_, 4 * element_count(stencil_.size)),
                           stretch_bytes / item_ + 32);
    const auto padded = fn::with_halo(stencil_, patch_);
    steps_ = pitches(padded);
    joined_ = patch_.size() - 1;
    while (joined_ > 0 && reach_of(patch_) * item_ < 4 * stretch_bytes &&
           patch_[joined_] * 2 > padded[joined_])
      --joined_;
    padded_bytes_ = round_up(element_count(padded) * item_, stretch_bytes) + stretch_bytes;
    run_bytes_ = round_up(reach_of(patch_) * item_, stretch_bytes);
  }

  std::int64_t spare_bytes() const {
    return std::max(store_bytes(reach_of(patch_)), registers_ * stretch_bytes);
  }

  /// A wire is read from the patch until it is first written, and then has a register.
  void wire_network() {
    std::vector<Wire> wires;
    for (const auto& tap : taps_) wires.push_back({0, tap.at * item_});
    const auto written = [&](Wire& wire) {
      if (wire.in_register == 0) wire = {1, registers_++ * stretch_bytes};
      return wire.offset;
    };
    for (const auto& exchange : fn::selection_network(stencil_)) {
      auto& step = network_.emplace_back(Comparison{wires[exchange.low], wires[exchange.high]});
      if (exchange.needs_low) step.low = written(wires[exchange.low]);
      if (exchange.needs_high) step.high = written(wires[exchange.high]);
    }
    result_ = wires[stencil_.rank];
  }

  void compute(std::byte* out, const std::byte* in, std::int64_t count, std::byte* spare) const {
    if (stencil_.kind == Stencil::Kind::weigh) {
      return target_.windows->weigh(reinterpret_cast<double*>(out),
                                    reinterpret_cast<const double*>(in), count, taps_.data(),
                                    std::ssize(taps_), stencil_.divisor);
    }
    target_.windows->rank(item_)(out, in, count * item_, network_.data(), std::ssize(network_),
                                 result_, spare);
  }

  Shape patch_;
  Shape steps_;             ///< Of the patch with its halo.
  std::size_t joined_ = 0;  ///< From this axis on, rows are computed together.
  std::int64_t padded_bytes_ = 0;
  std::int64_t run_bytes_ = 0;
  std::vector<WeighedTap> taps_;
  std::vector<Comparison> network_;
  std::int64_t registers_ = 0;
  Wire result_;
};

/// Each result is the product of adjacent inputs and one phase of the taps, reversed.
class Resampler final : public Patches {
 public:
  Resampler(const fn::StencilKernel& kernel, const Target& target)
      : Patches(kernel, target),
        phases_(fn::phases_of(stencil_)),
        depth_(std::ssize(phases_) / stencil_.up),
        batch_(std::clamp<std::int64_t>(
            std::max<std::int64_t>(8192, depth_) * stencil_.up / stencil_.down / 4 * 4, 4, 4096)) {}

  std::int64_t workspace_bytes() const override {
    return 8 * (batch_ + batch_ * stencil_.down / stencil_.up + depth_ + 2);
  }

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("{} loops, {} phases of {} taps", target_.name, stencil_.up, depth_);
  }

  void run(const graph::Launch& launch) const override {
    const auto last = launch.extent.size() - 1;
    auto* results = reinterpret_cast<double*>(launch.workspace);
    const auto* inputs = results + batch_;
    const auto place = [&](std::int64_t m) {
      return (launch.start[last] + m) * stencil_.down + stencil_.before[last];
    };
    const Shape steps(last + 1);
    Shape position(last + 1);
    do {
      Box box{launch.start, Shape(last + 1, 1)};
      std::ranges::transform(box.start, position, box.start.begin(), std::plus<>());
      for (std::int64_t done = 0; done < launch.extent[last]; done += batch_) {
        const auto count = std::min(batch_, launch.extent[last] - done);
        const auto first = place(done) / stencil_.up;
        box.start[last] = first - depth_ + 1;
        box.extent[last] = place(done + count - 1) / stencil_.up - first + depth_;
        fill(launch, box, steps, launch.workspace + 8 * batch_);
        target_.windows->resample(results, count, inputs, phases_.data(),
                                  {stencil_.up, stencil_.down, depth_, place(done) % stencil_.up});
        store(launch, dot(position, launch.arguments[1].strides) + done, results, count, nullptr);
      }
    } while (advance(position, launch.extent, last));
  }

 private:
  std::vector<double> phases_;
  std::int64_t depth_;
  std::int64_t batch_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, const Target& target) {
  if (kernel.stencil.kind == Stencil::Kind::resample)
    return std::make_unique<Resampler>(kernel, target);
  using Method = fn::StencilKernel::Method;
  if (kernel.method == Method::running) return running_filter(kernel, target);
  if (kernel.method == Method::sliding_rank) return sliding_rank_filter(kernel, target);
  if (kernel.method == Method::transform && Fftw::is_installed())
    return transform_filter(kernel, target);
  return std::make_unique<Filter>(kernel, target);
}

}  // namespace headrace::cpu
