#include "backends/user_tiles.hpp"

#include "core/geometry/region.hpp"
#include "exec/memory.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::backends {
namespace {

/// A box of one argument, where it lies and where the user's code finds it.
struct Packed {
  Packed(const graph::Argument& argument, const graph::Launch& launch, const Box& box, DType dtype,
         exec::Arena& room)
      : item_bytes(width(dtype)),
        in_window(argument.at(box.start, item_bytes, -dot(launch.start, argument.strides))),
        loops(simplify(loops_of(dense_part(box), argument.strides))),
        data(loops.size() == 1 && (loops[0].count == 1 || loops[0].from == 1)
                 ? in_window
                 : room.take(round_up(element_count(box.extent) * item_bytes,
                                      graph::buffer_alignment))) {}

  std::int64_t item_bytes;
  std::byte* in_window;
  std::vector<Stride> loops;
  std::byte* data;
};

}  // namespace

void for_each_tile(const fn::CustomKernel& kernel, const graph::Launch& launch,
                   const CopyStrided& copy, const std::function<void(Tile&)>& call) {
  const auto grid = Grid::regular(launch.extent, kernel.fitting(launch.extent));
  for (auto box : grid.cells_in(Box::whole(launch.extent))) {
    std::ranges::transform(box.start, launch.start, box.start.begin(), std::plus<>());
    const Box needed = kernel.input_box(box);
    auto start = needed.start;
    for (std::size_t axis = 0; axis < start.size(); ++axis) start[axis] -= kernel.padding(axis);
    exec::Arena room(launch.workspace, kernel.room_bytes);
    Tile tile{.halo = kernel.code->options.halo};
    for (std::size_t i = 0; i < kernel.dtypes.size(); ++i) {
      const Packed input(launch.arguments[i], launch, needed, kernel.dtypes[i], room);
      if (input.data != input.in_window)
        copy(input.in_window, input.data, input.loops, input.item_bytes);
      tile.inputs.push_back({input.data, kernel.dtypes[i], start, needed.extent});
    }
    std::vector<Packed> results;
    results.reserve(kernel.outputs.size());
    for (const auto dtype : kernel.outputs) {
      const auto& argument = launch.arguments[kernel.dtypes.size() + results.size()];
      auto& buffer = results.empty() ? tile.output : tile.later_outputs.emplace_back();
      buffer = {results.emplace_back(argument, launch, box, dtype, room).data, dtype, box.start,
                box.extent};
    }
    const auto bytes = kernel.workspace_for(needed.extent);
    tile.workspace = {room.take(bytes), static_cast<std::size_t>(bytes)};
    call(tile);
    for (auto& result : results) {
      if (result.data == result.in_window) continue;
      for (auto& loop : result.loops) std::swap(loop.from, loop.to);
      copy(result.data, result.in_window, result.loops, result.item_bytes);
    }
  }
}

}  // namespace headrace::backends
