#include "exec/cold.hpp"

#include <headrace/error.hpp>
#include <random>

#include "exec/host.hpp"
#include "plan/cost.hpp"
#include "plan/footprint.hpp"

namespace headrace::exec {
namespace {

constexpr std::int64_t least_cold_bytes = 64 * MiB;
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

std::int64_t reads_of(const plan::Pass& pass, std::size_t store) {
  return std::ranges::count_if(pass.operands, [&](const plan::Operand& operand) {
    return operand.role == plan::Role::read && operand.stores[0] == store;
  });
}

/// The cache is worth its cost for data that will be read again while it is there: in this pass, or
/// if it fits, in another pass or another run.
Route route_of(const plan::Plan& plan, const plan::Pass& pass, const plan::Stream& stream,
               const Probe& probe, double stored_bytes) {
  const auto store = stream.operand->stores[0];
  if (reads_of(pass, store) > 1 || plan::repetition(stream, pass.pieces) > 1.5)
    return Route::cached;
  if (stored_bytes > static_cast<double>(free_host_bytes())) return Route::direct;
  const auto passes = std::ranges::count_if(
      plan.passes, [&](const plan::Pass& each) { return reads_of(each, store) > 0; });
  return passes > 1 || probe.was_read_lately() ? Route::cached : Route::direct;
}

/// Returns whether any of the pass's inputs is cold.
bool set_routes(const plan::Plan& plan, plan::Pass& pass) {
  bool any = false;
  for (const auto& stream : plan::streams_of(pass, plan.stores)) {
    auto& operand = pass.operands[stream.operand - pass.operands.data()];
    const auto& store = plan.stores[operand.stores[0]];
    if (!is_cold(plan, pass, operand)) continue;
    any = true;
    operand.route =
        route_of(plan, pass, stream, Probe(*store.source(), operand.view.value()),
                 static_cast<double>(plan::whole_bytes(pass, operand)) * store.layout.stored_share);
  }
  return any;
}

void add_workers(plan::Plan& plan, plan::Pass& pass, const plan::Machine& machine, int most) {
  const auto units = plan.staged ? pass.pieces.count() : pass.tasks.count();
  for (auto workers = static_cast<int>(std::min<std::int64_t>(most, units)); workers > pass.workers;
       workers = workers * 3 / 4) {
    auto wider = pass;
    wider.workers = workers;
    if (!plan.staged) wider.slots = workers;
    wider.partials = std::max(pass.partials, wider.slots);
    const auto host = plan::footprint(wider, machine).host;
    if (host + plan.intermediates.host > machine.budget.host) continue;
    plan.buffers.host = std::max(plan.buffers.host, host);
    pass = std::move(wider);
  }
}

}  // namespace

bool is_cold(const plan::Plan& plan, const plan::Pass& pass, const plan::Operand& operand) {
  const auto* source = plan.stores[operand.stores[0]].source();
  return source != nullptr && plan::whole_bytes(pass, operand) >= least_cold_bytes &&
         Probe(*source, operand.view.value()).is_cold();
}

void suit_to_cold_inputs(plan::Plan& plan, const plan::Machine& machine, int most_workers) {
  for (auto& pass : plan.passes) {
    if (element_count(pass.domain) >= least_cold_bytes / 16 && set_routes(plan, pass))
      add_workers(plan, pass, machine, most_workers);
  }
}

}  // namespace headrace::exec
