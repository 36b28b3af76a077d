#include "plan/cost/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headrace::plan {
namespace {

double real(std::int64_t value) { return static_cast<double>(value); }

/// Into how many stretches the two sets of cuts together divide an axis.
double overlaps(const Cuts& pieces, const Cuts& chunks, std::int64_t extent) {
  const auto piece_cells = pieces.cells(extent);
  const auto chunk_cells = chunks.cells(extent);
  std::int64_t shared = 0;
  if (pieces.step == chunks.step || pieces.step == 1) {
    // In the chunks' own indices, cuts coincide once in a common period, or never.
    const auto scale = chunks.step / pieces.step;
    const auto common = std::gcd(pieces.period * scale, chunks.period);
    if (((chunks.phase - pieces.phase * scale) % common + common) % common < scale) {
      shared = std::min((piece_cells - 1) / (chunks.period / common),
                        (chunk_cells - 1) / (pieces.period * scale / common));
    }
  }
  return real(std::min(extent, piece_cells + chunk_cells - 1 - shared));
}

double bytes_in(const Shape& shape, const Operand& operand) {
  double bytes = real(operand.item_bytes);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (operand.varying[axis]) bytes *= real(shape[axis]);
  }
  return bytes;
}

/// A page that is written must first be cleared.
double move_ns_per_byte(const Layout& layout) {
  return (layout.page_bytes > 0 ? 4 : 1) * copy_ns_per_byte;
}

/// For each byte, where only this many in a row are used.
double wasted_lines_ns(std::int64_t adjacent_bytes) { return 8 / real(adjacent_bytes); }

/// Rises steeply as the working set outgrows the cache, and then slowly, so that growth ends.
double miss_rate(double working_bytes, double cached_bytes = core_cache_bytes) {
  const double doublings = std::max(0.0, std::log2(working_bytes / cached_bytes));
  return miss_ns_per_byte * (std::min(doublings, 1.0) + 0.15 * doublings);
}

}  // namespace

double stretches(const Flow& flow, const Grid& pieces) {
  double count = 1;
  bool contiguous = true;
  for (const auto axis : flow.inside_out) {
    const auto extent = pieces.space[axis];
    if (!flow.operand->varying[axis]) {
      count *= real(pieces.cuts[axis].cells(extent));
      continue;
    }
    const auto& chunks = flow.chunks[axis];
    count *= contiguous ? overlaps(pieces.cuts[axis], chunks, extent) : real(extent);
    contiguous =
        contiguous && pieces.cuts[axis].longest(extent) >= chunks.longest(flow.domain[axis]);
  }
  return count;
}

std::int64_t stretch_pitch(const Flow& flow, const Grid& pieces) {
  auto bytes = flow.operand->item_bytes;
  for (const auto axis : flow.inside_out) {
    if (!flow.operand->varying[axis]) continue;
    const auto stored = flow.chunks[axis].longest(flow.domain[axis]);
    bytes *= stored;
    if (pieces.cuts[axis].longest(pieces.space[axis]) < stored) break;
  }
  return bytes;
}

double flow_ns(const Flow& flow, const Grid& pieces) {
  const auto& [operand, layout] = std::tie(*flow.operand, *flow.layout);
  if (flow.decodes()) {
    // A slice pays for all of each chunk that it touches.
    const double chunk_ns =
        read_call_ns + real(flow.chunk_bytes()) * (copy_ns_per_byte + layout.codec_ns_per_byte);
    // Neighbours along the last axis are found together, and often read together.
    const auto last = flow.innermost();
    const auto neighbours = pieces.space.empty()
                                ? 1
                                : ceil_div(pieces.cuts[last].longest(pieces.space[last]),
                                           flow.chunks[last].longest(flow.domain[last]));
    const bool has_index = operand.role == Role::read && flow.chunk_bytes() < 16 * KiB;
    return chunks_handled(flow, pieces) *
           (chunk_ns + (has_index ? chunk_search_ns / real(neighbours) : 0));
  }
  const double call_ns = layout.in_memory             ? memory_call_ns
                         : operand.role == Role::read ? read_call_ns
                                                      : write_call_ns;
  const double calls = stretches(flow, pieces);
  return std::max(repetition(flow, pieces) * bytes_in(pieces.space, operand),
                  calls * real(layout.page_bytes)) *
             move_ns_per_byte(layout) +
         calls * call_ns;
}

