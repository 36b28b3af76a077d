#include "exec/transfer.hpp"

namespace headrace::exec {
namespace {

class Uploader final : public Sink {
 public:
  Uploader(Device& device, std::byte* address, DType dtype)
      : device_(device), address_(address), item_bytes_(width(dtype)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    const auto steps = pitches(space);
    const auto arrived = device_.make_event(Timing::off);
    try {
      upload(address_ + dot(box.start, steps) * item_bytes_, from,
             loops_of(dense_part(box), steps));
      stream_->record(*arrived);
      arrived->wait();
    } catch (...) {
      stream_->drain();
      throw;
    }
    return 0;
  }

 private:
  /// The loops run over the array (`from`) and the box (`to`). One call takes the innermost two.
  void upload(std::byte* device, const std::byte* host, std::span<const Stride> loops) const {
    const bool adjacent = loops.back().from == 1;
    const auto outer = loops.first(loops.size() - (adjacent ? 1 : 0));
    const Stride rows = outer.empty() ? Stride{} : outer[0];
    if (outer.size() <= 1)
      return stream_->upload_rows(device, host, (adjacent ? loops.back().count : 1) * item_bytes_,
                                  rows.count, rows.from * item_bytes_);
    for (std::int64_t i = 0; i < rows.count; ++i)
      upload(device + i * rows.from * item_bytes_, host + i * rows.to * item_bytes_,
             loops.subspan(1));
  }

  Device& device_;
  std::byte* address_;
  std::int64_t item_bytes_;
  std::unique_ptr<Stream> stream_ = device_.make_stream(Urgency::normal);
};

}  // namespace

std::shared_ptr<Sink> uploading_sink(Device& device, std::byte* address, DType dtype) {
  return std::make_shared<Uploader>(device, address, dtype);
}

void save_or_load(Device& device, storage::Record& record, std::byte* address, std::int64_t bytes) {
  if (!device.staged()) return record.bytes({address, static_cast<std::size_t>(bytes)});
  constexpr auto most = 256 * KiB;
  const auto staging = device.allocate_host(most);
  const auto stream = device.make_stream(Urgency::normal);
  const auto copied = device.make_event(Timing::off);
  try {
    for (std::int64_t done = 0; done < bytes; done += most) {
      const std::span part(staging.get(), std::min(most, bytes - done));
      if (record.loads()) record.bytes(part);
      record.loads() ? stream->upload(address + done, part.data(), std::ssize(part))
                     : stream->download(part.data(), address + done, std::ssize(part));
      stream->record(*copied);
      copied->wait();
      if (!record.loads()) record.bytes(part);
    }
  } catch (...) {
    stream->drain();
    throw;
  }
}

}  // namespace headrace::exec
