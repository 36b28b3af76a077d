// Where the packets of one operand's tile gather on the device, until all are there to be decoded.
//
// A device only says whether it could decode them all. If not, the host decodes that tile, and so
// either names the damage or gives the values, just as it would have without a device.
#pragma once

#include "exec/pipeline/context.hpp"

namespace headrace::exec {

class DecodeQueue {
 public:
  /// `tile` is the operand's buffer on the device.
  DecodeQueue(const PassContext& context, std::size_t operand, Stream& stream, std::byte* tile,
              Arena& host, Arena& device);

  /// Reads a piece into `pinned` as it is stored, and queues its upload. False if it is one that
  /// the host must decode. Any number of workers may call it at once.
  bool post(const Worker& worker, const Box& piece, const std::byte* place, std::byte* pinned);
  /// Queues the decoding of all that was posted. False if that is nothing.
  bool decode();
  /// Once the stream has done that.
  bool has_failed() const { return *host_verdict_ != std::byte{0}; }

 private:
  const PassContext& context_;
  std::size_t operand_;
  const plan::Decoding& decoding_;
  Stream& stream_;
  std::byte* tile_;
  std::byte* packets_;
  std::byte* workspace_;
  std::byte* device_verdict_;
  std::byte* host_verdict_;

  std::mutex mutex_;
  std::int64_t posted_ = 0;
  std::int64_t blocks_ = 0;
};

}  // namespace headrace::exec
