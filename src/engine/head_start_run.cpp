#include "engine/head_start_run.hpp"

namespace headrace {

HeadStartRun::HeadStartRun(const plan::HeadStart& head_start, exec::Pools& pools,
                           std::vector<Sink*> outputs, exec::Control& control)
    : follower_(control.stop, [this] { stop_.request_stop(); }), states_(head_start.shared()) {
  control.stop = stop_.get_token();
  control.joint_states = &states_;
  const exec::Control own{
      .stop = control.stop, .trace = control.trace, .stretch = 1, .joint_states = &states_};
  exec::allow_more_threads();
  outcome_ = std::async(
      std::launch::async, [this, &head_start, &pools, outputs = std::move(outputs), own] {
        try {
          exec::Execution execution(head_start.plan, {&pools}, outputs, {}, own);
          execution.run_all();
          states_.close_second(true);
          return Moved{execution.monitor().bytes_read, execution.monitor().bytes_written};
        } catch (...) {
          states_.close_second(false);
          stop_.request_stop();
          throw;
        }
      });
}

}  // namespace headrace
