// What the kernels that all GPUs share need of a back end: to compile a source, and to launch it.
#pragma once

#include "codegen/source.hpp"
#include "exec/device.hpp"

namespace headrace::gpu {

/// A kernel that runs on a stream of its back end.
class Executable : public exec::Executable {
 public:
  virtual void launch(exec::Stream& stream, const graph::Launch& launch) const = 0;
};

/// So many bytes from a place in the device's memory. Without a place, the kernel gets the number.
struct Address {
  const std::byte* place = nullptr;
  std::int64_t offset = 0;
};

/// One launch of an entry. The first two members make up its source's `Arguments`.
struct Call {
  std::vector<Address> addresses{};
  std::vector<std::int64_t> words{};
  std::int64_t threads = 1;  ///< In a block.
  std::int64_t blocks = 1;
  std::int64_t splits = 1;
  std::int64_t shared_bytes = 0;
};

/// The launch of an entry that fills the device.
struct Occupancy {
  std::int64_t threads = 1;  ///< In a block: a power of two.
  std::int64_t blocks = 1;   ///< That can be resident at once.
  std::int64_t lanes = 1;    ///< How many of a block's threads run in step: a power of two.
};

/// An entry of a compiled source. Several threads may launch it at once.
class Entry {
 public:
  virtual ~Entry() = default;
  /// With as many threads as are `wanted`, if the device allows that. 0 leaves it to the device.
  virtual Occupancy occupancy(int wanted, std::int64_t shared_bytes_per_thread) const = 0;
  virtual void launch(exec::Stream& stream, const Call& call) const = 0;
};

/// A word that starts at 0, which kernels write and the host reads.
class Alarm {
 public:
  virtual ~Alarm() = default;
  /// Calls `launches`, which adds the kernels that may write at that address to the stream.
  virtual void watch(exec::Stream& stream, const std::function<void(Address)>& launches) = 0;
  /// It has been written by the time that the stream has passed those kernels.
  virtual std::uint32_t value() const = 0;
};

/// Several threads may call it at once. It outlasts what it makes.
class Compiler {
 public:
  virtual ~Compiler() = default;
  virtual codegen::Variant variant() const = 0;
  /// What the user has asked for, or 0.
  virtual int block_threads() const = 0;
  /// Each source is compiled once.
  virtual std::unique_ptr<Entry> entry(const codegen::Source& source, const std::string& name) = 0;
  virtual std::unique_ptr<Alarm> make_alarm() = 0;
};

}  // namespace headrace::gpu
