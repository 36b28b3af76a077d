#include "backends/opencl/runtime/stream.hpp"

#include <algorithm>
#include <array>

#include "backends/gpu/compiler.hpp"

namespace headrace::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;

// A driver may want a whole pitch of the buffer for each row of a rectangle, so the last row of one
// always goes by itself.
Triple in_rows(std::int64_t columns, std::int64_t rows, std::size_t slices) {
  return {static_cast<std::size_t>(columns), static_cast<std::size_t>(rows), slices};
}

Triple origin_of(const Location& location, std::int64_t pitch) {
  return in_rows(location.offset % pitch, location.offset / pitch, 0);
}

void wait_for(cl_event event) {
  auto status = api().clWaitForEvents(1, &event);
  if (cl_int own = 0; status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof own, &own, nullptr);
    if (own < 0) status = own;
  }
  check(status, "finish its work");
}

}  // namespace

void Event::wait() {
  if (recorded) wait_for(recorded.get());
}

double Event::seconds_since(const exec::Event& earlier) const {
  const auto end_ns = [](const SharedEvent& event) {
    return static_cast<std::int64_t>(
        queried<cl_ulong>(api().clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_END));
  };
  return static_cast<double>(end_ns(recorded) -
                             end_ns(static_cast<const Event&>(earlier).recorded)) /
         1e9;
}

template <class Function, class... Args>
SharedEvent Stream::enqueue(std::string_view action, Function function, Args... args) {
  const std::scoped_lock lock(mutex_);
  const auto enqueueing = memory_.enqueueing();
  cl_event event = nullptr;
  check(function(queue_.load(), args..., 0, nullptr, &event), action);
  return last_ = Owned<cl_event>(event);
}

void Stream::upload(std::byte* device, const std::byte* host, std::int64_t bytes) {
  if (bytes == 0) return;
  const auto to = memory_.locate(device);
  enqueue("upload", api().clEnqueueWriteBuffer, to.buffer, CL_FALSE, to.offset, bytes, host);
}

void Stream::upload_rows(std::byte* device, const std::byte* host, std::int64_t bytes,
                         std::int64_t rows, std::int64_t pitch) {
  if (rows <= 1 || pitch <= bytes) {
    return pitch == bytes ? upload(device, host, rows * bytes)
                          : exec::Stream::upload_rows(device, host, bytes, rows, pitch);
  }
  const auto to = memory_.locate(device);
  enqueue("upload", api().clEnqueueWriteBufferRect, to.buffer, CL_FALSE,
          origin_of(to, pitch).data(), Triple{}.data(), in_rows(bytes, rows - 1, 1).data(), pitch,
          0, bytes, 0, host);
  upload(device + (rows - 1) * pitch, host + (rows - 1) * bytes, bytes);
}

void Stream::download(std::byte* host, const std::byte* device, std::int64_t bytes) {
  if (bytes == 0) return;
  const auto from = memory_.locate(device);
  enqueue("download", api().clEnqueueReadBuffer, from.buffer, CL_FALSE, from.offset, bytes, host);
}

void Stream::visit(std::byte* device, std::int64_t bytes, exec::Visit purpose,
                   const std::function<void(std::byte*)>& visitor) {
  const auto at = memory_.locate(device);
  const auto how = purpose == exec::Visit::read ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION;
  void* mapped = nullptr;
  const auto map = [&](cl_command_queue queue, cl_uint count, const cl_event* before,
                       cl_event* event) {
    cl_int status = CL_SUCCESS;
    mapped = api().clEnqueueMapBuffer(queue, at.buffer, CL_FALSE, how, at.offset, bytes, count,
                                      before, event, &status);
    return status;
  };
  const auto ready = enqueue("map its memory", map);
  try {
    check(api().clFlush(queue_), "start its work");
    wait_for(ready.get());
    visitor(static_cast<std::byte*>(mapped));
  } catch (...) {
    api().clEnqueueUnmapMemObject(queue_, at.buffer, mapped, 0, nullptr, nullptr);
    throw;
  }
  enqueue("unmap its memory", api().clEnqueueUnmapMemObject, at.buffer, mapped);
}

void Stream::copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
                  std::int64_t pitch) {
  const auto [source, target] = std::pair(memory_.locate(from), memory_.locate(to));
  if (bytes == 0 || rows == 0) return;
  const auto last = (rows - 1) * pitch;
  enqueue("copy", api().clEnqueueCopyBuffer, source.buffer, target.buffer, source.offset + last,
          target.offset + last, bytes);
  if (rows == 1) return;
  // A driver may take rectangles to overlap if one of them goes past the end of a row.
  for (std::int64_t done = 0; done < bytes;) {
    const auto first = origin_of({source.buffer, source.offset + done}, pitch);
    const auto second = origin_of({target.buffer, target.offset + done}, pitch);
    const auto columns =
        std::min(bytes - done, pitch - static_cast<std::int64_t>(std::max(first[0], second[0])));
    enqueue("copy", api().clEnqueueCopyBufferRect, source.buffer, target.buffer, first.data(),
            second.data(), in_rows(columns, rows - 1, 1).data(), pitch, 0, pitch, 0);
    done += columns;
  }
}

void Stream::launch(const exec::Executable& kernel, const graph::Launch& launch) {
  // On a CPU, kernels take turns, as one has all the cores. PoCL keeps a kernel's code once for
  // each range of grid sizes, and aborts when two of those end in another order than they began.
  static std::mutex cores;
  const bool takes_turns = !context_.properties.is_gpu;
  const auto turn = takes_turns ? std::unique_lock(cores) : std::unique_lock<std::mutex>();
  const std::scoped_lock lock(mutex_);
  const auto enqueueing = memory_.enqueueing();
  last_.reset();
  static_cast<const gpu::Executable&>(kernel).launch(*this, launch);
  check(takes_turns ? api().clFinish(queue_) : api().clFlush(queue_), "run a kernel");
}

void Stream::start_timing() {
  if (timed_) return;
  check(api().clFinish(queue_), "finish its work");
  timed_ = context_.make_queue(CL_QUEUE_PROFILING_ENABLE);
  queue_ = timed_.get();
}

void Stream::record(exec::Event& event) {
  auto& own = static_cast<Event&>(event);
  std::unique_lock lock(mutex_);
  if (own.timing == exec::Timing::on) start_timing();
  own.recorded = own.timing == exec::Timing::off ? last_ : nullptr;
  lock.unlock();
  if (!own.recorded) own.recorded = enqueue("record an event", api().clEnqueueMarkerWithWaitList);
  check(api().clFlush(queue_), "start its work");
}

}  // namespace headrace::opencl
