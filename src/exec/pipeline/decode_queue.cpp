#include "exec/pipeline/decode_queue.hpp"

#include "core/errors.hpp"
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
      host_verdict_(host.take(plan::verdict_bytes)),
      judged_(context.device.make_event(Timing::off)) {}

bool DecodeQueue::post(const Worker& worker, const Box& piece, const std::byte* place,
                       std::byte* pinned) {
  Packet packet(decoding_.coding, decoding_.packet_chunks, pinned);
  if (!context_.fetch(worker, operand_, piece, packet)) return false;
  std::unique_lock lock(mutex_);
  const auto number = posted_++;
  const auto first_block = std::exchange(blocks_, blocks_ + packet.blocks());
  lock.unlock();
  const auto bytes = packet.seal(first_block, (place - tile_) / width(decoding_.coding.dtype));
  stream_.upload(packets_ + number * decoding_.packet_bytes(), pinned, bytes);
  return true;
}

void DecodeQueue::decode(const Box& tile) {
  if (posted_ == 0) return;
  check();
  stream_.decode(*context_.prepared.decoders[operand_],
                 {packets_, std::exchange(posted_, 0), std::exchange(blocks_, 0), tile_,
                  device_verdict_, workspace_});
  stream_.download(host_verdict_, device_verdict_, 1);
  stream_.record(*judged_);
  unchecked_ = tile;
}

void DecodeQueue::check() {
  const auto tile = std::exchange(unchecked_, {});
  if (!tile) return;
  judged_->wait();
  if (*host_verdict_ != std::byte{0}) report_damage(*tile);
}

/// The host's own decoders say which chunk it was, and what is wrong with it.
void DecodeQueue::report_damage(const Box& tile) const {
  const auto& pass = context_.pass;
  const auto& operand = pass.operands[operand_];
  std::vector<std::byte> spare(pass.spare_bytes);
  std::vector<std::byte> values(plan::staging_bytes(pass));
  for (const auto& piece : context_.pieces.cells_in(restrict_to(tile, operand.varying)))
    context_.read({{}, spare}, operand_, piece, values.data());
  fail<InputError>("{}: the GPU cannot decode a chunk that the CPU can; use --device cpu",
                   context_.stores.source(operand.stores[0]).layout().label);
}

}  // namespace headrace::exec
