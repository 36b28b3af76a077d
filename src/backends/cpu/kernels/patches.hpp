#pragma once

#include <algorithm>

#include "backends/cpu/kernels/stencil.hpp"
#include "core/geometry/copy.hpp"
#include "ops/elements.hpp"

namespace headrace::cpu {

using fn::Stencil;

/// What a patch may take with its halo, so that it stays in a core's own cache.
constexpr std::int64_t patch_bytes = 256 * KiB;

inline std::int64_t fold_index(std::int64_t index, std::int64_t length, Boundary mode) {
  return ops::portable::folded_index(index, length, static_cast<int>(mode));
}

/// What all stencils share: filling a patch, and storing rows of results.
class Patches : public Executable {
 protected:
  Patches(const fn::StencilKernel& kernel, const Target& target)
      : kernel_(kernel),
        stencil_(kernel_.stencil),
        target_(target),
        work_(stencil_.kind == Stencil::Kind::rank ? kernel.input : DType::float64),
        item_(width(work_)),
        load_(target.cast(kernel.input, work_)),
        wraps_(kernel.rounded_from(work_) != work_),
        truncate_(target.cast(DType::float64, DType::int64)),
        store_(target.cast(kernel.rounded_from(work_), kernel.result)),
        outside_(stencil_.kind == Stencil::Kind::rank
                     ? ops::encode(ops::Integer{stencil_.outside_key}, work_)
                     : ops::encode(stencil_.outside, work_)) {}

  /// What a box of a launch needs of the input.
  Box padded(const graph::Launch& launch, Box box) const {
    for (std::size_t axis = 0; axis < box.start.size(); ++axis)
      box.start[axis] += launch.start[axis] - stencil_.before[axis];
    return {box.start, fn::with_halo(stencil_, box.extent)};
  }

  /// Copies a box of the input, which may reach past its edges, to an array with these pitches.
  void fill(const graph::Launch& launch, const Box& box, const Shape& steps, std::byte* to) const {
    const auto& input = launch.arguments[0];
    // Whole rows that follow each other on both sides go as one.
    auto last = box.start.size() - 1;
    std::int64_t unit = 1;
    while (last > 0 && box.start[last] == 0 && box.extent[last] == kernel_.input_shape[last] &&
           steps[last - 1] == unit * box.extent[last] && steps[last - 1] == input.strides[last - 1])
      unit = steps[--last];
    const auto length = kernel_.input_shape[last];
    const auto begin = box.start[last];
    const auto end = begin + box.extent[last];
    const auto inside = std::clamp<std::int64_t>(0, begin, end);
    const auto past = std::clamp(length, inside, end);
    const auto in_bytes = width(kernel_.input);
    Shape position(box.start.size());
    do {
      auto* row = to + dot(position, steps) * item_;
      auto first = input.first - dot(launch.start, input.strides);
      bool exists = true;
      for (std::size_t axis = 0; axis < last; ++axis) {
        const auto index =
            fold_index(box.start[axis] + position[axis], kernel_.input_shape[axis], stencil_.mode);
        exists = exists && index >= 0;
        first += index * input.strides[axis];
      }
      const auto put = [&](std::int64_t at, std::int64_t from, std::int64_t count) {
        auto* place = row + (at - begin) * unit * item_;
        if (exists && from >= 0)
          return load_(place, input.data + (first + from * unit) * in_bytes, nullptr, nullptr,
                       count * unit);
        const Stride repeat{count * unit, 0, 1};
        copy_strided(outside_.data(), place, {&repeat, 1}, item_);
      };
      for (auto at = begin; at < inside; ++at) put(at, fold_index(at, length, stencil_.mode), 1);
      if (past > inside) put(inside, inside, past - inside);
      for (auto at = past; at < end; ++at) put(at, fold_index(at, length, stencil_.mode), 1);
    } while (advance(position, box.extent, last));
  }

  /// What `store` needs in `spare`.
  std::int64_t store_bytes(std::int64_t count) const { return wraps_ ? 8 * count : 0; }

  /// `offset` counts from the tile's first element.
  void store(const graph::Launch& launch, std::int64_t offset, const void* from, std::int64_t count,
             std::byte* spare) const {
    if (wraps_) truncate_(spare, std::exchange(from, spare), nullptr, nullptr, count);
    const auto& result = launch.arguments[1];
    store_(result.data + (result.first + offset) * width(kernel_.result), from, nullptr, nullptr,
           count);
  }

  fn::StencilKernel kernel_;
  const Stencil& stencil_;
  const Target& target_;
  DType work_;
  std::int64_t item_;

 private:
  MapLoop load_;
  bool wraps_;
  MapLoop truncate_;
  MapLoop store_;
  ops::Item outside_;
};

}  // namespace headrace::cpu