std::vector<Flow> flows_of(const Pass& pass, const std::vector<Store>& stores) {
  std::vector<Flow> flows;
  for (const auto& operand : pass.operands) {
    if (!operand.streams(Role::read) && !operand.streams(Role::write)) continue;
    const auto& layout = stores[operand.stores[0]].layout;
    auto chunks = Grid::regular(pass.domain, pass.domain).cuts;
    if (!layout.chunks.empty()) {
      chunks = operand.view.value_or(View(pass.domain)).chunk_cuts(layout.chunks);
    }
    std::vector<std::size_t> inside_out(pass.domain.size());
    std::iota(inside_out.rbegin(), inside_out.rend(), 0);
    if (const auto linear = operand.view ? operand.view->linear() : std::nullopt)
      std::ranges::stable_sort(inside_out, {},
                               [&](std::size_t axis) { return std::abs(linear->strides[axis]); });
    // Chunks that are columns, as time series have them, make that axis the innermost.
    std::stable_partition(inside_out.begin(), inside_out.end(), [&](std::size_t axis) {
      return operand.role != Role::read || chunks[axis].longest(pass.domain[axis]) > 1;
    });
    flows.push_back({&operand, &layout, pass.domain, std::move(chunks), std::move(inside_out)});
  }
  return flows;
}

std::size_t Flow::innermost() const {
  const auto axis = std::ranges::find_if(
      inside_out, [&](std::size_t each) { return operand->varying[each] && domain[each] > 1; });
  return axis == inside_out.end() ? 0 : *axis;
}

bool Flow::is_transposed() const {
  for (auto axis = innermost() + 1; axis < domain.size(); ++axis) {
    if (operand->varying[axis] && domain[axis] > 1) return true;
  }
  return false;
}

std::int64_t largest_coded_chunk(const std::vector<Flow>& flows) {
  std::int64_t bytes = 0;
  for (const auto& flow : flows) {
    if (flow.decodes()) bytes = std::max(bytes, flow.chunk_bytes());
  }
  return bytes;
}

double repetition(const Flow& flow, const Grid& pieces) {
  double factor = 1;
  for (std::size_t axis = 0; axis < pieces.space.size(); ++axis) {
    const auto extent = pieces.space[axis];
    const auto& chunks = flow.chunks[axis];
    if (!flow.operand->varying[axis]) {
      factor *= real(pieces.cuts[axis].cells(extent));
    } else if (flow.decodes()) {
      factor *= overlaps(pieces.cuts[axis], chunks, extent) / real(chunks.cells(extent));
    }
  }
  return factor;
}

double chunks_handled(const Flow& flow, const Grid& pieces) {
  const auto touched = restrict_to(Grid{pieces.space, flow.chunks}.cells(), flow.operand->varying);
  return repetition(flow, pieces) * real(element_count(touched));
}

double coded_bytes(const Flow& flow, const Grid& pieces) {
  return chunks_handled(flow, pieces) * real(flow.chunk_bytes());
}

std::int64_t whole_bytes(const Pass& pass, const Operand& operand) {
  return element_count(restrict_to(pass.domain, operand.varying)) * operand.item_bytes;
}

