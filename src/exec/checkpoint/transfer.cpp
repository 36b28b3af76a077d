#include "exec/checkpoint/transfer.hpp"

namespace headrace::exec {
namespace {

class Uploader final : public Sink {
 public:
  Uploader(Device& device, std::byte* address, DType dtype)
      : device_(device), address_(address), item_bytes_(width(dtype)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    const auto steps = pitches(space);
    auto* first = address_ + dot(box.start, steps) * item_bytes_;
    const auto arrived = device_.make_event(Timing::off);
    try {
      // The loops run over the array (`from`) and the box (`to`).
      for_each_sheet(loops_of(dense_part(box), steps), item_bytes_, [&](const Sheet& sheet) {
        stream_->upload_rows(first + sheet.from, from + sheet.to, sheet.row_bytes, sheet.rows.count,
                             sheet.rows.from);
      });
      stream_->record(*arrived);
      arrived->wait();
    } catch (...) {
      stream_->drain();
      throw;
    }
    return 0;
  }

 private:
  Device& device_;
  std::byte* address_;
  std::int64_t item_bytes_;
  std::unique_ptr<Stream> stream_ = device_.make_stream(Urgency::normal);
};

}  // namespace

std::shared_ptr<Sink> uploading_sink(Device& device, std::byte* address, DType dtype) {
  return std::make_shared<Uploader>(device, address, dtype);
}

void save_or_load(Device& device, io::Record& record, std::byte* address, std::int64_t bytes) {
  if (!device.model().has_own_memory)
    return record.bytes({address, static_cast<std::size_t>(bytes)});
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
