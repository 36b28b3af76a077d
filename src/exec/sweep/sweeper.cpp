#include "exec/sweep/sweeper.hpp"

#include <utility>

#include "plan/tile/memory.hpp"

namespace headrace::exec {

Sweeper::Sweeper(std::deque<Runner>& runners, Pools& pools, Trace* trace, Arena host, Arena device)
    : runners_(runners),
      pass_(runners.back().pass()),
      queues_(pools.of(pass_)),
      trace_(trace),
      windows_(pass_, pools, pass_.copies() ? device : host),
      done_(queues_.device.make_event(Timing::off)) {
  const auto channels = plan::channels_of(pass_);
  int first_stream = 0;
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    const auto& [bytes, streams] = channels.at(channel);
    const Arena on_host(host.take(bytes.host), bytes.host);
    const Arena on_device(device.take(bytes.device), bytes.device);
    for (auto& runner : runners) {
      if (runner.pass().channel == channel) runner.start(on_host, on_device, first_stream);
    }
    first_stream += streams;
  }
  if (pass_.copies() && trace != nullptr && trace->is_kept())
    timed_.emplace(*queues_.background, queues_.device, *trace,
                   runners.back().seat().first_lane + std::ssize(queues_.streams));
}

std::int64_t Sweeper::run(std::int64_t first, std::int64_t last, const Pause& pause) {
  if (first < last) next_ = block_at(first, first_turn(first));
  wait();
  for (auto number = first; number < last; ++number) {
    if (pause && pause()) last = number + 1;
    lead_in(number);
    run_block(number, number + 1 < last);
  }
  load_and_write();
  if (timed_) timed_->flush();
  return last;
}

std::vector<Box> Sweeper::move_to(const Box& block, bool ahead) {
  const Span span(trace_, "slide");
  sliding_ |= windows_.move_to(block, runners_.back().share(), ahead);
  std::vector<Box> boxes;
  boxes.reserve(pass_.stages.size());
  for (const auto& stage : pass_.stages) {
    boxes.push_back(pass_.sweep.runs_ahead(stage) == ahead ? windows_.missing(stage)
                                                           : Box::whole({0}));
  }
  return boxes;
}

void Sweeper::lead_in(std::int64_t number) {
  for (auto turn = first_turn(number); turn < 0; ++turn) {
    const auto missing = move_to(block_at(number, turn), false);
    next_ = block_at(number, turn + 1);
    for (std::size_t i = 0; i < missing.size(); ++i) run_part(i, missing[i]);
    wait();
  }
}

void Sweeper::run_block(std::int64_t number, bool more) {
  const auto& sweep = pass_.sweep;
  const auto count = pass_.stages.size();
  const auto sums = [](const plan::Pass& stage) {
    return stage.kernel() != nullptr && stage.kernel()->depth > 0;
  };
  const std::size_t summing = std::ranges::find_if(pass_.stages, sums) - pass_.stages.begin();
  auto block = block_at(number, 0);
  const auto missing = move_to(block, false);
  const auto turns =
      summing < count && element_count(missing[summing].extent) > 0 ? sweep.turns() : 1;
  for (std::int64_t turn = 0; turn < turns; ++turn) {
    if (turn > 0) {
      wait();
      block = block_at(number, turn);
    }
    const auto now = turn == 0 ? missing : move_to(block, false);
    if (turn + 1 < turns || more)
      next_ = turn + 1 < turns ? block_at(number, turn + 1)
                               : block_at(number + 1, first_turn(number + 1));
    for (std::size_t i = 0; i < summing; ++i) run_part(i, now[i]);
    if (summing < count)
      run_part(summing, missing[summing], {block.start.back(), block.extent.back()});
  }
  for (auto i = summing + 1; i < count; ++i) run_part(i, missing[i]);
  block.start.resize(pass_.domain.size());
  block.extent.resize(pass_.domain.size());
  block = intersection(block, runners_.back().share());
  if (!sweep.lags) run_part(count, block);
  wait();
  if (sweep.lags) runners_.back().select(block, windows_.places(pass_, false));
  lagging_ = sweep.lags;
}

void Sweeper::run_part(std::size_t part, const Box& box, Depth depth) {
  if (element_count(box.extent) == 0) return;
  auto& runner = runners_[part];
  runner.select(box, windows_.places(runner.pass(), false), depth);
  if (pass_.copies() && !runner.pass().needs_workers()) {
    queued_ = true;
    return to_queue_.push_back(&runner);
  }
  queued_ ? wait() : drain();
  Runner::run_together(std::array{&runner});
}

void Sweeper::queue_stages() {
  for (auto* runner : std::exchange(to_queue_, {}))
    runner->queue(timed_ ? *timed_ : *queues_.background);
}

void Sweeper::load_and_write() {
  std::array<std::vector<Runner*>, plan::channel_count> waiting;
  if (std::exchange(lagging_, false)) waiting.at(pass_.channel).push_back(&runners_.back());
  if (const auto block = std::exchange(next_, {}); block && pass_.sweep.overlaps) {
    const auto missing = move_to(*block, true);
    for (std::size_t i = 0; i < missing.size(); ++i) {
      if (element_count(missing[i].extent) == 0) continue;
      runners_[i].select(missing[i], windows_.places(pass_.stages[i], true));
      waiting.at(pass_.stages[i].channel).push_back(&runners_[i]);
    }
  }
  for (std::size_t turn = 0;; ++turn) {
    std::vector<Runner*> together;
    for (const auto& channel : waiting) {
      if (turn < channel.size()) together.push_back(channel[turn]);
    }
    if (together.empty()) return queue_stages();
    Runner::run_together(together, [this] { queue_stages(); });
  }
}

void Sweeper::wait() {
  load_and_write();
  drain();
}

void Sweeper::drain() {
  if (!queued_ && !sliding_) return;
  queued_ = sliding_ = false;
  const Span span(trace_, "wait");
  queues_.background->record(*done_);
  done_->wait();
}

}  // namespace headrace::exec
