// All that the scheduler knows of a device: memory, copies, events, kernels and decoders.
#pragma once

#include <headrace/error.hpp>
#include <span>
#include <string>

#include "exec/memory.hpp"
#include "graph/launch.hpp"
#include "plan/plan.hpp"

namespace headrace::exec {

using graph::Argument;
using graph::Depth;
using graph::Launch;

/// A kernel that is ready to be launched, by any number of threads at once.
class Executable {
 public:
  virtual ~Executable() = default;
  /// How it would run on a tile of this shape, for `--explain`.
  virtual std::string describe(const Shape& tile) const = 0;
  /// Throws if a launch that has ended failed a check, unless that launch has thrown itself.
  virtual void verify() const {}
};

/// The same for a `plan::Decoding`.
class Decoder {
 public:
  virtual ~Decoder() = default;
};

/// The same for a `plan::Encoding`.
class Encoder {
 public:
  virtual ~Encoder() = default;
};

/// A tile that is to be encoded. All addresses are on the device.
struct TileChunks {
  const std::byte* tile = nullptr;
  Shape extent{};
  std::byte* stored = nullptr;  ///< Gets its chunks one after another, in C order.
  std::byte* sizes = nullptr;   ///< Gets 32 bits for each, which are 0 if that has failed.
  std::byte* workspace = nullptr;
};

/// The packets of one tile. All addresses are on the device.
struct Batch {
  const std::byte* packets = nullptr;
  std::int64_t count = 0;
  std::int64_t blocks = 0;  ///< In all of them.
  std::byte* tile = nullptr;
  std::byte* verdict = nullptr;  ///< Becomes 0 if every block was sound, and 1 if not.
  std::byte* workspace = nullptr;
};

/// A point in a stream.
class Event {
 public:
  virtual ~Event() = default;
  /// Blocks until the stream has reached the point where this was last recorded.
  virtual void wait() = 0;
  /// Both must be timed, and reached.
  virtual double seconds_since(const Event& earlier) const = 0;
};

enum class Visit : std::uint8_t { read, write };

/// Does its work in order, perhaps later. Several threads may add to it at once. Host memory in a
/// copy comes from `Device::allocate_host`.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void upload(std::byte* device, const std::byte* host, std::int64_t bytes) = 0;
  /// `rows` stretches that are adjacent on the host, and lie `pitch` apart on the device.
  virtual void upload_rows(std::byte* device, const std::byte* host, std::int64_t bytes,
                           std::int64_t rows, std::int64_t pitch) {
    for (std::int64_t row = 0; row < rows; ++row)
      upload(device + row * pitch, host + row * bytes, bytes);
  }
  virtual void download(std::byte* host, const std::byte* device, std::int64_t bytes) = 0;
  /// Where the model `shares_host_memory`, in the place of a copy: waits for the stream, and has
  /// the caller read a stretch of the device's memory where it lies, or write all of it.
  virtual void visit(std::byte* /*device*/, std::int64_t /*bytes*/, Visit /*purpose*/,
                     const std::function<void(std::byte*)>& /*visitor*/) {
    throw Error("internal error: this device does not share the host's memory");
  }
  /// Within the device: `rows` stretches that lie `pitch` apart on both sides, and do not overlap.
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
                    std::int64_t pitch) = 0;
  virtual void launch(const Executable& kernel, const Launch& launch) = 0;
  virtual void decode(const Decoder& /*decoder*/, const Batch& /*batch*/) {
    throw Error("internal error: this device has no decoder");
  }
  virtual void encode(const Encoder& /*encoder*/, const TileChunks& /*batch*/) {
    throw Error("internal error: this device has no encoder");
  }
  virtual void record(Event& event) = 0;
  /// Returns when nothing on this stream can touch memory any more, even after a failure.
  virtual void drain() noexcept = 0;
};

enum class Timing : std::uint8_t { off, on };
/// Kernels of a stream in the background give way to those of the others.
enum class Urgency : std::uint8_t { normal, background };

class Device {
 public:
  virtual ~Device() = default;

  /// Its functions may refer to this device.
  virtual plan::DeviceModel model() const = 0;
  /// Of its own memory.
  virtual std::int64_t free_bytes() const = 0;

  virtual Buffer allocate(std::int64_t bytes) = 0;
  virtual Buffer allocate_host(std::int64_t bytes) = 0;
  virtual std::unique_ptr<Stream> make_stream(Urgency urgency) = 0;
  virtual std::unique_ptr<Event> make_event(Timing timing) = 0;

  /// Several threads may call these three at once.
  virtual std::unique_ptr<Executable> prepare(const plan::Computation& computation) = 0;
  virtual std::unique_ptr<Decoder> prepare_decoder(const plan::Decoding& /*decoding*/) {
    return nullptr;
  }
  virtual std::unique_ptr<Encoder> prepare_encoder(const plan::Encoding& /*encoding*/) {
    return nullptr;
  }
};

}  // namespace headrace::exec
