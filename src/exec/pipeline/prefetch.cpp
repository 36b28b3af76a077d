#include "exec/pipeline/prefetch.hpp"

#include <cstring>

#include "exec/pipeline/cold.hpp"
#include "plan/cost/pieces.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::exec {
namespace {

constexpr std::size_t most_early_pieces = 4096;

struct SlowRead {
  const plan::Operand* operand;
  const Source* source;
  Route route;
};

std::vector<SlowRead> slow_reads(const plan::Plan& plan, const plan::Pass& pass) {
  std::vector<SlowRead> reads;
  for (const auto& flow : plan::flows_of(pass, plan.stores)) {
    const auto* source = plan.stores[flow.operand->stores[0]].source();
    if (source == nullptr || source->layout().is_remote || flow.operand->decoding) continue;
    const auto cold = cold_route(plan, pass, pass, flow);
    if (cold || flow.decodes())
      reads.push_back({flow.operand, source, cold.value_or(Route::cached)});
  }
  return reads;
}

}  // namespace

Prefetch::Prefetch(const plan::Plan& sketch, std::int64_t room, Pools& threads, Trace* trace,
                   const std::function<bool()>& is_over) {
  int workers = 1;
  std::int64_t spare_bytes = 0;
  for (const auto& pass : sketch.passes) {
    workers = std::max(workers, pass.workers - 1);  // The device takes a core to start.
    spare_bytes = std::max(spare_bytes, pass.spare_bytes);
  }
  std::vector<Wanted> wanted;
  for (const auto& pass : sketch.passes) {
    if (!pass.stages.empty() || !choose(sketch, pass, room - workers * spare_bytes, wanted)) break;
  }
  if (wanted.empty()) return;
  const auto spare_offset = std::exchange(bytes_, bytes_ + workers * spare_bytes);
  memory_ = allocate_pages(bytes_);

  std::atomic<std::size_t> next = 0;
  threads.in_parallel(workers, [&](int worker) {
    const std::span spare(memory_.get() + spare_offset + worker * spare_bytes, spare_bytes);
    for (auto i = next++; i < wanted.size() && !is_over(); i = next++) {
      auto& [source, region, piece] = wanted[i];
      const Span span(trace, "early read", {Lane::worker, worker}, piece->bytes);
      try {
        piece->stored_bytes =
            source->read(*region, memory_.get() + piece->offset, spare, piece->route);
      } catch (const Error&) {
        next = wanted.size();  // The run reads it again, and reports it.
      }
    }
  });
}

bool Prefetch::choose(const plan::Plan& plan, const plan::Pass& pass, std::int64_t room,
                      std::vector<Wanted>& wanted) {
  const auto reads = slow_reads(plan, pass);
  const auto tasks = std::min<std::int64_t>(pass.tasks.count(), most_early_pieces);
  for (std::int64_t task = 0; task < tasks && !reads.empty(); ++task) {
    for (const auto& tile : pass.tiles.cells_in(pass.task(task).box)) {
      for (const auto& [operand, source, route] : reads) {
        for (const auto& box : pass.pieces.cells_in(restrict_to(tile, operand->varying))) {
          const auto bytes =
              element_count(restrict_to(box.extent, operand->varying)) * operand->item_bytes;
          const auto end = bytes_ + round_up(bytes, graph::buffer_alignment);
          if (end > room || wanted.size() == most_early_pieces) return false;
          const auto [entry, is_new] =
              pieces_[source].try_emplace(operand->view->region(box), Piece{route, bytes_, bytes});
          if (!is_new) continue;
          wanted.push_back({source, &entry->first, &entry->second});
          bytes_ = end;
        }
      }
    }
  }
  return true;
}

std::optional<std::int64_t> Prefetch::copy(const Source& source, const Region& region,
                                           std::byte* to) const {
  const auto of_source = pieces_.find(&source);
  if (of_source == pieces_.end()) return std::nullopt;
  const auto entry = of_source->second.find(region);
  if (entry == of_source->second.end() || !entry->second.stored_bytes) return std::nullopt;
  std::memcpy(to, memory_.get() + entry->second.offset, entry->second.bytes);
  return entry->second.stored_bytes;
}

}  // namespace headrace::exec
