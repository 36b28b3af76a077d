#pragma once

#include "exec/device.hpp"

namespace headrace::exec {

/// A device, and the streams that have been made for it.
struct Queues {
  Device& device;
  std::vector<std::unique_ptr<Stream>> streams{};
  std::unique_ptr<Stream> background{};  ///< For the stages of a sweep that need no workers.
};

/// The memory, streams and threads that outlast a run, so that the next need not make them again.
class Pools {
 public:
  /// The first of the devices is the host, and the last provides the buffers for all.
  explicit Pools(const std::vector<Device*>& devices);
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;
  ~Pools();

  /// Makes room for every pass of the plan. Larger buffers are kept if `budget` has room for them.
  void reserve(const plan::Plan& plan, const plan::Budget& budget);
  /// Frees the buffers.
  void release() { reserve({}, {}); }
  plan::Budget held() const { return held_; }

  Device& device() const { return queues_.back().device; }
  /// Those of the pass's device.
  Queues& of(const plan::Pass& pass) { return pass.copies() ? queues_.back() : queues_.front(); }
  Arena host_arena() const { return {host_.get(), held_.host}; }
  Arena device_arena() const { return {on_device_.get(), held_.device}; }
  void drain() noexcept;

  /// Calls `work` with each number below `count`, at once as far as there are threads.
  void in_parallel(int count, const std::function<void(int)>& work);

 private:
  struct Threads;

  Buffer host_;
  Buffer on_device_;
  plan::Budget held_;
  std::vector<Queues> queues_;
  std::unique_ptr<Threads> threads_;
};

/// Has those threads of the caller's `in_parallel` that are idle help with the numbers below
/// `count`, in stretches of at least about `grain`.
void share_out(std::int64_t count, std::int64_t grain,
               const std::function<void(std::int64_t first, std::int64_t count)>& work);

/// Unless told so, TBB runs no more threads at once than there are cores, even if some are blocked,
/// or belong to other pools. Returns how many it now may.
int allow_more_threads();

/// How many threads can run at once, given the affinity mask.
int hardware_threads();
std::string tbb_version();

}  // namespace headrace::exec
