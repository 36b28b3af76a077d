// Runs a plan: pass after pass, each as any number of consecutive ranges of its steps.
#pragma once

#include "exec/context.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

class Execution {
 public:
  /// Compiles every kernel. The pools must have been reserved for the plan. `outputs` has a sink
  /// for each output of the plan, and an empty `scratch` means the default folder.
  Execution(const plan::Plan& plan, Pools& pools, std::vector<Sink*> outputs,
            std::filesystem::path scratch, Control control, const HeadStart* head_start = nullptr);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  /// Waits until the device has let go of every buffer, after a failure too.
  ~Execution();

  void run_all();

  void begin_pass(std::size_t number);
  /// Runs steps `first` up to, not including, `last`. When it returns, they are wholly done.
  void run_steps(std::int64_t first, std::int64_t last);
  void end_pass();

  const Monitor& monitor() const { return monitor_; }

 private:
  struct Current;

  const plan::Plan& plan_;
  Pools& pools_;
  const HeadStart* head_start_;
  Monitor monitor_;
  Stores stores_;
  std::vector<Prepared> prepared_;
  std::unique_ptr<Current> current_;
};

}  // namespace headrace::exec
