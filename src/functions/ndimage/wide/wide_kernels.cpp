#include <cmath>

#include "functions/ndimage/wide/wide.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::wide {
// clang-format off
#include "functions/ndimage/wide/patches.inc"
#include "functions/ndimage/wide/running.inc"
#include "functions/ndimage/wide/sliding.inc"
#include "functions/ndimage/wide/transform.inc"
constexpr std::string_view text =
#include "generated/patches.inc.text"
#include "generated/running.inc.text"
#include "generated/sliding.inc.text"
#include "generated/transform.inc.text"
    ;
// clang-format on
}  // namespace headrace::ops::portable::wide
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

using ops::portable::f32, ops::portable::f64, ops::portable::u8, ops::portable::u16,
    ops::portable::u32, ops::portable::u64;

/// Up to so many taps, going through them is as fast.
std::int64_t most_direct_taps(StencilKernel::Method method) {
  return method == StencilKernel::Method::transform ? 512 : 128;
}

/// Makes the kernel of one method, which takes patches of one extent.
class WideBuilder {
 public:
  WideBuilder(const StencilKernel& kernel, const NodePtr& x)
      : kernel_(kernel),
        stencil_(kernel.stencil),
        axis_(stencil_.longest_axis()),
        window_(stencil_.size[axis_]),
        dtype_(stencil_.kind == Stencil::Kind::rank ? kernel.input
               : kernel.input == DType::float32 && kernel.result == DType::float32
                   ? DType::float32
                   : DType::float64),
        inputs_{cast(x, dtype_)} {}

  void add_running() {
    given_.part = static_cast<std::int64_t>(std::sqrt(window_));
    const auto neighbours = axis_ + 1 < patch_.size() && window_ < 8192 ? 16 : 1;
    patch_.back() = std::min<std::int64_t>(neighbours, kernel_.shape.back());
    patch_[axis_] = std::min(kernel_.shape[axis_], std::max(2 * window_, 8192 / patch_.back()));
    settle();
    const auto code = dtype_ == DType::float32   ? HR_PORTABLE(wide, running<f32, f64>)
                      : dtype_ == DType::float64 ? HR_PORTABLE(wide, running<f64, f64>)
                      : width(dtype_) == 1       ? HR_PORTABLE(wide, running<u8, u8>)
                      : width(dtype_) == 2       ? HR_PORTABLE(wide, running<u16, u16>)
                      : width(dtype_) == 4       ? HR_PORTABLE(wide, running<u32, u32>)
                                                 : HR_PORTABLE(wide, running<u64, u64>);
    make("running", code, 3 * (is_inexact(dtype_) ? 8 : width(dtype_)) * given_.room, 20);
  }

  void add_sliding() {
    const auto box = element_count(stencil_.size);
    patch_ = patch_for(kernel_, std::max<std::int64_t>(6144, (box < 1 << 16 ? 6 : 3) * box), 2);
    settle();
    const auto steps = pitches(with_halo(stencil_, patch_));
    const auto position = [&](std::int64_t at) {
      return static_cast<std::uint32_t>(dot(unravel(at, stencil_.size), steps));
    };
    std::vector<std::uint32_t> table;
    for (const auto step : {-1, 1}) {
      for (const auto at : stencil_.exposed_taps(step)) table.push_back(position(at));
    }
    given_.exposed = std::ssize(table) / 2;
    given_.span = position(box - 1) + 1;
    table.resize(table.size() + ceil_div(given_.span, 32));
    for (const auto& tap : stencil_.taps) {
      const auto at = position(tap.at);
      table[2 * given_.exposed + at / 32] |= 1U << at % 32;
    }
    inputs_.push_back(literal(table, {std::ssize(table)}));
    const auto code = width(dtype_) == 1   ? HR_PORTABLE(wide, sliding<u8>)
                      : width(dtype_) == 2 ? HR_PORTABLE(wide, sliding<u16>)
                      : width(dtype_) == 4 ? HR_PORTABLE(wide, sliding<u32>)
                                           : HR_PORTABLE(wide, sliding<u64>);
    make("sliding_rank", code, (2 * width(dtype_) + 8) * given_.room,
         150 + 3 * static_cast<double>(given_.exposed));
  }

