#include "backends/cpu/kernels/wide/wide.hpp"

namespace headrace::cpu {

WideFilter::WideFilter(const fn::StencilKernel& kernel, const Target& target, Shape patch)
    : Patches(kernel, target), patch_(std::move(patch)) {}

Shape WideFilter::lines_of(const fn::StencilKernel& kernel, std::int64_t length) {
  const auto axis = kernel.stencil.longest_axis();
  auto others = kernel.shape;
  length = std::min(length, std::exchange(others[axis], 1));
  // Fewer lines than fill a cache line would have each fetched several times.
  auto patch = leading_box(
      others, std::max<std::int64_t>(axis + 1 < others.size() ? 8 : 1,
                                     patch_bytes / 8 / (length + kernel.stencil.size[axis])));
  patch[axis] = length;
  return patch;
}

void WideFilter::for_each_line(const Patch& patch, bool in_groups,
                               const std::function<void(std::int64_t)>& visit) const {
  auto lines = patch.extent;
  std::fill_n(&lines[axis_], in_groups ? lines.size() - axis_ : 1, 1);
  Shape position(lines.size());
  do {
    visit(dot(position, steps_));
  } while (advance(position, lines, lines.size()));
}

void WideFilter::run(const graph::Launch& launch) const {
  auto* results = launch.workspace + padded_bytes_;
  auto* row = results + padded_bytes_;
  const auto& strides = launch.arguments[1].strides;
  const auto last = patch_.size() - 1;
  for (const auto& box : Grid::regular(launch.extent, patch_).cells_in(Box::whole(launch.extent))) {
    fill(launch, padded(launch, box), steps_, launch.workspace);
    compute({box.extent, launch.workspace, results, row + row_bytes_});
    Shape position(last + 1);
    do {
      for (std::int64_t done = 0; done < box.extent[last]; done += stored_at_once) {
        store(launch, dot(box.start, strides) + dot(position, strides) + done,
              results + (dot(position, steps_) + done) * item_,
              std::min(stored_at_once, box.extent[last] - done), row);
      }
    } while (advance(position, box.extent, last));
  }
}

}  // namespace headrace::cpu
