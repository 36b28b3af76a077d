#include "exec/pipeline/context.hpp"

#include "exec/pipeline/read_ahead.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::exec {
namespace {

using plan::Residence;

/// Of a buffer that holds the operand's elements in a box of this extent.
Shape strides_of(const plan::Operand& operand, const Shape& extent) {
  const auto held = restrict_to(extent, operand.varying);
  auto strides = pitches(held);
  std::int64_t pitch = 1;
  for (const auto axis : operand.inside_out)
    strides[axis] = std::exchange(pitch, pitch * held[axis]);
  return strides;
}

Region region_of(const plan::Operand& operand, const Box& box) {
  if (operand.inside_out.empty()) return operand.view->region(box);
  Part part = dense_part(restrict_to(box, operand.varying));
  const auto strides = strides_of(operand, box.extent);
  for (auto& run : part.runs) run.stride = strides[run.axis];
  Region region{{}, element_count(part)};
  operand.view->map(part, region.parts);
  return region;
}

/// For a buffer that holds `held`, packed.
Argument packed(std::byte* data, const Box& held, const Box& tile, const plan::Operand& operand) {
  Argument argument{data, 0, strides_of(operand, held.extent)};
  for (std::size_t axis = 0; axis < tile.start.size(); ++axis) {
    if (!operand.varying[axis]) argument.strides[axis] = 0;
    argument.first += (tile.start[axis] - held.start[axis]) * argument.strides[axis];
  }
  return argument;
}

const char* span_name(Route route) { return route == Route::direct ? "direct read" : "read"; }

/// Makes this thread's requests the run's, if that has any.
class OnNetwork {
 public:
  explicit OnNetwork(const Monitor& monitor) {
    if (monitor.control().traffic)
      scope_.emplace(monitor.control().traffic, [&] { monitor.check_stop(); });
  }

 private:
  std::optional<io::Traffic::Scope> scope_;
};

}  // namespace

void PassContext::carve(Arena& arena, Residence residence, Buffers& buffers) const {
  buffers.resize(pass.operands.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (pass.operands[i].residence == residence)
      buffers[i] = arena.take(plan::buffer_bytes(pass, pass.operands[i]));
  }
}

std::int64_t PassContext::bytes_in(std::size_t operand, const Box& box) const {
  const auto& described = pass.operands[operand];
  return element_count(restrict_to(box.extent, described.varying)) * described.item_bytes *
         described.planes();
}

void PassContext::read(const Worker& worker, std::size_t operand, const Box& box,
                       std::byte* to) const {
  monitor.check_stop();
  const auto& described = pass.operands[operand];
  const Span span(monitor.trace(), span_name(described.route), worker.lane, bytes_in(operand, box));
  const OnNetwork scope(monitor);
  const auto ordered = ahead != nullptr ? ahead->take(operand, box) : nullptr;
  const auto& source = stores.source(described.stores[0]);
  const auto region = region_of(described, box);
  const auto early = prefetch != nullptr ? prefetch->copy(source, region, to) : std::nullopt;
  monitor.bytes_read += early ? *early : source.read(region, to, worker.spare, described.route);
}

bool PassContext::fetch(const Worker& worker, std::size_t operand, const Box& box,
                        Packet& packet) const {
  monitor.check_stop();
  const auto& described = pass.operands[operand];
  const Span span(monitor.trace(), span_name(described.route), worker.lane, bytes_in(operand, box));
  const OnNetwork scope(monitor);
  const auto ordered = ahead != nullptr ? ahead->take(operand, box) : nullptr;
  const auto bytes = stores.source(described.stores[0])
                         .fetch(described.view->region(box), packet, described.route);
  monitor.bytes_read += bytes.value_or(0);
  return bytes.has_value();
}

