#include "plan/tile/memory.hpp"

#include <algorithm>
#include <numeric>

namespace headrace::plan {
namespace {

/// Capped above any budget, so that sums of candidates cannot overflow.
std::int64_t bytes_of(const Shape& shape, const Operand& operand) {
  const auto count = std::min(element_count(restrict_to(shape, operand.varying)) * operand.planes(),
                              std::int64_t{1} << 43);
  return round_up(std::min(count * operand.item_bytes, std::int64_t{1} << 43), buffer_alignment);
}

}  // namespace

std::int64_t buffer_bytes(const Pass& pass, const Operand& operand) {
  switch (operand.residence) {
    case Residence::tile: return bytes_of(pass.tiles.largest_cell(), operand);
    case Residence::task: return bytes_of(pass.tasks.largest_cell(), operand);
    case Residence::pass: return bytes_of(pass.domain, operand);
    default: return 0;
  }
}

std::int64_t accumulator_bytes(const Pass& pass, const Operand& operand) {
  if (operand.role != Role::state || !pass.merges(operand)) return 0;
  return bytes_of(pass.accumulator(operand, Box::whole(pass.tasks.largest_cell())).extent, operand);
}

std::int64_t staging_bytes(const Pass& pass) {
  std::int64_t bytes = 0;
  for (const auto& operand : pass.operands) {
    if (operand.residence != Residence::tile) continue;
    bytes = std::max(bytes, bytes_of(pass.pieces.largest_cell(), operand));
    if (operand.decoding) bytes = std::max(bytes, operand.decoding->packet_bytes());
    if (const auto& encoding = operand.encoding)
      bytes = std::max(bytes, encoding->stored_bytes(encoding->piece_chunks));
  }
  return bytes;
}

BufferSizes own_buffers_of(const Pass& pass) {
  std::int64_t slot = pass.workspace_bytes;
  std::int64_t states = 0;
  std::int64_t resident = 0;
  std::int64_t accumulators = 0;
  std::int64_t host = pass.workers * pass.spare_bytes;
  for (const auto& operand : pass.operands) {
    const auto bytes = buffer_bytes(pass, operand);
    if (operand.residence == Residence::tile) slot += bytes;
    if (operand.residence == Residence::task) states += bytes;
    if (operand.residence == Residence::pass) resident += bytes;
    accumulators += accumulator_bytes(pass, operand);
    if (const auto& decoding = operand.decoding) {
      slot +=
          decoding->packets * decoding->packet_bytes() + decoding->workspace_bytes + verdict_bytes;
      host += pass.slots * verdict_bytes;
    }
    if (const auto& encoding = operand.encoding) {
      slot += encoding->stored_bytes(encoding->tile_chunks) + encoding->sizes_bytes() +
              encoding->workspace_bytes;
      host += pass.slots * encoding->sizes_bytes();
    }
  }
  const auto lasting = accumulators + pass.partials * states + resident;
  if (!pass.copies()) return {{lasting, 0}, {host + pass.slots * slot, 0}};
  return {{lasting, resident},
          {host + 2 * staging_bytes(pass) * pass.workers, pass.slots * (slot + states)}};
}

std::array<Channel, channel_count> channels_of(const Pass& pass) {
  std::array<Channel, channel_count> channels{};
  for (const auto* part : pass.parts()) {
    auto& [buffers, streams] = channels.at(part->channel);
    buffers = larger(buffers, own_buffers_of(*part).passing);
    streams = std::max(streams, part->slots);
  }
  return channels;
}

Budget buffers_of(const Pass& pass) {
  Budget all;
  std::array<Budget, channel_count> passing{};
  const auto add = [&](const Pass& part) {
    const auto own = own_buffers_of(part);
    all = all + own.lasting;
    passing.at(part.channel) = larger(passing.at(part.channel), own.passing);
  };
  add(pass);
  std::ranges::for_each(pass.stages, add);
  all.*pass.device->memory() += pass.sweep.bytes();
  return std::accumulate(passing.begin(), passing.end(), all);
}

}  // namespace headrace::plan
