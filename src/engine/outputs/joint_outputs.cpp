#include "engine/outputs/joint_outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/arrays/memory.hpp"
#include "io/commit/shard_folders.hpp"
#include "plan/tile/division.hpp"

namespace headrace {
namespace {

/// No budget counts these.
constexpr std::int64_t most_united_bytes = MiB;

/// Takes what lies in one stretch of one axis, for a sink that holds only that.
class StretchSink final : public Sink {
 public:
  StretchSink(std::unique_ptr<Sink> inner, Shape shape, Box stretch)
      : inner_(std::move(inner)), shape_(std::move(shape)), stretch_(std::move(stretch)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    const std::size_t cut = std::ranges::mismatch(shape_, stretch_.extent).in1 - shape_.begin();
    const auto axis = plan::same_axis(shape_, cut, space);
    auto inner_space = space;
    auto inner_box = box;
    inner_space[axis] = stretch_.extent[cut];
    inner_box.start[axis] -= stretch_.start[cut];
    return inner_->write(inner_space, inner_box, from, spare);
  }

  void write_encoded(const Shape& origin, std::span<const std::byte> chunk) override {
    auto inner_origin = origin;
    std::ranges::transform(origin, stretch_.start, inner_origin.begin(), std::minus<>());
    inner_->write_encoded(inner_origin, chunk);
  }

 private:
  std::unique_ptr<Sink> inner_;
  Shape shape_;
  Box stretch_;
};

}  // namespace

Joint joint_of(const io::OutputArray& dataset) {
  return dataset.bytes() <= most_united_bytes ? Joint::anyhow : Joint::in_boxes;
}

void JointOutputs::add(io::Transaction& transaction, const io::Transaction::Result& result,
                       std::vector<Box> boxes, const std::filesystem::path& file, bool sync) {
  auto& dataset = *result.array;
  entries_.push_back({transaction, dataset, file, sync || transaction.replaces()});
  if (boxes.empty()) return;
  dataset.by_ranks = true;
  if (!result.wants_shards) return;
  set_shards(dataset, std::move(boxes), file);
  dataset.shard_folder = gather(communicator_, dataset.shard_folder)[0];
}

std::vector<Sink*> JointOutputs::open(const std::vector<Sink*>& made,
                                      io::Checkpoints* checkpoints) {
  meet(communicator_);  // The folders are there.
  const std::size_t rank = communicator_.rank();
  std::vector<Sink*> sinks;
  for (auto& entry : entries_) {
    const auto& dataset = entry.dataset;
    if (rank == 0) entry.made = made.at(sinks.size());
    if (joint_of(dataset) == Joint::anyhow) {
      entry.memory.resize(dataset.bytes());
      entry.sink = std::make_unique<io::MemorySink>(entry.memory.data(), dataset.dtype);
    } else if (rank < dataset.shards.size()) {
      entry.shard = entry.transaction.create_shard(dataset, rank);
      entry.sink = std::make_unique<StretchSink>(entry.shard->own_sink(), dataset.shape,
                                                 dataset.shards[rank]);
    } else if (dataset.by_ranks && dataset.shards.empty()) {
      open_share(entry);
    }
    const bool is_large = joint_of(dataset) == Joint::in_boxes;
    if (checkpoints != nullptr && is_large && (entry.target() != nullptr || entry.share)) {
      entry.spool = std::make_unique<io::Spool>(
          dataset, checkpoints->file(
                       fmt::format("part {}", sinks.size()),
                       io::folder_of_rank(io::resume_folder_of(entry.file), communicator_.rank())));
    } else if (entry.shares_chunks()) {
      entry.spool = std::make_unique<io::Spool>(dataset, io::folder_of(entry.file));
    }
    if (entry.spool) entry.spooling = entry.spool->sink();
    sinks.push_back(entry.spool ? entry.spooling.get() : entry.target());
  }
  meet(
      communicator_);  // Whatever fails from here on, no file is made behind the first rank's back.
  return sinks;
}

void JointOutputs::open_share(Entry& entry) {
  const auto name = gather(
      communicator_, communicator_.rank() == 0
                         ? entry.transaction.pending().file_lock().temporary().filename().string()
                         : "")[0];
  const auto temporary = io::folder_of(entry.file) / name;
  entry.shard = entry.transaction.create_part(entry.dataset, temporary, communicator_.rank());
  if (entry.shard) {
    entry.sink = entry.shard->own_sink();
    return;
  }
  entry.share = std::make_unique<io::Share>(temporary);
  if (!entry.shares_chunks())
    entry.sink = entry.share->sink(entry.dataset, places(entry, {0, entry.dataset.bytes()})[0]);
}

void JointOutputs::write_chunks(const Entry& entry) {
  Shape wanted;
  for (const auto& place : entry.spool->log().places())
    wanted.insert(wanted.end(), {place.first, place.bytes});
  entry.share->write_chunks(entry.spool->log(), places(entry, wanted));
}

Shape JointOutputs::places(const Entry& entry, const Shape& wanted) {
  const auto all = gather(communicator_, wanted);
  Shape joined;
  std::ptrdiff_t first = 0;
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    if (rank == communicator_.rank()) first = std::ssize(joined) / 2;
    joined.insert(joined.end(), all[rank].begin(), all[rank].end());
  }
  const auto offsets = gather(communicator_, communicator_.rank() == 0
                                                 ? entry.transaction.places(entry.dataset, joined)
                                                 : Shape())[0];
  return {offsets.begin() + first, offsets.begin() + first + std::ssize(wanted) / 2};
}

void JointOutputs::finish() {
  for (auto& entry : entries_) {
    if (entry.shares_chunks()) {
      write_chunks(entry);
    } else if (entry.spool) {
      entry.spool->replay(*entry.target());
    }
    entry.spooling.reset();
    entry.spool.reset();
    entry.sink.reset();
    if (entry.shard) entry.shard->finish(entry.synced);
    if (entry.share) entry.share->finish(entry.synced);
  }
  meet(communicator_);
  for (auto& entry : entries_) {
    if (entry.made == nullptr || entry.memory.empty()) continue;
    const auto& shape = entry.dataset.shape;
    std::vector<std::byte> spare(entry.dataset.layout(entry.file).spare_bytes);
    entry.made->write(shape, Box::whole(shape), entry.memory.data(), spare);
  }
}

}  // namespace headrace
