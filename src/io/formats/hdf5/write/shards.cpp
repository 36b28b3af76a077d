#include "io/formats/hdf5/write/shards.hpp"

#include "io/commit/new_file.hpp"
#include "io/commit/shard_folders.hpp"
#include "io/formats/hdf5/write/create.hpp"

namespace headrace::io::hdf5 {
namespace {

OutputDataset part_of(const OutputArray& whole, const Box& box) {
  OutputDataset part{{shard_dataset, whole.dtype, box.extent, whole.chunks, whole.pipeline}};
  part.mapped = whole.mapped && part.bytes() >= large_array_bytes;
  part.attributes.emplace("headrace_start",
                          Attribute(box.start, {std::ssize(box.start)}, DType::int64));
  // Only a dataset that may grow can be smaller than its chunk, as the last shard may be.
  for (std::size_t axis = 0; axis < part.chunks.size(); ++axis)
    part.unlimited[axis] = part.chunks[axis] > part.shape[axis];
  return part;
}

}  // namespace

void create_shard_folder(const PendingFile& master, const OutputDataset& dataset) {
  const auto& file_lock = master.file_lock();
  const auto folder = file_lock.path().parent_path() / dataset.shard_folder;
  note_folders(file_lock.path(), file_lock.temporary(), FolderRole::made, {dataset.shard_folder});
  create_folder(folder, master.old(), printable(folder.string()));
}

Shard::Shard(const std::filesystem::path& master, const OutputArray& dataset, std::size_t number,
             const File* like, ResumableFile* kept, std::int64_t spare_bytes)
    : box_(dataset.shards.at(number)),
      part_(part_of(dataset, box_)),
      path_(master.parent_path() / dataset.shard_folder / shard_name(number)),
      label_(printable(path_.string()) + ": cannot be written"),
      file_(create_file(path_, like, printable(path_.string()))),
      kept_(kept),
      skeleton_(std::make_unique<WritableFile>(path_, false, label_, spare_bytes)) {
  const Lock lock;
  create_dataset(skeleton_->id(), part_, label_);
}

std::unique_ptr<Sink> Shard::own_sink() const {
  const Lock lock;
  return make_sink({{{&file_}, skeleton_.get(), part_.path, Box::whole(box_.extent)}}, part_,
                   label_);
}

void Shard::finish(bool synced) {
  {
    const Lock lock;
    skeleton_->close();
  }
  complete(file_, path_, kept_, synced);
}

}  // namespace headrace::io::hdf5
