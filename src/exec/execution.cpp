#include "exec/execution.hpp"

#include <deque>
#include "exec/pipeline.hpp"
#include "exec/runner.hpp"
#include "exec/sweeper.hpp"
#include "plan/footprint.hpp"

namespace headrace::exec {

struct Execution::Current {
  Current(std::size_t pass, Trace* trace) : number(pass), span(trace, "pass") {}

  std::size_t number;
  Span span;
  std::deque<Runner> runners{};  ///< Of the stages, and then of the pass.
  std::optional<Sweeper> sweeper{};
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
  if (current_) pools_.drain();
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
  if (pass.stages.empty()) return current_->runners.back().start(host, device);
  current_->sweeper.emplace(current_->runners, stores_, pools_, monitor_.trace(), host, device);
}

void Execution::run_steps(std::int64_t first, std::int64_t last) {
  if (current_->sweeper) return current_->sweeper->run(first, last);
  auto& runner = current_->runners.back();
  runner.run(Box::whole(runner.pass().domain), first, last);
}

void Execution::end_pass() {
  const auto number = current_->number;
  current_.reset();
  stores_.close_after(number);
}

}  // namespace headrace::exec