void PassContext::write_encoded(const Worker& worker, std::size_t operand, const Box& box,
                                std::span<const std::uint32_t> sizes, const std::byte* from) const {
  monitor.check_stop();
  const auto& described = pass.operands[operand];
  const Span span(monitor.trace(), "write", worker.lane, bytes_in(operand, box));
  const OnNetwork scope(monitor);
  const auto cells = Grid::regular(pass.domain, described.encoding.value().chunk).cells_in(box);
  for (std::size_t i = 0; i < cells.size(); from += sizes[i++]) {
    stores.sink(described.stores[0]).write_encoded(cells[i].start, {from, sizes[i]});
    monitor.bytes_written += sizes[i];
  }
}

std::int64_t PassContext::write(const Worker& worker, std::size_t operand, const Box& box,
                                const std::byte* from) const {
  monitor.check_stop();
  const auto& described = pass.operands[operand];
  const Span span(monitor.trace(), "write", worker.lane, bytes_in(operand, box));
  const OnNetwork scope(monitor);
  auto space = restrict_to(pass.domain, described.varying);
  auto written = restrict_to(box, described.varying);
  if (described.groups > 0) {
    space.insert(space.begin(), described.groups);
    written.start.insert(written.start.begin(), 0);
    written.extent.insert(written.extent.begin(), described.groups);
  }
  std::int64_t bytes = 0;
  for (const auto store : described.stores)
    bytes += stores.sink(store).write(space, written, from, worker.spare);
  monitor.bytes_written += bytes;
  return bytes;
}

void PassContext::copy_chunks(const Worker& worker, const Box& tile, std::byte* buffer) const {
  const Span span(monitor.trace(), "copy", worker.lane, bytes_in(0, tile));
  const OnNetwork scope(monitor);
  const auto ordered = ahead != nullptr ? ahead->take(0, tile) : nullptr;
  const auto& from = pass.operands[0];
  const auto& source = stores.source(from.stores[0]);
  auto& sink = stores.sink(pass.operands[1].stores[0]);
  const auto& chunks = source.layout().chunks;
  for (const auto& cell : Grid::regular(pass.domain, chunks).cells_in(tile)) {
    monitor.check_stop();
    const auto region = from.view->region(cell);
    // What a chunk holds past the output's end must not get there.
    const auto stored =
        cell.extent != chunks
            ? std::span<const std::byte>()
            : source.copy_chunk(region.parts.at(0).start,
                                {buffer, static_cast<std::size_t>(bytes_in(0, cell))}, worker.spare,
                                from.route);
    if (stored.empty()) {
      monitor.bytes_read += source.read(region, buffer, worker.spare, from.route);
      monitor.bytes_written += sink.write(pass.domain, cell, buffer, worker.spare);
      continue;
    }
    sink.write_encoded(cell.start, stored);
    monitor.bytes_read += std::ssize(stored);
    monitor.bytes_written += std::ssize(stored);
  }
}

Launch PassContext::launch_for(const Box& task, const Box& tile, const Box& part,
                               const Buffers& buffers, std::byte* workspace) const {
  Launch launch{part.extent, {}, workspace};
  launch.arguments.reserve(pass.operands.size());
  for (std::size_t i = 0; i < pass.operands.size(); ++i) {
    const auto& operand = pass.operands[i];
    auto& argument = launch.arguments.emplace_back();
    switch (operand.residence) {
      case Residence::tile: argument = packed(buffers[i], tile, part, operand); break;
      case Residence::pass:
        argument = packed(resident[i], Box::whole(pass.domain), part, operand);
        break;
      case Residence::task:
        argument = packed(buffers[i], task, part, operand);
        argument.across = element_count(restrict_to(task.extent, operand.varying));

        if (part.start == task.start)
          argument.fresh_states = bytes_in(i, task) / operand.item_bytes;
        break;
      case Residence::in_place:
        argument = {operand.stores.empty() ? nullptr : stores.address(operand.stores[0]),
                    operand.linear.offset + dot(part.start, operand.linear.strides),
                    operand.linear.strides,
                    0,
                    operand.across,
                    operand.pitches};
        if (!operand.is_window()) break;
        argument.data = windows[i].data;
        argument.first -= windows[i].origin;
        break;
    }
  }
  if (pass.kernel() == nullptr) return collapse(std::move(launch));
  launch.start = part.start;
  launch.depth = depth;
  return launch;
}

}  // namespace headrace::exec
