#include "exec/pipeline/decode_queue.hpp"

#include "plan/tile/memory.hpp"

namespace headrace::exec {

DecodeQueue::DecodeQueue(const PassContext& context, std::size_t operand, Stream& stream,
                         std::byte* tile, Arena& host, Arena& device)
    : context_(context),
      operand_(operand),
      decoding_(context.pass.operands[operand].decoding.value()),
      stream_(stream),
      tile_(tile),
      packets_(device.take(decoding_.packets * decoding_.packet_bytes())),
      workspace_(device.take(decoding_.workspace_bytes)),
      device_verdict_(device.take(plan::verdict_bytes)),
      host_verdict_(host.take(plan::verdict_bytes)) {}

bool DecodeQueue::post(const Worker& worker, const Box& piece, const std::byte* place,
                       std::byte* pinned) {
  Packet packet(decoding_.coding, decoding_.packet_chunks, pinned);
  if (!context_.fetch(worker, operand_, piece, packet)) return false;
  std::unique_lock lock(mutex_);
  if (posted_ == decoding_.packets) return false;
  const auto number = posted_++;
  const auto first_block = std::exchange(blocks_, blocks_ + packet.blocks());
  lock.unlock();
  const auto bytes = packet.seal(first_block, (place - tile_) / width(decoding_.coding.dtype));
  stream_.upload(packets_ + number * decoding_.packet_bytes(), pinned, bytes);
  return true;
}

bool DecodeQueue::decode() {
  *host_verdict_ = {};
  if (posted_ == 0) return false;
  stream_.decode(*context_.prepared.decoders[operand_],
                 {packets_, std::exchange(posted_, 0), std::exchange(blocks_, 0), tile_,
                  device_verdict_, workspace_});
  stream_.download(host_verdict_, device_verdict_, 1);
  return true;
}

}  // namespace headrace::exec
