#pragma once

#include <future>

#include "exec/execution.hpp"
#include "exec/ranks/joint_states.hpp"
#include "plan/tile/head_start.hpp"

namespace headrace {

/// The cores at work on their stretch of a pass, in a thread of its own. See
/// plan/tile/head_start.hpp.
class HeadStartRun {
 public:
  /// Begins at once, and changes `control` into that for the other stretch. A failure on either
  /// side then stops both.
  HeadStartRun(const plan::HeadStart& head_start, exec::Pools& pools, std::vector<Sink*> outputs,
               exec::Control& control);
  HeadStartRun(const HeadStartRun&) = delete;
  HeadStartRun& operator=(const HeadStartRun&) = delete;
  ~HeadStartRun() { stop_.request_stop(); }

  struct Moved {
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
  };
  /// Waits for the end, and throws what went wrong.
  Moved wait() const { return outcome_.get(); }

 private:
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> follower_;
  exec::JointStates states_;
  std::shared_future<Moved> outcome_;
};

}  // namespace headrace
