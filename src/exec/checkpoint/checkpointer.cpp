#include "exec/checkpoint/checkpointer.hpp"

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
      stop_(execution.monitor().control().stop),
      preface_(std::move(preface)),
      intervals_(intervals) {}

void Checkpointer::transfer(io::Record& record) {
  record.number(pass_);
  record.number(step_);
  if (record.loads()) execution_.copy_inputs_again(pass_, step_);
  if (step_ == 0) return;
  if (record.loads()) execution_.begin_pass(pass_);
  execution_.transfer(record);
}

std::pair<std::size_t, double> Checkpointer::restore(io::Record& record) {
  transfer(record);
  return {pass_, step_ == 0 ? 0 : execution_.monitor().done()};
}

void Checkpointer::run() {
  const auto& passes = execution_.plan().passes;
  while (pass_ < passes.size()) {
    if (step_ == 0) execution_.begin_pass(pass_);
    schedule();
    step_ = execution_.run_steps(step_, passes[pass_].steps(), [this] { return is_due(); });
    if (step_ < passes[pass_].steps()) {
      write();
      continue;
    }
    execution_.end_pass();
    step_ = 0;
    if (++pass_ == passes.size()) break;
    // Earlier checkpoints hold on to intermediates that the plan is done with.
    if (!execution_.stores().has_room_for(pass_)) {
      write();
      sync();
      checkpoints_.forget_earlier();
    }
    schedule();
    if (is_due()) write();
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
  due_at_ = intervals_.seconds == 0
                ? 0
                : written_at_ + std::max(intervals_.seconds, work_per_cost * cost);
}

void Checkpointer::write() {
  const Span span(execution_.monitor().trace(), "checkpoint");
  const auto start = clock_.now();
  // While the last tasks ended, the other workers were idle for about half the time.
  const auto& pass = execution_.plan().passes[pass_];
  const bool drained = step_ > 0 && pass.stages.empty() && pass.workers > 1;
  // What was read from an input that has changed must not be kept.
  execution_.stores().check_inputs();
  execution_.stores().save(pass_);
  checkpoints_.write([&](io::Record& record) {
    preface_(record);
    transfer(record);
  });
  written_at_ = clock_.now();
  cost_ = written_at_ - start + (drained ? (start - paused_at_) / 2 : 0);
  const bool stops = stop_.stop_requested();
  if (stops || written_at_ >= sync_due_at_) sync();
  if (stops) throw Cancelled();
}

void Checkpointer::sync() {
  const auto start = clock_.now();
  checkpoints_.sync_latest();
  written_at_ = clock_.now();
  sync_due_at_ =
      written_at_ + std::max(intervals_.synced_seconds, 2 * work_per_cost * (written_at_ - start));
}

}  // namespace headrace::exec
