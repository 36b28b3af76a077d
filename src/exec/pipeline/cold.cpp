#include "exec/pipeline/cold.hpp"

#include <headrace/error.hpp>
#include <random>

#include "plan/cost/pieces.hpp"
#include "plan/tile/longer_reads.hpp"
#include "plan/tile/memory.hpp"
#include "platform/host.hpp"

namespace headrace::exec {
namespace {

constexpr std::int64_t least_cold_bytes = 64 * MiB;
constexpr std::int64_t most_added_bytes = 256 * MiB;
/// A disk wants this many requests at once.
constexpr std::size_t cold_workers = 32;
constexpr std::int64_t long_read_bytes = 4 * MiB;
constexpr int samples = 16;

/// One operand's elements, as a run finds them.
class Probe {
 public:
  Probe(const Source& source, const View& view)
      : source_(source), view_(view), count_(element_count(view.domain())) {}

  /// Whether over three quarters would come from the disk.
  bool is_cold() const {
    std::random_device dice;
    std::uniform_int_distribution<std::int64_t> anywhere(0, count_ - 1);
    int cached = 0;
    for (int i = 0; i < samples && 4 * cached < samples; ++i)
      cached += is_cached(anywhere(dice)) ? 1 : 0;
    return 4 * cached < samples;
  }

  /// Asking brings a page into the cache. So one element that is always asked for is a mark, which
  /// lasts about as long as the data itself would have.
  bool was_read_lately() const { return is_cached(count_ / 2); }

 private:
  bool is_cached(std::int64_t flat) const {
    const auto& domain = view_.domain();
    try {
      return source_.is_cached(view_.region({unravel(flat, domain), Shape(domain.size(), 1)}));
    } catch (const InputError&) {
      return true;  // It is reported when it is read.
    }
  }

  const Source& source_;
  const View& view_;
  std::int64_t count_;
};

/// Two inputs may be one dataset, or members of one.
std::string_view dataset_of(const plan::Plan& plan, const plan::Operand& operand) {
  const std::string_view label = plan.stores[operand.stores[0]].layout.label;
  return label.substr(0, label.find("['"));
}

std::int64_t reads_of(const plan::Plan& plan, const plan::Pass& pass, const plan::Operand& read) {
  std::int64_t reads = 0;
  for (const auto* part : pass.parts()) {
    reads += std::ranges::count_if(part->operands, [&](const plan::Operand& each) {
      return each.role == plan::Role::read && !each.is_window() &&
             dataset_of(plan, each) == dataset_of(plan, read);
    });
  }
  return reads;
}

bool fits_in_memory(const plan::Pass& pass, const plan::Flow& flow) {
  return static_cast<double>(plan::whole_bytes(pass, *flow.operand)) * flow.layout->stored_share <=
         static_cast<double>(platform::free_host_bytes());
}

plan::Pass& part_of(plan::Pass& pass, std::size_t number) {
  return number < pass.stages.size() ? pass.stages[number] : pass;
}

/// Returns whether any of the part's inputs is cold.
bool set_routes(const plan::Plan& plan, const plan::Pass& pass, plan::Pass& part,
                bool leave_marks) {
  bool any = false;
  for (const auto& flow : plan::flows_of(part, plan.stores)) {
    auto& operand = part.operands[flow.operand - part.operands.data()];
    const auto route = cold_route(plan, pass, part, flow);
    if (!route) continue;
    any = true;
    const Probe probe(*plan.stores[operand.stores[0]].source(), operand.view.value());
    if (route == Route::direct &&
        !(leave_marks && fits_in_memory(part, flow) && probe.was_read_lately()))
      operand.route = Route::direct;
  }
  return any;
}

/// The longest of the pass's reads that go straight to a disk and could be longer, or 0.
std::int64_t direct_read_bytes(const plan::Plan& plan, const plan::Pass& pass) {
  const auto cell = (pass.copies() ? pass.pieces : pass.tiles).largest_cell();
  std::int64_t bytes = 0;
  for (const auto& flow : plan::flows_of(pass, plan.stores)) {
    const auto& operand = *flow.operand;
    if (operand.route == Route::direct && !flow.decodes())
      bytes =
          std::max(bytes, element_count(restrict_to(cell, operand.varying)) * operand.item_bytes);
  }
  return bytes;
}

/// Longer reads first, and then more of them at once.
void fill_the_queue(plan::Plan& plan, plan::Pass& pass, std::size_t number,
                    const plan::Machine& machine, ColdOptions options) {
  const auto room = std::min(machine.budget.host - plan.intermediates.host,
                             plan::buffers_of(pass).host + most_added_bytes);
  const auto adopt = [&](const plan::Pass& other) {
    const auto host = plan::buffers_of(other).host;
    if (host > room) return false;
    plan.buffers.host = std::max(plan.buffers.host, host);
    pass = other;
    return true;
  };
  for (auto bytes = pass.stages.empty() ? direct_read_bytes(plan, pass) : 0;
       bytes > 0 && bytes < long_read_bytes; bytes *= 2) {
    auto longer = pass;
    if (machine.tile_bytes > 0 || !plan::double_reads(longer, options.join_tasks) || !adopt(longer))
      break;
  }
  if (!options.add_workers) return;
  // Each may hold a file of its own open, in several ways.
  const auto most = static_cast<int>(std::min(cold_workers, platform::descriptor_limit() / 8));
  const auto units =
      (pass.copies() ? part_of(pass, number).pieces : part_of(pass, number).tasks).count();
  for (auto workers = static_cast<int>(std::min<std::int64_t>(most, units));
       workers > part_of(pass, number).workers; workers = workers * 3 / 4) {
    auto wider = pass;
    auto& part = part_of(wider, number);
    part.workers = workers;
    if (!pass.copies()) part.slots = workers;
    part.partials = std::max(part.partials, 2 * part.slots);  // Reads end out of order.
    adopt(wider);
  }
}

}  // namespace

// The cache is worth its cost for data that will be read again while it is there.
std::optional<Route> cold_route(const plan::Plan& plan, const plan::Pass& pass,
                                const plan::Pass& part, const plan::Flow& flow) {
  const auto& operand = *flow.operand;
  const auto* source = plan.stores[operand.stores[0]].source();
  if (source == nullptr || source->layout().is_remote ||
      plan::whole_bytes(part, operand) < least_cold_bytes ||
      !Probe(*source, operand.view.value()).is_cold())
    return std::nullopt;
  if (reads_of(plan, pass, operand) > 1 ||
      plan::repetition(flow, part.pieces) * part.redecoding > 1.5)
    return Route::cached;
  const auto passes = std::ranges::count_if(
      plan.passes, [&](const plan::Pass& each) { return reads_of(plan, each, operand) > 0; });
  return passes > 1 && fits_in_memory(part, flow) ? Route::cached : Route::direct;
}

void suit_to_cold_inputs(plan::Plan& plan, const plan::Machine& machine, ColdOptions options) {
  for (auto& pass : plan.passes) {
    for (std::size_t number = 0; number <= pass.stages.size(); ++number) {
      auto& part = part_of(pass, number);
      if (element_count(part.domain) >= least_cold_bytes / 16 &&
          set_routes(plan, pass, part, options.leave_marks))
        fill_the_queue(plan, pass, number, machine, options);
    }
  }
}

}  // namespace headrace::exec