double arithmetic_ns(const Pass& pass) {
  double each = 0.05 + (pass.kernel() != nullptr
                            ? pass.kernel()->cpu_ns_per_element()
                            : cpu_ns_per_element(std::get<FusedKernel>(pass.computation)));
  for (const auto& operand : pass.operands) {
    // A larger state also has more to it: a variance takes nine times as long as a sum.
    if (operand.groups > 0) each += 2;
    if (operand.role != Role::state) continue;
    const bool stays_in_registers = !pass.domain.empty() && pass.domain.back() >= 32 &&
                                    !operand.varying[pass.domain.size() - 1];
    each += real(operand.item_bytes * operand.item_bytes) / (stays_in_registers ? 512 : 256);
  }
  return each;
}

std::int64_t chunks_in_a_piece(const Flow& flow, const Grid& pieces) {
  const auto piece = restrict_to(pieces.largest_cell(), flow.operand->varying);
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < piece.size(); ++axis) {
    if (!flow.operand->varying[axis]) continue;
    const auto& [cuts, chunks] = std::pair(pieces.cuts[axis], flow.chunks[axis]);
    const auto extent = pieces.space[axis];
    const auto on_average =
        ceil_div(std::llround(overlaps(cuts, chunks, extent)), cuts.cells(extent));
    count *= std::max(on_average, ceil_div(piece[axis], chunks.longest(extent)));
  }
  // Behind a reshape, the stream's cuts may each hold several.
  return std::max(count, ceil_div(element_count(piece), element_count(flow.layout->chunks)));
}

CostModel::CostModel(const Pass& pass, const std::vector<Flow>& flows)
    : pass_(pass),
      flows_(flows),
      compute_ns_(real(element_count(pass.extent)) *
                  (pass.copies() ? pass.device->pace.element_ns : arithmetic_ns(pass))) {}

double CostModel::nanoseconds(const Grid& pieces) const {
  const auto piece = pieces.largest_cell();
  const double count = real(pieces.count());
  double total = compute_ns_;
  total += count * (pass_.device->pace.launch_ns *
                    real(pass_.copies() ? std::max<std::int64_t>(std::ssize(flows_), 1) : 1));

  double streamed = 0;
  double working = 0;
  for (const auto& flow : flows_) {
    const auto& operand = *flow.operand;
    const double bytes = bytes_in(pass_.extent, operand);
    streamed += bytes;
    working = pass_.copies() ? std::max(working, bytes_in(piece, operand))
                             : working + bytes_in(piece, operand);
    total += flow_ns(flow, pieces);
    if (flow.is_transposed())
      total += bytes * wasted_lines_ns(piece[flow.innermost()] * operand.item_bytes);
  }
  for (const auto& operand : pass_.operands) {
    const auto adjacent = std::ranges::find(operand.linear.strides, 1);
    if (pass_.copies() || !operand.is_window() || adjacent == operand.linear.strides.end())
      continue;
    total += bytes_in(pass_.extent, operand) *
             wasted_lines_ns(piece[adjacent - operand.linear.strides.begin()] * operand.item_bytes);
  }
  // Where the device holds all that is read, states are all that the workers handle.
  if (pass_.copies() && flows_.empty() &&
      std::ranges::none_of(pass_.operands, &Operand::is_window)) {
    for (const auto& operand : pass_.operands) {
      if (operand.role != Role::state) continue;
      const double bytes = bytes_in(piece, operand) * real(operand.planes());
      streamed += count * bytes;
      working += bytes;
    }
  }
  total += streamed * miss_rate(working, pass_.device->pace.piece_bytes);

  // Each tile walks its state once. A device with its own memory does that in its own, faster
  // memory.
  for (const auto& operand : pass_.operands) {
    if (operand.role != Role::state || pass_.copies()) continue;
    const double bytes = std::min(bytes_in(piece, operand) * real(operand.planes()),
                                  real(element_count(piece) * operand.item_bytes));
    total += count * bytes * (0.01 + std::min(miss_ns_per_byte, 2 * miss_rate(2 * bytes)));
  }
  return total;
}

}  // namespace headrace::plan
