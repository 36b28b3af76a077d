#include "functions/portable/portable.hpp"

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"

namespace headrace::fn {
namespace {

using ops::portable::Tile;

constexpr std::string_view portable_text =
#include "generated/portable.inc.text"
    ;

constexpr std::int64_t longest_stretch = 2048;
/// Enough to fill a large GPU.
constexpr std::int64_t most_useful_blocks = 512;

}  // namespace

Footprint whole_footprint(const Shape& shape) { return leading_footprint(0, shape); }

Footprint leading_footprint(std::size_t same, const Shape& shape) {
  auto ranges = identity_ranges(shape.size());
  for (auto axis = same; axis < shape.size(); ++axis) ranges[axis] = AxisRange::whole(shape[axis]);
  return {ranges};
}

NodePtr PortableKernel::call(std::shared_ptr<PortableKernel> kernel, std::vector<NodePtr> inputs) {
  const auto check = [&](const Shape& shape) {
    if (shape.size() > most_axes)
      fail<ProgramError>("{} cannot work on as many as {} axes", kernel->name(), shape.size());
  };
  check(kernel->shape);
  kernel->item_bytes_.clear();
  for (auto& input : inputs) {
    input = as_array(input);
    check(input->shape);
    kernel->item_bytes_.push_back(width(input->dtype));
  }
  kernel->block_bytes = round_up(kernel->block_bytes, buffer_alignment);
  return graph::call(std::move(kernel), std::move(inputs));
}

Shape PortableKernel::parameters() const {
  auto words = settings_;
  words.insert(words.end(), code.entry.begin(), code.entry.end());
  return words;
}

Footprint PortableKernel::footprint(std::size_t input) const {
  auto needed = needs.at(input);
  needed.is_by_own_index = true;
  return needed;
}

KernelPtr PortableKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  if (block_bytes == 0 || !limits.has_own_memory) return shared_from_this();
  auto copy = clone();
  copy->most_blocks = std::clamp<std::int64_t>(
      workspace_room(limits) / block_bytes, 1,
      std::min(most_useful_blocks, Grid::regular(shape, block_extent).count()));
  return copy;
}

Shape PortableKernel::tile_for(const Shape& extent, int workers) const {
  if (!block_extent.empty())
    return intersection(Box::whole(block_extent), Box::whole(extent)).extent;
  // About a millisecond of work, so that the workers share it evenly, and a run stops soon.
  const auto most = static_cast<std::int64_t>(1e6 / element_ns) + 1;
  auto tile = Kernel::tile_for(extent, workers);
  for (std::size_t axis = 0; axis + 1 < tile.size(); ++axis) {
    if (whole_axes[axis] || (carry && carry->axis == axis)) continue;
    const auto fewer = ceil_div(tile[axis], ceil_div(element_count(tile), most));
    tile[axis] = std::min(extent[axis], round_up(fewer, team_extent[axis]));
  }
  if (!whole_axes[tile.size() - 1] && !(carry && carry->axis + 1 == tile.size()) &&
      element_count(tile) > 4 * most)
    tile.back() =
        std::min(tile.back(), round_up(ceil_div(tile.back(), element_count(tile) / most), 64));
  return tile;
}

std::size_t PortableKernel::word_count() const {
  return sizeof(Tile) / sizeof(std::int64_t) + settings_.size();
}

std::string PortableKernel::text() const {
  return fmt::format("constexpr int VECTOR = 1;\n{}{}", portable_text, code.text);
}

PortableKernel::Call PortableKernel::call_for(const Launch& launch,
                                              std::int64_t block_threads) const {
  Call call;
  Tile tile{};
  fill_from_end(tile.start, launch.start, 0);
  fill_from_end(tile.extent, launch.extent, 1);
  for (std::size_t i = 0; i < item_bytes_.size(); ++i) {
    const auto& input = launch.arguments[i];
    call.addresses.at(i) = {input.data, input.first * item_bytes_[i]};
    fill_from_end(tile.strides[i], input.pitches, 0);
  }
  if (carry) {
    const auto& state = launch.arguments.back();
    call.addresses[ops::portable::STATE] = {
        state.data, (state.first - headrace::dot(launch.start, state.strides)) * width(outputs[0])};
    fill_from_end(tile.strides[ops::portable::STATE], state.strides, 0);
  }
  const auto& output = launch.arguments[item_bytes_.size()];
  call.addresses[ops::portable::OUTPUT] = {
      output.data,
      (output.first - headrace::dot(launch.start, output.strides)) * width(outputs[0])};
  fill_from_end(tile.strides[ops::portable::OUTPUT], output.strides, 0);
  if (block_bytes > 0) call.addresses[ops::portable::WORKSPACE] = {launch.workspace, 0};

  const auto row = launch.extent.back();
  tile.lanes =
      std::min(block_threads, static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(row)));
  auto job = team_extent;
  job.back() = longest_stretch;
  if (!block_extent.empty() || !thread_extent.empty()) {
    job = block_extent.empty() ? thread_extent : block_extent;
    tile.lanes = block_extent.empty() ? 1 : block_threads;
  }
  const auto counts = Grid::regular(launch.extent, job).cells();
  fill_from_end(tile.job_extent, job, 1);
  fill_from_end(tile.job_counts, counts, 1);
  tile.jobs = element_count(counts);
  tile.block_bytes = block_bytes;
  call.blocks = ceil_div(tile.jobs, block_threads / tile.lanes);
  if (block_bytes > 0) call.blocks = std::min(call.blocks, most_blocks);
  call.words = words_of(tile);
  std::ranges::copy(settings_, std::back_inserter(call.words));
  return call;
}

void PortableKernel::run(const Launch& launch) const {
  const auto call = call_for(launch, 1);
  Shape words;
  for (const auto& [place, offset] : call.addresses)
    words.push_back(reinterpret_cast<std::intptr_t>(place) + offset);
  words.insert(words.end(), call.words.begin(), call.words.end());
  code.on_cpu(words.data(), launch.workspace + block_bytes);
}

}  // namespace headrace::fn
