// Runs a plan: pass after pass, each as any number of consecutive ranges of its steps.
//
// With several GPUs, each is a rank of the plan, with pools and a thread of its own. They share the
// stores, so they meet only to merge reductions, and at the end of each range.
#pragma once

#include "exec/pipeline/merger.hpp"
#include "exec/pools.hpp"
#include "exec/ranks/mailboxes.hpp"

namespace headrace::exec {

/// A number of steps for each device.
using Steps = Shape;

class Execution {
 public:
  /// Compiles every kernel. The pools must have been reserved for the plan. `outputs` has a sink
  /// for each output of the plan that this rank writes, and `scratch` is for `Stores`.
  Execution(const plan::Plan& plan, const std::vector<Pools*>& pools, std::vector<Sink*> outputs,
            std::filesystem::path scratch, Control control, const Prefetch* prefetch = nullptr);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  /// Waits until the devices have let go of every buffer, after a failure too.
  ~Execution();

  void run_all();

  Steps no_steps() const;
  Steps steps_of(std::size_t pass) const;
  /// Brings the stores that are copies to where they were before these steps of this pass.
  void copy_inputs_again(std::size_t pass, const Steps& steps);
  void begin_pass(std::size_t number);
  /// Runs steps `first` up to, not including, `last`. Returns where it ended, and those
  /// before that are wholly done.
  Steps run_steps(const Steps& first, const Steps& last, const Pause& pause = {});
  /// What the pass carries from one step to the next.
  void transfer(io::Record& record);
  void end_pass();

  const plan::Plan& plan() const { return plan_; }
  Stores& stores() { return stores_; }
  const Monitor& monitor() const { return monitor_; }

 private:
  struct Member;

  /// A pass whose stores are open.
  void start(std::size_t number);
  void start_on(Member& member);
  void stop();
  /// Calls `work` at once with each of the first members, and throws the first failure.
  void with_members(std::size_t count, const std::function<void(std::size_t)>& work);
  /// How many of those take part in a pass.
  std::size_t working_in(const plan::Pass& pass) const;

  const plan::Plan& plan_;
  const Prefetch* prefetch_;
  Monitor monitor_;
  Stores stores_;
  Mailboxes mailboxes_;
  std::vector<std::unique_ptr<Member>> members_;
  std::size_t number_ = 0;    ///< Of the pass that has begun,
  std::optional<Span> span_;  ///< if one has.
};

}  // namespace headrace::exec
