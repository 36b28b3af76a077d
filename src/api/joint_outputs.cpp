#include "api/joint_outputs.hpp"

#include "api/output_plan.hpp"
#include "plan/division.hpp"
#include "storage/memory.hpp"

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

 private:
  std::unique_ptr<Sink> inner_;
  Shape shape_;
  Box stretch_;
};

}  // namespace

Joint joint_of(const storage::hdf5::OutputDataset& dataset) {
  return dataset.bytes() <= most_united_bytes ? Joint::anyhow
         : can_have_shards(dataset)           ? Joint::in_boxes
                                              : Joint::first_rank;
}

void JointOutputs::add(storage::hdf5::OutputDataset& dataset, std::vector<Box> boxes,
                       const std::filesystem::path& file, const storage::File* old, bool sync) {
  entries_.push_back({dataset, file, old, sync || old != nullptr});
  if (boxes.empty()) return;
  set_shards(dataset, std::move(boxes), file);
  dataset.shard_folder = gather(team_, dataset.shard_folder)[0];
  dataset.by_ranks = true;
}

std::vector<Sink*> JointOutputs::open(const std::vector<Sink*>& of_files) {
  meet(team_);  // The folders are there.
  const std::size_t rank = team_.rank();
  std::vector<Sink*> sinks;
  for (auto& entry : entries_) {
    const auto& dataset = entry.dataset;
    if (rank == 0) entry.of_file = of_files.at(sinks.size());
    if (joint_of(dataset) == Joint::anyhow) {
      entry.memory.resize(dataset.bytes());
      entry.sink = std::make_unique<storage::MemorySink>(entry.memory.data(), dataset.dtype);
    } else if (rank < dataset.shards.size()) {
      entry.shard =
          std::make_unique<storage::hdf5::Shard>(entry.file, dataset, rank, entry.old, nullptr);
      entry.sink = std::make_unique<StretchSink>(entry.shard->own_sink(), dataset.shape,
                                                 dataset.shards[rank]);
    }
    sinks.push_back(entry.sink ? entry.sink.get() : entry.of_file);
  }
  meet(team_);  // Whatever fails from here on, no file is made behind the first rank's back.
  return sinks;
}

void JointOutputs::finish() {
  for (auto& entry : entries_) {
    entry.sink.reset();
    if (entry.shard) entry.shard->finish(entry.synced);
    if (entry.of_file == nullptr || entry.memory.empty()) continue;
    const auto& shape = entry.dataset.shape;
    std::vector<std::byte> spare(entry.dataset.layout(entry.file).spare_bytes);
    entry.of_file->write(shape, Box::whole(shape), entry.memory.data(), spare);
  }
  meet(team_);
}

}  // namespace headrace
