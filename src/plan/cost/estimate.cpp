#include "plan/cost/estimate.hpp"

#include <algorithm>

#include "plan/tile/decoding.hpp"
#include "plan/tile/encoding.hpp"

namespace headrace::plan {
namespace {

/// The seconds for which a pass keeps each resource busy. All work at once.
struct Busy {
  double workers = 0;  ///< Summed over them.
  double file = 0;
  double bus = 0;
  double gpu = 0;
};

double transferred_bytes(const Flow& flow, const Pass& pass) {
  auto bytes = pass.rounds *
               static_cast<double>(element_count(restrict_to(pass.extent, flow.operand->varying)) *
                                   flow.operand->item_bytes);
  for (std::size_t axis = 0; axis < pass.domain.size(); ++axis) {
    if (!flow.operand->varying[axis])
      bytes *= static_cast<double>(pass.tiles.cuts[axis].cells(pass.extent[axis]));
  }
  return bytes;
}

double file_seconds(const Layout& layout, double stored, const Rates& rates) {
  return stored * (layout.chunks.empty() ? 1 : chunk_write_slowdown) / rates.file_write /
         static_cast<double>(layout.files);
}

/// What a slice leaves out between its elements is either read too, or skipped by another call.
double gap_seconds(const Flow& flow, const Pass& pass, const Rates& rates) {
  const auto linear = flow.operand->view ? flow.operand->view->linear() : std::nullopt;
  if (!linear || flow.decodes() || flow.layout->in_memory) return 0;
  double seconds = 0;
  double span = 1;
  auto axes = flow.inside_out;
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::abs(linear->strides[axis]); });
  for (const auto axis : axes) {
    const auto count = static_cast<double>(pass.extent[axis]);
    const auto stride = static_cast<double>(std::abs(linear->strides[axis]));
    if (count == 1 || stride == 0) continue;
    const double gap = std::max(0.0, stride - span) * static_cast<double>(flow.operand->item_bytes);
    seconds = count * (seconds + std::min(read_call_ns / 1e9, gap / rates.thread_read) +
                       (gap > 0 ? single_element_ns / 1e9 : 0));
    span += stride * static_cast<double>(flow.domain[axis] - 1);
  }
  return seconds * pass.rounds;
}

/// For each element of a fused kernel on the host, what its vector loops cannot do.
double scalar_ns(const Pass& pass, const std::vector<Flow>& flows,
                 const std::vector<Store>& stores) {
  double each = single_element_ns * 2 *
                static_cast<double>(std::ranges::count_if(flows, &Flow::is_transposed));
  const bool has_short_rows =
      pass.domain.size() > 1 && pass.domain.back() > 1 && pass.domain.back() < 16;
  for (const auto& operand : pass.operands) {
    if (has_short_rows && operand.role == Role::state) each += single_element_ns;
    if (!operand.along) continue;
    const auto table_bytes =
        stores[operand.stores[0]].layout.shape[*operand.along] * operand.item_bytes;
    if (static_cast<double>(table_bytes) > cached_window_bytes) each += cache_miss_ns;
  }
  return each;
}

void add_stream(Busy& load, const Flow& flow, const Pass& pass, const Rates& rates) {
  const auto& [operand, layout] = std::tie(*flow.operand, *flow.layout);
  const double moved = transferred_bytes(flow, pass);
  const double handled = flow.decodes() ? coded_bytes(flow, pass.pieces) * pass.rounds : moved;
  const double stored =
      handled * (operand.role == Role::write && layout.codec_ns_per_byte > 0 ? likely_stored_share
                                                                             : layout.stored_share);
  if (operand.encoding) {
    load.workers += stored / rates.thread_write;
    load.bus += stored / rates.download;
    load.gpu += pass.rounds * device_encoding_ns(flow, pass, *operand.encoding) / 1e9;
    load.file = std::max(load.file, file_seconds(layout, stored, rates));
    return;
  }
  if (operand.decoding) {
    load.workers += stored / rates.thread_read;
    load.bus += stored / rates.upload;
    load.gpu += pass.rounds * device_decoding_ns(flow, pass, *operand.decoding) / 1e9;
    return;
  }
  const bool reads = operand.role == Role::read;
  if (reads || !pass.keeps_chunks)
    load.workers += handled * layout.codec_ns_per_byte * rates.codecs / 1e9;
  load.workers += stored / (reads || layout.in_memory ? rates.thread_read : rates.thread_write);
  if (flow.decodes())
    load.workers += chunks_handled(flow, pass.pieces) * pass.rounds * read_call_ns / 1e9;
  // Each short row is a call of its own, unless reading the gap to the next is faster.
  if (!flow.decodes() && !layout.in_memory) {
    const auto pitch = static_cast<double>(stretch_pitch(flow, pass.pieces));
    const double call = (reads ? read_call_ns : read_call_ns * 3) / 1e9;
    load.workers += stretches(flow, pass.pieces) * pass.rounds *
                    (reads ? std::min(call, pitch / rates.thread_read) : call);
  }
  load.workers += gap_seconds(flow, pass, rates);
  load.bus += moved / (reads ? rates.upload : rates.download);
  if (reads || layout.in_memory) return;
  load.file = std::max(load.file, file_seconds(layout, stored, rates));
}