  void add_transform() {
    const auto length = kernel_.shape[axis_];
    auto& points = given_.points;
    for (points = 4; points < window_ - 1 + ceil_div(std::min(length, window_), 2);) points *= 4;
    patch_[axis_] = std::min<std::int64_t>(length, 2 * (points + 1 - window_));
    const auto line = weights_along(stencil_);
    given_.has_holes = word_of(std::ranges::count(line.has_tap, false) > 0);
    given_.trusted = least_trusted_share(kernel_.result);
    settle();
    const auto weights = literal(line.weights, {window_});
    auto respond =
        std::make_shared<PortableKernel>("response", HR_PORTABLE(wide, respond), given_,
                                         Shape{points / 4 + points + 1}, DType::complex128);
    respond->needs = {whole_footprint(weights->shape)};
    respond->whole_axes.set(0);
    respond->block_extent = respond->shape;
    respond->shared_bytes = 8L * ops::portable::wide::PARTS;
    inputs_.insert(inputs_.end(), {weights, PortableKernel::call(respond, {weights})});
    make("correlate_by_transform",
         dtype_ == DType::float32 ? HR_PORTABLE(wide, transform<f32>)
                                  : HR_PORTABLE(wide, transform<f64>),
         20 * given_.room + 16 * points, 60);
    made_->shared_bytes = respond->shared_bytes;
  }

  std::int64_t block_bytes() const { return made_->block_bytes; }

  Kernel::Substitute substitute() const {
    const auto result = PortableKernel::call(made_, inputs_);
    return {made_, cast(cast(result, kernel_.rounded_from(dtype_)), kernel_.result)};
  }

 private:
  /// What follows from the patch.
  void settle() {
    const auto padded = with_halo(stencil_, patch_);
    fill_from_end(given_.length, kernel_.shape, 1);
    fill_from_end(given_.size, stencil_.size, 1);
    fill_from_end(given_.before, stencil_.before, 0);
    fill_from_end(given_.pitch, pitches(padded), 0);
    given_.axis = word_of(PortableKernel::most_axes - patch_.size() + axis_);
    given_.window = window_;
    given_.step = pitches(padded)[axis_];
    given_.room = round_up(element_count(padded), 64);
    given_.mode = word_of(stencil_.mode);
    given_.outside = is_inexact(dtype_) ? word_of(stencil_.outside) : stencil_.outside_key;
    given_.divisor = stencil_.divisor;
    given_.rank = stencil_.rank;
  }

  void make(const char* name, const PortableCode& code, std::int64_t bytes, double element_ns) {
    made_ = std::make_shared<PortableKernel>(name, code, given_, kernel_.shape, dtype_);
    made_->needs = {kernel_.footprint(0)};
    for (std::size_t i = 1; i < inputs_.size(); ++i)
      made_->needs.push_back(whole_footprint(inputs_[i]->shape));
    made_->block_extent = patch_;
    made_->block_bytes = bytes;
    made_->element_ns = element_ns;
    made_->is_cheap_to_repeat = kernel_.is_cheap_to_repeat;
  }

  const StencilKernel& kernel_;
  const Stencil& stencil_;
  std::size_t axis_;
  std::int64_t window_;
  DType dtype_;  ///< Of what the code reads and writes.
  std::vector<NodePtr> inputs_;
  Shape patch_ = Shape(kernel_.shape.size(), 1);
  ops::portable::wide::Settings given_{};
  std::shared_ptr<PortableKernel> made_;
};

}  // namespace

std::optional<Kernel::Substitute> by_wide_method(const StencilKernel& kernel, const NodePtr& x,
                                                 const Limits& limits) {
  using Method = StencilKernel::Method;
  if (kernel.method == Method::tap_by_tap || kernel.shape.size() > PortableKernel::most_axes ||
      std::ssize(kernel.stencil.taps) <= most_direct_taps(kernel.method))
    return std::nullopt;
  WideBuilder builder(kernel, x);
  switch (kernel.method) {
    case Method::running: builder.add_running(); break;
    case Method::sliding_rank: builder.add_sliding(); break;
    default: builder.add_transform();
  }
  if (builder.block_bytes() > PortableKernel::workspace_room(limits)) return std::nullopt;
  return builder.substitute();
}

}  // namespace headrace::fn
