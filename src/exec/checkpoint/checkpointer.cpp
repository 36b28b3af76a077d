#include "exec/checkpoint/checkpointer.hpp"

#include <cmath>
#include <utility>

namespace headrace::exec {
namespace {

/// Seconds of work for each that is spent on a checkpoint.
constexpr double work_per_cost = 30;
/// What a byte of state is taken to cost, before it has been written.
constexpr double saving_seconds_per_byte = 1e-9;

}  // namespace

Checkpointer::Checkpointer(Execution& execution, std::function<void(io::Record&)> preface,
                           Intervals intervals)
    : execution_(execution),
      checkpoints_(*execution.monitor().control().checkpoints),
      ranks_(execution.monitor().control().communicator),
      stop_(execution.monitor().control().stop),
      preface_(std::move(preface)),
      intervals_(intervals) {}

void Checkpointer::transfer(io::Record& record) {
  record.number(pass_);
  for (auto& step : steps_) record.number(step);
  if (record.loads()) execution_.copy_inputs_again(pass_, steps_);
  if (steps_ == execution_.no_steps()) return;
  if (!std::exchange(has_begun_, true)) execution_.begin_pass(pass_);
  execution_.transfer(record);
}

std::pair<std::size_t, double> Checkpointer::restore(io::Record& record) {
  transfer(record);
  return {pass_, has_begun_ ? execution_.monitor().done() : 0};
}

void Checkpointer::run() {
  const auto& passes = execution_.plan().passes;
  while (pass_ < passes.size()) {
    if (!std::exchange(has_begun_, true)) execution_.begin_pass(pass_);
    schedule();
    const auto all = execution_.steps_of(pass_);
    steps_ = execution_.run_steps(steps_, all, [this] { return is_due(); });
    if (on_any_rank(ranks_, steps_ != all)) {
      write();
      continue;
    }
    // Ranks have yet to copy their outputs into place, which takes long.
    if (ranks_ != nullptr && pass_ + 1 == passes.size()) write();
    execution_.end_pass();
    steps_ = execution_.no_steps();
    has_begun_ = false;
    if (++pass_ == passes.size()) break;
    // Earlier checkpoints hold on to intermediates that the plan is done with.
    if (on_any_rank(ranks_, !execution_.stores().has_room_for(pass_))) {
      write();
      sync();
      checkpoints_.forget_earlier();
    }
    schedule();
    if (on_any_rank(ranks_, is_due())) write();
  }
  execution_.stores().check_inputs();
}

bool Checkpointer::is_due() {
  paused_at_ = clock_.now();
  return paused_at_ >= due_at_ || stop_.stop_requested();
}

void Checkpointer::schedule() {
  const auto bytes =
      execution_.stores().unsaved_bytes() + execution_.plan().passes[pass_].sweep.bytes();
  const auto cost = std::max(cost_, saving_seconds_per_byte * static_cast<double>(bytes));
  auto interval = std::max(intervals_.seconds, work_per_cost * cost);
  if (ranks_ != nullptr) {
    for (const auto& milliseconds : gather(*ranks_, Shape{std::llround(1000 * interval)}))
      interval = std::max(interval, static_cast<double>(milliseconds[0]) / 1000);
  }
  due_at_ = intervals_.seconds == 0 ? 0 : written_at_ + interval;
}

void Checkpointer::write() {
  const Span span(execution_.monitor().trace(), "checkpoint");
  const auto start = clock_.now();
  // While the last tasks ended, the other workers were idle for about half the time.
  const auto& pass = execution_.plan().passes[pass_];
  const bool drained =
      has_begun_ && steps_ != execution_.steps_of(pass_) && pass.stages.empty() && pass.workers > 1;
  // What was read from an input that has changed must not be kept.
  execution_.stores().check_inputs();
  execution_.stores().save(pass_);
  checkpoints_.write([&](io::Record& record) {
    preface_(record);
    transfer(record);
  });
  written_at_ = clock_.now();
  cost_ = written_at_ - start + (drained ? (start - paused_at_) / 2 : 0);
  const bool stops = on_any_rank(ranks_, stop_.stop_requested());
  if (stops || on_any_rank(ranks_, written_at_ >= sync_due_at_)) sync();
  if (stops) throw Cancelled();
}

void Checkpointer::sync() {
  const auto start = clock_.now();
  checkpoints_.sync_latest();
  if (ranks_ != nullptr) meet(*ranks_);
  checkpoints_.remove_unneeded();
  written_at_ = clock_.now();
  sync_due_at_ =
      written_at_ + std::max(intervals_.synced_seconds, 2 * work_per_cost * (written_at_ - start));
}

}  // namespace headrace::exec
