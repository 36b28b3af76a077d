#include "exec/inbox.hpp"

#include "core/errors.hpp"
#include "plan/footprint.hpp"

namespace headrace::exec {

Inbox::Inbox(const PassContext& context, std::size_t operand, Stream& stream, std::byte* tile,
             Arena& host, Arena& device)
    : context_(context),
      operand_(operand),
      decoding_(context.pass.operands[operand].decoding.value()),
      stream_(stream),
      tile_(tile),
      parcels_(device.take(decoding_.parcels * decoding_.parcel_bytes())),
      workspace_(device.take(decoding_.workspace_bytes)),
      device_verdict_(device.take(plan::verdict_bytes)),
      host_verdict_(host.take(plan::verdict_bytes)),
      judged_(context.device.make_event(Timing::off)) {}

bool Inbox::post(const Worker& worker, const Box& piece, const std::byte* place,
                 std::byte* pinned) {
  Parcel parcel(decoding_.coding, decoding_.parcel_chunks, pinned);
  if (!context_.fetch(worker, operand_, piece, parcel)) return false;
  std::unique_lock lock(mutex_);
  const auto number = posted_++;
  const auto first_block = std::exchange(blocks_, blocks_ + parcel.blocks());
  lock.unlock();
  const auto bytes = parcel.seal(first_block, (place - tile_) / width(decoding_.coding.dtype));
  stream_.upload(parcels_ + number * decoding_.parcel_bytes(), pinned, bytes);
  return true;
}

void Inbox::decode(const Box& tile) {
  if (posted_ == 0) return;
  check();
  stream_.decode(*context_.prepared.decoders[operand_],
                 {parcels_, std::exchange(posted_, 0), std::exchange(blocks_, 0), tile_,
                  device_verdict_, workspace_});
  stream_.download(host_verdict_, device_verdict_, 1);
  stream_.record(*judged_);
  unchecked_ = tile;
}

void Inbox::check() {
  const auto tile = std::exchange(unchecked_, {});
  if (!tile) return;
  judged_->wait();
  if (*host_verdict_ != std::byte{0}) report_damage(*tile);
}

/// The host's own decoders say which chunk it was, and what is wrong with it.
void Inbox::report_damage(const Box& tile) const {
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
