#pragma once

#include "exec/device.hpp"
#include "exec/trace.hpp"

namespace headrace::exec {

/// Passes calls on to a stream, and times each with a pair of the device's events.
class TimedStream final : public Stream {
 public:
  TimedStream(Stream& stream, Device& device, Trace& trace, int number);

  void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override;
  void download(std::byte* host, const std::byte* device, std::int64_t bytes) override;
  void visit(std::byte* device, std::int64_t bytes, Visit purpose,
             const std::function<void(std::byte*)>& visitor) override {
    stream_.visit(device, bytes, purpose, visitor);
  }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
            std::int64_t pitch) override {
    stream_.copy(to, from, bytes, rows, pitch);
  }
  void launch(const Executable& kernel, const Launch& launch) override;
  void decode(const Decoder& decoder, const Batch& batch) override;
  void encode(const Encoder& encoder, const TileChunks& batch) override;
  void record(Event& event) override;
  void drain() noexcept override { stream_.drain(); }

  /// Waits for all calls so far, and adds them to the trace.
  void flush();

 private:
  struct Call {
    const char* name = nullptr;
    std::int64_t bytes = 0;
    std::unique_ptr<Event> start;
    std::unique_ptr<Event> end;
  };

  template <class Work>
  void timed(const char* name, std::int64_t bytes, Work work);
  void resolve(Call& call);

  Stream& stream_;
  Trace& trace_;
  Lane lane_;
  std::unique_ptr<Event> origin_;
  double origin_seconds_ = 0;
  std::mutex mutex_;
  std::vector<Call> ring_;
  std::size_t next_ = 0;
};

}  // namespace headrace::exec
