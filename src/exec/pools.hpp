#pragma once

#include "exec/device.hpp"

namespace headrace::exec {

/// The memory, streams and threads that outlast a run, so that the next need not make them again.
class Pools {
 public:
  explicit Pools(Device& device);
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;
  ~Pools();

  /// Makes room for every pass of the plan. Larger buffers are kept if `budget` has room for them.
  void reserve(const plan::Plan& plan, const plan::Budget& budget);
  /// Frees the buffers.
  void release() { reserve({}, {}); }
  plan::Budget held() const { return held_; }

  Device& device() const { return device_; }
  Arena host_arena() const { return {host_.get(), held_.host}; }
  Arena device_arena() const { return {on_device_.get(), held_.device}; }
  std::span<const std::unique_ptr<Stream>> streams() const { return streams_; }
  /// For the stages of a sweep that need no workers.
  Stream& background() const { return *background_; }
  void drain() noexcept;

  /// Calls `work` with each number below `count`, at once as far as there are threads.
  void in_parallel(int count, const std::function<void(int)>& work);

 private:
  struct Threads;

  Device& device_;
  Buffer host_;
  Buffer on_device_;
  plan::Budget held_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::unique_ptr<Stream> background_;
  std::unique_ptr<Threads> threads_;
};

/// Has those threads of the caller's `in_parallel` that are idle help with the numbers below
/// `count`, in stretches of at least about `grain`.
void share_out(std::int64_t count, std::int64_t grain,
               const std::function<void(std::int64_t first, std::int64_t count)>& work);

/// How many threads can run at once, given the affinity mask.
int hardware_threads();
std::string tbb_version();

}  // namespace headrace::exec
