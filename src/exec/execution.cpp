#include "exec/execution.hpp"

#include <deque>
#include "exec/pipeline.hpp"
#include "exec/runner.hpp"
#include "exec/windows.hpp"
#include "plan/footprint.hpp"

namespace headrace::exec {

struct Execution::Current {
  Current(std::size_t pass, Trace* trace) : number(pass), span(trace, "pass") {}

  std::size_t number;
  Span span;
  std::deque<Runner> runners{};  ///< Of the stages, and then of the pass.
  std::optional<Windows> windows{};
};

Execution::Execution(const plan::Plan& plan, Pools& pools, std::vector<Sink*> outputs,
                     std::filesystem::path scratch, Control control, const HeadStart* head_start)
    : plan_(plan),
      pools_(pools),
      head_start_(head_start),
      monitor_(std::move(control)),
      stores_(plan, pools.device(), std::move(outputs), std::move(scratch)) {
  stores_.check_inputs();
  const Span span(monitor_.trace(), "compile");
  for (const auto& pass : plan.passes) {
    monitor_.check_stop();
    prepared_.emplace_back(pass, pools.device());
  }
}

Execution::~Execution() {
  if (!current_) return;
  for (const auto& stream : pools_.streams()) stream->drain();
}

void Execution::run_all() {
  for (std::size_t number = 0; number < plan_.passes.size(); ++number) {
    begin_pass(number);
    run_steps(0, plan_.passes[number].steps());
    end_pass();
  }
  stores_.check_inputs();
}

void Execution::begin_pass(std::size_t number) {
  const auto& pass = plan_.passes.at(number);
  stores_.open_for(number);
  monitor_.begin_pass(number, element_count(pass.domain));
  current_ = std::make_unique<Current>(number, monitor_.trace());
  auto host = pools_.host_arena();
  auto device = pools_.device_arena();
  const auto& prepared = prepared_[number];
  for (std::size_t i = 0; i <= pass.stages.size(); ++i) {
    const bool is_stage = i < pass.stages.size();
    current_->runners.emplace_back(
        PassContext{is_stage ? pass.stages[i] : pass, is_stage ? prepared.stages[i] : prepared,
                    pools_.device(), stores_, monitor_, head_start_, is_stage},
        pools_, host, device);
  }
  if (!pass.stages.empty())
    current_->windows.emplace(pass.sweep, stores_, pools_, plan_.staged ? device : host);
  for (auto& runner : current_->runners) runner.start(host, device);
}

void Execution::run_steps(std::int64_t first, std::int64_t last) {
  const auto& pass = plan_.passes[current_->number];
  auto& runners = current_->runners;
  if (pass.stages.empty()) return runners.back().run(Box::whole(pass.domain), first, last);
  for (auto number = first; number < last; ++number) run_block(number);
}

void Execution::run_block(std::int64_t number) {
  const auto& pass = plan_.passes[current_->number];
  auto& runners = current_->runners;
  const auto missing_for = [&](const Box& block) {
    const Span span(monitor_.trace(), "slide");
    current_->windows->move_to(block, runners.back().pass().workers);
    std::vector<Box> boxes;
    for (const auto& stage : pass.stages) boxes.push_back(current_->windows->missing(stage));
    return boxes;
  };
  const auto run = [&](std::size_t stage, const Box& box, Depth depth = {}) {
    if (element_count(box.extent) > 0) runners[stage].run(box, depth);
  };
  auto block = pass.sweep.block(number, 0);
  const auto missing = missing_for(block);
  for (std::size_t i = 0; i < pass.stages.size(); ++i) {
    if (!std::holds_alternative<plan::ProductKernel>(pass.stages[i].kernel)) {
      run(i, missing[i]);
      continue;
    }
    for (std::int64_t turn = 0; turn < pass.sweep.turns() && element_count(missing[i].extent) > 0;
         ++turn) {
      if (turn > 0) {
        block = pass.sweep.block(number, turn);
        const auto further = missing_for(block);
        for (std::size_t earlier = 0; earlier < i; ++earlier) run(earlier, further[earlier]);
      }
      run(i, missing[i], {block.start.back(), block.extent.back()});
    }
  }
  block.start.resize(pass.domain.size());
  block.extent.resize(pass.domain.size());
  runners.back().run(block);
}

void Execution::end_pass() {
  const auto number = current_->number;
  current_.reset();
  stores_.close_after(number);
}

}  // namespace headrace::exec
