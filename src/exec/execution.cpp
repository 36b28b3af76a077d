#include "exec/execution.hpp"

#include <fmt/format.h>

#include <deque>
#include <future>

#include "exec/pipeline/runner.hpp"
#include "exec/sweep/sweeper.hpp"

namespace headrace::exec {
namespace {

/// In a trace, the rows of each further device start at a multiple of this.
constexpr int lanes_of_a_device = 100;

std::string key_of_states(int rank) { return fmt::format("states {}", rank); }

}  // namespace

/// One device, and its part of the pass that has begun.
struct Execution::Member {
  Pools& pools;
  Seat seat;
  std::vector<std::vector<Prepared>> prepared{};
  std::optional<io::ChunkLog> withheld{};
  std::deque<Runner> runners{};  ///< Of the stages, and then of the pass.
  std::optional<Sweeper> sweeper{};
};

Execution::Execution(const plan::Plan& plan, const std::vector<Pools*>& pools,
                     std::vector<Sink*> outputs, std::filesystem::path scratch, Control control,
                     const Prefetch* prefetch)
    : plan_(plan),
      prefetch_(prefetch),
      monitor_(std::move(control)),
      stores_(plan, pools.at(0)->device(), std::move(outputs), std::move(scratch),
              monitor_.control()),
      mailboxes_(static_cast<int>(pools.size())) {
  auto* communicator = monitor_.control().communicator;
  for (auto* each : pools) {
    const auto number = monitor_.control().stretch + static_cast<int>(members_.size());
    Peers* peers = pools.size() > 1 ? &mailboxes_.peer(number) : communicator;
    const Seat seat{peers != nullptr ? peers->rank() : number, number * lanes_of_a_device, peers};
    members_.emplace_back(new Member{*each, seat});
  }
  if (pools.size() > 1) allow_more_threads();
  stores_.check_inputs();
  const Span span(monitor_.trace(), "compile");
  with_members(members_.size(), [this](std::size_t i) {
    members_[i]->prepared = prepare(plan_, members_[i]->pools, [this] { monitor_.check_stop(); });
  });
}

Execution::~Execution() {
  for (const auto& member : members_) {
    if (span_) member->pools.drain();
  }
}

void Execution::with_members(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);
  std::exception_ptr failure;
  std::once_flag first;
  const auto guarded = [&](std::size_t i) {
    try {
      work(i);
    } catch (...) {
      std::call_once(first, [&] { failure = std::current_exception(); });
      monitor_.abort();
      mailboxes_.close();
    }
  };
  std::vector<std::future<void>> threads(count);
  for (std::size_t i = 0; i < count; ++i) threads[i] = std::async(std::launch::async, guarded, i);
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

std::size_t Execution::working_in(const plan::Pass& pass) const {
  return std::ranges::count_if(
      members_, [&](const auto& member) { return member->seat.rank < pass.division.ranks(); });
}

Steps Execution::no_steps() const { return Steps(members_.size()); }

Steps Execution::steps_of(std::size_t pass) const {
  const auto& described = plan_.passes.at(pass);
  auto steps = no_steps();
  for (std::size_t i = 0; i < working_in(described); ++i)
    steps[i] = described.steps(described.share(members_[i]->seat.rank));
  return steps;
}

void Execution::run_all() {
  for (std::size_t number = 0; number < plan_.passes.size(); ++number) {
    begin_pass(number);
    run_steps(no_steps(), steps_of(number));
    end_pass();
  }
  stores_.check_inputs();
}

void Execution::copy_inputs_again(std::size_t pass, const Steps& steps) {
  for (std::size_t number = 0; number < pass + (steps != no_steps() ? 1 : 0); ++number) {
    const auto is_needed = [&](const plan::Store& store) {
      return store.is_copy && store.first_pass == number && store.last_pass >= pass;
    };
    if (std::ranges::none_of(plan_.stores, is_needed)) continue;
    stores_.open_copies(number);
    start(number);
    run_steps(no_steps(), number < pass ? steps_of(number) : steps);
    stop();
    stores_.close_copies_before(pass);
  }
}

void Execution::begin_pass(std::size_t number) {
  stores_.open_for(number);
  start(number);
}

void Execution::start(std::size_t number) {
  const auto& pass = plan_.passes.at(number);
  const auto working = working_in(pass);
  const bool withholds = monitor_.control().checkpoints != nullptr &&
                         std::ranges::any_of(pass.operands, [&](const plan::Operand& operand) {
                           return pass.exchanges(operand);
                         });
  std::int64_t elements = 0;
  for (const auto& member : std::span(members_).first(working)) {
    auto& seat = member->seat;
    elements += element_count(pass.share(seat.rank).extent);
    seat.withheld = withholds
                        ? &member->withheld.emplace(stores_.kept_file(key_of_states(seat.rank)))
                        : nullptr;
  }
  number_ = number;
  monitor_.begin_pass(number, std::max<std::int64_t>(elements, 1));
  span_.emplace(monitor_.trace(), "pass", Lane{Lane::run, monitor_.control().stretch});
  with_members(working, [this](std::size_t i) { start_on(*members_[i]); });
}

void Execution::start_on(Member& member) {
  const auto& pass = plan_.passes[number_];
  auto& pools = member.pools;
  auto host = pools.host_arena();
  auto device = pools.device_arena();
  for (std::size_t i = 0; i <= pass.stages.size(); ++i) {
    const bool is_stage = i < pass.stages.size();
    member.runners.emplace_back(
        PassContext{is_stage ? pass.stages[i] : pass, member.prepared[number_][i],
                    pools.of(pass).device, stores_, monitor_, prefetch_, member.seat, is_stage,
                    is_stage ? Box::whole(pass.stages[i].domain) : pass.share(member.seat.rank)},
        pools, host, device);
  }
  if (pass.stages.empty()) return member.runners.back().start(host, device);
  member.sweeper.emplace(member.runners, pools, monitor_.trace(), host, device);
}

void Execution::stop() {
  for (const auto& member : members_) {
    member->sweeper.reset();
    member->runners.clear();
  }
  span_.reset();
}

Steps Execution::run_steps(const Steps& first, const Steps& last, const Pause& pause) {
  auto reached = last;
  with_members(working_in(plan_.passes[number_]), [&](std::size_t i) {
    auto& member = *members_[i];
    auto& runner = member.runners.back();
    reached[i] = member.sweeper ? member.sweeper->run(first[i], last[i], pause)
                                : runner.run(runner.share(), first[i], last[i], pause);
    for (const auto& part : member.prepared[number_]) part.kernel->verify();
  });
  return reached;
}

void Execution::transfer(io::Record& record) {
  monitor_.transfer(record);
  for (const auto& member : std::span(members_).first(working_in(plan_.passes[number_]))) {
    member->runners.back().transfer(record);
    if (member->sweeper) member->sweeper->transfer(record);
  }
}

void Execution::end_pass() {
  with_members(working_in(plan_.passes[number_]),
               [this](std::size_t i) { members_[i]->runners.back().conclude(); });
  stop();
  for (const auto& member : members_) {
    if (member->withheld) monitor_.control().checkpoints->retire(key_of_states(member->seat.rank));
    member->withheld.reset();
  }
  stores_.close_after(number_);
}

}  // namespace headrace::exec
