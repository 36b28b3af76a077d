#include "exec/transfer.hpp"

namespace headrace::exec {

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
