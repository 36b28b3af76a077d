// A stream is a queue that keeps its order.
#pragma once

#include <atomic>
#include <mutex>

#include "backends/opencl/runtime/memory.hpp"
#include "exec/device.hpp"

namespace headrace::opencl {

using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

class Event final : public exec::Event {
 public:
  explicit Event(exec::Timing given) : timing(given) {}

  void wait() override;
  double seconds_since(const exec::Event& earlier) const override;

  exec::Timing timing;
  SharedEvent recorded;
};

class Stream final : public exec::Stream {
 public:
  Stream(const Context& context, const Memory& memory) : context_(context), memory_(memory) {}

  /// For a kernel's `launch`, while that runs.
  static cl_command_queue queue_of(exec::Stream& stream) {
    return static_cast<Stream&>(stream).queue_;
  }

  void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override;
  void upload_rows(std::byte* device, const std::byte* host, std::int64_t bytes, std::int64_t rows,
                   std::int64_t pitch) override;
  void download(std::byte* host, const std::byte* device, std::int64_t bytes) override;
  void visit(std::byte* device, std::int64_t bytes, exec::Visit purpose,
             const std::function<void(std::byte*)>& visitor) override;
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
            std::int64_t pitch) override;
  void launch(const exec::Executable& kernel, const graph::Launch& launch) override;
  void record(exec::Event& event) override;
  void drain() noexcept override { api().clFinish(queue_); }

 private:
  /// Calls a function that ends with the events to wait for, and its own.
  template <class Function, class... Args>
  SharedEvent enqueue(std::string_view action, Function function, Args... args);

  /// A queue that can time its commands is slower, so one takes over only when that is asked for.
  void start_timing();

  const Context& context_;
  const Memory& memory_;
  Owned<cl_command_queue> untimed_ = context_.make_queue();
  Owned<cl_command_queue> timed_;
  std::atomic<cl_command_queue> queue_ = untimed_.get();
  std::mutex mutex_;
  /// That of the last command, if it has one. A marker after each copy would slow the bus.
  SharedEvent last_;
};

}  // namespace headrace::opencl
