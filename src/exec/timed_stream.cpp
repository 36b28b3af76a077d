#include "exec/timed_stream.hpp"

#include <utility>

namespace headrace::exec {

TimedStream::TimedStream(Stream& stream, Device& device, Trace& trace, int number)
    : stream_(stream),
      trace_(trace),
      lane_{Lane::stream, number},
      origin_(device.make_event(Timing::on)),
      ring_(64) {
  for (auto& call : ring_) {
    call.start = device.make_event(Timing::on);
    call.end = device.make_event(Timing::on);
  }
  stream_.record(*origin_);
  origin_->wait();
  origin_seconds_ = trace.now();
}

template <class Work>
void TimedStream::timed(const char* name, std::int64_t bytes, Work work) {
  const std::scoped_lock lock(mutex_);
  auto& call = ring_[next_++ % ring_.size()];
  resolve(call);
  stream_.record(*call.start);
  work();
  stream_.record(*call.end);
  call.name = name;
  call.bytes = bytes;
}

void TimedStream::resolve(Call& call) {
  if (call.name == nullptr) return;
  call.end->wait();
  trace_.add(std::exchange(call.name, nullptr), lane_,
             origin_seconds_ + call.start->seconds_since(*origin_),
             origin_seconds_ + call.end->seconds_since(*origin_), call.bytes);
}

void TimedStream::upload(std::byte* device, const std::byte* host, std::int64_t bytes) {
  timed("upload", bytes, [&] { stream_.upload(device, host, bytes); });
}

void TimedStream::download(std::byte* host, const std::byte* device, std::int64_t bytes) {
  timed("download", bytes, [&] { stream_.download(host, device, bytes); });
}

void TimedStream::launch(const Executable& kernel, const Launch& launch) {
  timed("kernel", 0, [&] { stream_.launch(kernel, launch); });
}

void TimedStream::decode(const Decoder& decoder, const Batch& batch) {
  timed("decode", 0, [&] { stream_.decode(decoder, batch); });
}

void TimedStream::encode(const Encoder& encoder, const TileChunks& batch) {
  timed("encode", 0, [&] { stream_.encode(encoder, batch); });
}

void TimedStream::record(Event& event) { stream_.record(event); }

void TimedStream::flush() {
  for (auto& call : ring_) resolve(call);
}

}  // namespace headrace::exec
