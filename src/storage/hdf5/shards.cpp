#include "storage/hdf5/shards.hpp"

#include "storage/hdf5/create.hpp"
#include "storage/new_file.hpp"
#include "storage/shard_folders.hpp"

namespace headrace::storage::hdf5 {
namespace {

OutputDataset part_of(const OutputDataset& whole, const Box& box) {
  OutputDataset part{shard_dataset, whole.dtype, box.extent, whole.chunks, whole.pipeline};
  part.attributes.emplace("headrace_start",
                          Attribute(box.start, {std::ssize(box.start)}, DType::int64));
  // Only a dataset that may grow can be smaller than its chunk, as the last shard may be.
  for (std::size_t axis = 0; axis < part.chunks.size(); ++axis)
    part.unlimited[axis] = part.chunks[axis] > part.shape[axis];
  return part;
}

}  // namespace

Shards::Shards(const PendingFile& master, const OutputDataset& dataset)
    : master_(master), folder_(master.claim().path().parent_path() / dataset.shard_folder) {
  note_folders(master.claim().path(), master.claim().temporary(), FolderRole::made,
               {dataset.shard_folder});
  create_folder(folder_, master.old(), printable(folder_.string()));
  for (const auto& box : dataset.shards) {
    const auto path = folder_ / shard_name(shards_.size());
    const auto name = printable(path.string());
    auto& shard = shards_.emplace_back(
        Shard{box, name + ": cannot be written", create_file(path, master.old(), name)});
    shard.file_id = open_for_writing(path, false, shard.label);
    shard.dataset_id = create_dataset(shard.file_id, part_of(dataset, box), shard.label);
  }
}

std::vector<Target> Shards::targets() const {
  std::vector<Target> targets;
  targets.reserve(shards_.size());
  for (const auto& shard : shards_) targets.push_back({&shard.file, shard.dataset_id, shard.box});
  return targets;
}

void Shards::finish() {
  for (auto& shard : shards_) {
    {
      const Lock lock;
      check<ResourceError>(H5Dclose(shard.dataset_id.release()), shard.label);
      check<ResourceError>(H5Fclose(shard.file_id.release()), shard.label);
    }
    if (master_.synced()) shard.file.sync();
    shard.file.close();
  }
  if (!master_.synced()) return;
  sync_folder(folder_, printable(folder_.string()));
  sync_folder(folder_of(folder_), printable(folder_.string()));
}

}  // namespace headrace::storage::hdf5
