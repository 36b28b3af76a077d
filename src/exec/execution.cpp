#include "exec/execution.hpp"

#include <deque>
#include "exec/pipeline/runner.hpp"
#include "exec/sweep/sweeper.hpp"

namespace headrace::exec {

struct Execution::Current {
  Current(std::size_t pass, Trace* trace) : number(pass), span(trace, "pass") {}

  std::size_t number;
  Span span;
  std::deque<Runner> runners{};  ///< Of the stages, and then of the pass.
  std::optional<Sweeper> sweeper{};
};

Execution::Execution(const plan::Plan& plan, Pools& pools, std::vector<Sink*> outputs,
                     std::filesystem::path scratch, Control control, const Prefetch* prefetch)
    : plan_(plan),
      pools_(pools),
      prefetch_(prefetch),
      monitor_(std::move(control)),
      stores_(plan, pools.device(), std::move(outputs), std::move(scratch), monitor_.control()) {
  stores_.check_inputs();
  const Span span(monitor_.trace(), "compile");
  prepared_ = prepare(plan, pools, [this] { monitor_.check_stop(); });
}

Execution::~Execution() {
  if (current_) pools_.drain();
}

void Execution::run_all() {
  for (std::size_t number = 0; number < plan_.passes.size(); ++number) {
    const auto& pass = plan_.passes[number];
    if (rank_ >= pass.division.ranks()) {
      stores_.open_for(number);
      stores_.close_after(number);
      continue;
    }
    begin_pass(number);
    run_steps(0, pass.steps(pass.share(rank_)));
    end_pass();
  }
  stores_.check_inputs();
}

void Execution::copy_inputs_again(std::size_t pass, std::int64_t step) {
  for (std::size_t number = 0; number < pass + (step > 0 ? 1 : 0); ++number) {
    const auto is_needed = [&](const plan::Store& store) {
      return store.is_copy && store.first_pass == number && store.last_pass >= pass;
    };
    if (std::ranges::none_of(plan_.stores, is_needed)) continue;
    stores_.open_copies(number);
    start(number);
    run_steps(0, number < pass ? plan_.passes[number].steps() : step);
    current_.reset();
    stores_.close_copies_before(pass);
  }
}

void Execution::begin_pass(std::size_t number) {
  stores_.open_for(number);
  start(number);
}

void Execution::start(std::size_t number) {
  const auto& pass = plan_.passes.at(number);
  const auto share = pass.share(rank_);
  monitor_.begin_pass(number, element_count(share.extent));
  current_ = std::make_unique<Current>(number, monitor_.trace());
  auto host = pools_.host_arena();
  auto device = pools_.device_arena();
  for (std::size_t i = 0; i <= pass.stages.size(); ++i) {
    const bool is_stage = i < pass.stages.size();
    current_->runners.emplace_back(
        PassContext{is_stage ? pass.stages[i] : pass, prepared_[number][i], pools_.of(pass).device,
                    stores_, monitor_, prefetch_, is_stage,
                    is_stage ? Box::whole(pass.stages[i].domain) : share},
        pools_, host, device);
  }
  if (pass.stages.empty()) return current_->runners.back().start(host, device);
  current_->sweeper.emplace(current_->runners, pools_, monitor_.trace(), host, device);
}

std::int64_t Execution::run_steps(std::int64_t first, std::int64_t last, const Pause& pause) {
  auto& runner = current_->runners.back();
  const auto reached = current_->sweeper ? current_->sweeper->run(first, last, pause)
                                         : runner.run(runner.share(), first, last, pause);
  for (const auto& part : prepared_[current_->number]) part.kernel->verify();
  return reached;
}

void Execution::transfer(io::Record& record) {
  monitor_.transfer(record);
  current_->runners.back().transfer(record);
  if (current_->sweeper) current_->sweeper->transfer(record);
}

void Execution::end_pass() {
  const auto number = current_->number;
  current_.reset();
  stores_.close_after(number);
}

}  // namespace headrace::exec
