#include "engine/holdings.hpp"

#include <mutex>

#include "io/arrays/memory.hpp"
#include "io/chunked/flat.hpp"

namespace headrace {
namespace {

class HostArray final : public HeldArray {
 public:
  HostArray(DType dtype, const Shape& shape, std::shared_ptr<void> count)
      : memory_(exec::allocate_pages(byte_count(shape, dtype))),
        source_(std::span(memory_.get(), byte_count(shape, dtype)), dtype, shape, std::move(count)),
        sink_(memory_.get(), dtype) {}

  const Layout& layout() const override { return source_.layout(); }
  std::span<const std::byte> memory() const override { return source_.memory(); }
  std::byte* mutable_data() override { return memory_.get(); }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override {
    return source_.read(region, to, spare, route);
  }
  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    return sink_.write(space, box, from, spare);
  }

 private:
  exec::Buffer memory_;
  io::MemorySource source_;
  io::MemorySink sink_;
};

/// Kernels on its device address it. All else goes through one small buffer on the host.
class DeviceArray final : public HeldArray {
 public:
  DeviceArray(std::shared_ptr<exec::Device> device, Layout layout, std::shared_ptr<void> count)
      : device_(std::move(device)), layout_(std::move(layout)), count_(std::move(count)) {}

  const Layout& layout() const override { return layout_; }
  std::span<const std::byte> memory() const override {
    return {memory_.get(), static_cast<std::size_t>(bytes_)};
  }
  std::byte* mutable_data() override { return memory_.get(); }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route /*route*/) const override {
    const auto download = [&](std::int64_t at, std::span<std::byte> bytes) {
      in_steps(std::ssize(bytes), [&](std::int64_t done, std::int64_t size) {
        stream_->download(staging_.get(), memory_.get() + at + done, size);
        wait();
        std::copy_n(staging_.get(), size, &bytes[done]);
      });
    };
    io::read_flat(download, io::Placement::dense(layout_.shape, width(layout_.dtype)), region.parts,
                  to, spare);
    return 0;
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    const auto upload = [&](std::int64_t at, std::span<const std::byte> bytes) {
      in_steps(std::ssize(bytes), [&](std::int64_t done, std::int64_t size) {
        std::copy_n(&bytes[done], size, staging_.get());
        stream_->upload(memory_.get() + at + done, staging_.get(), size);
        wait();
      });
    };
    io::write_flat(upload, io::Placement::dense(space, width(layout_.dtype)), box, from);
    return 0;
  }

 private:
  static constexpr std::int64_t step_bytes = 256 * KiB;

  template <class Step>
  void in_steps(std::int64_t bytes, Step step) const {
    const std::scoped_lock lock(mutex_);
    if (!staging_) {
      stream_ = device_->make_stream(exec::Urgency::normal);
      staging_ = device_->allocate_host(step_bytes);
    }
    for (std::int64_t done = 0; done < bytes; done += step_bytes)
      step(done, std::min(step_bytes, bytes - done));
  }

  void wait() const {
    const auto event = device_->make_event(exec::Timing::off);
    stream_->record(*event);
    event->wait();
  }

  std::shared_ptr<exec::Device> device_;
  Layout layout_;
  std::shared_ptr<void> count_;
  std::int64_t bytes_ = byte_count(layout_.shape, layout_.dtype);
  exec::Buffer memory_ = device_->allocate(round_up(bytes_, graph::buffer_alignment));
  mutable std::mutex mutex_;
  mutable exec::Buffer staging_;
  mutable std::unique_ptr<exec::Stream> stream_;
};

}  // namespace

std::shared_ptr<void> Holdings::counted(std::atomic<std::int64_t>& count, std::int64_t bytes) {
  count += bytes;
  return {&count, [counts = counts_, bytes](std::atomic<std::int64_t>* own) { *own -= bytes; }};
}

std::shared_ptr<HeldArray> Holdings::on_host(DType dtype, const Shape& shape) {
  return std::make_shared<HostArray>(dtype, shape,
                                     counted(counts_->host, byte_count(shape, dtype)));
}

std::shared_ptr<HeldArray> Holdings::on(std::shared_ptr<exec::Device> device, int ordinal,
                                        DType dtype, const Shape& shape) {
  return std::make_shared<DeviceArray>(std::move(device),
                                       Layout{.dtype = dtype,
                                              .shape = shape,
                                              .spare_bytes = io::gather_bytes,
                                              .gpu = ordinal,
                                              .label = "what a loop carries"},
                                       counted(counts_->device, byte_count(shape, dtype)));
}

}  // namespace headrace
