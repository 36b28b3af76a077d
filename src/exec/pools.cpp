#include "exec/pools.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include <future>

#include "plan/tile/memory.hpp"

namespace headrace::exec {

struct Pools::Threads {
  explicit Threads(int count)
      : asked(count),
        arena(count <= hardware_threads() ? count : std::min(count, allow_more_threads())) {}

  int asked;
  tbb::task_arena arena;
};

Pools::Pools(const std::vector<Device*>& devices) {
  for (auto* device : devices) queues_.push_back({*device});
}

Pools::~Pools() = default;

void Pools::reserve(const plan::Plan& plan, const plan::Budget& budget) {
  const auto resize = [&](Buffer& buffer, std::int64_t plan::Budget::*memory, auto allocate) {
    if (held_.*memory >= plan.buffers.*memory &&
        held_.*memory + plan.intermediates.*memory <= budget.*memory)
      return;
    buffer.reset();
    held_.*memory = 0;
    if (plan.buffers.*memory > 0) buffer = (device().*allocate)(plan.buffers.*memory);
    held_.*memory = plan.buffers.*memory;
  };
  resize(host_, &plan::Budget::host, &Device::allocate_host);
  resize(on_device_, &plan::Budget::device, &Device::allocate);
  for (const auto& pass : plan.passes) {
    auto& [device, streams, background] = of(pass);
    int wanted = 0;
    for (const auto& channel : plan::channels_of(pass)) wanted += channel.streams;
    while (std::ssize(streams) < wanted) streams.push_back(device.make_stream(Urgency::normal));
    if (!pass.stages.empty() && !background) background = device.make_stream(Urgency::background);
  }
}

void Pools::drain() noexcept {
  for (const auto& queues : queues_) {
    for (const auto& stream : queues.streams) stream->drain();
    if (queues.background) queues.background->drain();
  }
}

void Pools::in_parallel(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
#ifdef HR_TSAN
  // TSan cannot see how a TBB that was built without it orders its tasks.
  std::vector<std::future<void>> workers(count);
  for (int i = 0; i < count; ++i) workers[i] = std::async(std::launch::async, work, i);
  for (auto& worker : workers) worker.get();
#else
  if (!threads_ || threads_->asked < count) threads_ = std::make_unique<Threads>(count);
  threads_->arena.execute([&] { tbb::parallel_for(0, count, work, tbb::simple_partitioner()); });
#endif
}

void share_out(std::int64_t count, [[maybe_unused]] std::int64_t grain,
               const std::function<void(std::int64_t, std::int64_t)>& work) {
#ifdef HR_TSAN
  work(0, count);
#else
  // While it waits, the caller must not take up a whole worker that has not started.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count, grain),
                      [&](const auto& range) { work(range.begin(), range.end() - range.begin()); });
  });
#endif
}

int allow_more_threads() {
  const int most = std::max(256, 2 * hardware_threads());
  // TBB obeys the least of all the limits that exist, so every engine shares one.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, most);
  return most;
}

int hardware_threads() { return tbb::info::default_concurrency(); }

std::string tbb_version() { return TBB_runtime_version(); }

}  // namespace headrace::exec
