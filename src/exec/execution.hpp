// Runs a plan: pass after pass, each as any number of consecutive ranges of its steps.
#pragma once

#include "exec/pipeline/merger.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

class Execution {
 public:
  /// Compiles every kernel. The pools must have been reserved for the plan. `outputs` has a sink
  /// for each output of the plan that this rank writes, and `scratch` is for `Stores`.
  Execution(const plan::Plan& plan, Pools& pools, std::vector<Sink*> outputs,
            std::filesystem::path scratch, Control control, const Prefetch* prefetch = nullptr);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  /// Waits until the device has let go of every buffer, after a failure too.
  ~Execution();

  void run_all();

  /// Brings the stores that are copies to where they were before this step of this pass.
  void copy_inputs_again(std::size_t pass, std::int64_t step);
  void begin_pass(std::size_t number);
  /// Runs steps `first` up to, not including, `last`. Returns where it ended, and those
  /// before that are wholly done.
  std::int64_t run_steps(std::int64_t first, std::int64_t last, const Pause& pause = {});
  /// What the pass carries from one step to the next.
  void transfer(io::Record& record);
  void end_pass();

  const plan::Plan& plan() const { return plan_; }
  Stores& stores() { return stores_; }
  const Monitor& monitor() const { return monitor_; }

 private:
  struct Current;

  /// A pass whose stores are open.
  void start(std::size_t number);

  const plan::Plan& plan_;
  Pools& pools_;
  const Prefetch* prefetch_;
  Monitor monitor_;
  int rank_ =
      monitor_.control().communicator != nullptr ? monitor_.control().communicator->rank() : 0;
  Stores stores_;
  std::vector<std::vector<Prepared>> prepared_;
  std::unique_ptr<Current> current_;
};

}  // namespace headrace::exec