/// If so many GPUs share it, each with workers of its own.
double part_seconds(const Plan& plan, const Pass& pass, const Rates& rates, int cores, int ways) {
  Busy load;
  const auto flows = flows_of(pass, plan.stores);
  for (const auto& flow : flows) add_stream(load, flow, pass, rates);
  if (!pass.copies() && pass.kernel() == nullptr)
    load.workers += scalar_ns(pass, flows, plan.stores) *
                    static_cast<double>(element_count(pass.extent)) * pass.rounds / 1e9;
  for (const auto& operand : pass.operands) {
    if (operand.residence == Residence::tile || operand.role == Role::index) continue;
    const auto bytes = static_cast<double>(whole_bytes(pass, operand));
    if (operand.residence != Residence::in_place) {
      load.workers += bytes / rates.thread_read;
      load.bus += bytes / rates.upload;
    } else if (!pass.copies()) {
      load.workers += bytes / rates.thread_read / in_place_gain;
    }
  }
  const double arithmetic = arithmetic_seconds(pass);
  const int workers = std::min(pass.workers, cores);
  if (const auto* kernel = pass.kernel()) {
    (pass.copies() ? load.gpu : load.workers) +=
        pass.rounds * static_cast<double>(kernel->library_calls(pass.extent)) *
        pass.device->pace.library_call_seconds;
  }
  if (!pass.copies())
    return std::max((load.workers + arithmetic * rates.arithmetic) / workers / ways, load.file);
  const double on_gpu = load.gpu + arithmetic * gpu_share(pass, rates);
  return std::max(std::max({load.workers / workers, load.bus, on_gpu}) / ways, load.file);
}

}  // namespace

double arithmetic_seconds(const Pass& pass) {
  return arithmetic_ns(pass) * static_cast<double>(element_count(pass.extent)) * pass.rounds / 1e9;
}

double gpu_share(const Pass& pass, const Rates& rates) {
  if (pass.kernel() == nullptr) return rates.gpu_arithmetic;
  return rates.gpu_arithmetic * pass.kernel()->gpu_handicap *
         (pass.kernel()->is_compute_bound ? compute_bound_slowdown : memory_bound_slowdown);
}

double gpu_overhead_seconds(const Rates& rates) {
  return rates.gpu_startup_seconds + gpu_preparation_seconds;
}

double pass_seconds(const Plan& plan, const Pass& pass, const Rates& rates, int cores) {
  const int ways = plan.gpus > 1 ? pass.division.ranks() : 1;
  double in_turn = 0;
  double beside = 0;
  double queued = 0;
  for (const auto* part : pass.parts()) {
    auto& sum = part->channel > 0 ? beside : part->needs_workers() ? in_turn : queued;
    sum += part_seconds(plan, *part, rates, std::max(1, cores / ways), ways);
    if (pass.copies() && !pass.stages.empty())
      sum += part->rounds / ways *
             (part->needs_workers() ? pass.device->pace.drain_ns : pass.device->pace.launch_ns) /
             1e9;
  }
  return in_turn + std::max(beside, queued);
}

double estimated_seconds(const Plan& plan, const Rates& rates, int cores) {
  double seconds = plan.device->has_own_memory ? gpu_overhead_seconds(rates) : 0;
  seconds += (plan.gpus - 1) * further_gpu_share * rates.gpu_startup_seconds;
  for (const auto& pass : plan.passes) seconds += pass_seconds(plan, pass, rates, cores);
  return seconds;
}

double overhead_seconds(const Plan& plan, int cores) {
  double seconds = least_run_seconds;
  for (const auto& store : plan.stores) {
    if (store.source() != nullptr)
      seconds += static_cast<double>(store.layout.files) * file_opening_seconds;
  }
  return seconds + static_cast<double>(plan.peak().host) * fresh_memory_ns_per_byte / 1e9 / cores;
}

double least_seconds(const Plan& plan, const Rates& rates, int cores) {
  double seconds = 0;
  for (const auto& pass : plan.passes) {
    for (const auto* part : pass.parts()) seconds += arithmetic_seconds(*part);
  }
  return seconds * rates.arithmetic / cores;
}

}  // namespace headrace::plan
