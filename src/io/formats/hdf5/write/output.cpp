#include "io/formats/hdf5/write/output.hpp"

#include "io/commit/new_file.hpp"
#include "io/commit/shard_folders.hpp"
#include "io/formats/hdf5/write/create.hpp"

namespace headrace::io::hdf5 {
namespace {

/// What is known before they are computed.
std::int64_t least_bytes(const std::vector<OutputDataset>& datasets) {
  std::int64_t bytes = 0;
  for (const auto& dataset : datasets) {
    if (dataset.is_computed() && dataset.pipeline.filters().empty())
      bytes = std::min(bytes + dataset.bytes(), std::int64_t{1} << 62);
  }
  return bytes;
}

}  // namespace

OutputFile::OutputFile(const FileLock& file_lock, const ExistingFile* old,
                       const std::vector<OutputDataset>& datasets, const CreateOptions& options,
                       const std::stop_token& stop)
    : pending_(file_lock, old != nullptr ? &old->file() : nullptr, options.sync),
      options_(options),
      label_(printable(file_lock.path().string()) + ": cannot be written") {
  const auto name = printable(file_lock.path().string());
  const bool adding = old != nullptr && old->holds_more();
  const std::int64_t copied = adding && !pending_.clone() ? old->file().status().st_size : 0;
  if (copied > most_copied_bytes && !options.allow_copy) {
    fail<ResourceError>(
        "adding to {} safely means copying its {}, as its file system cannot clone; choose a new "
        "file, or give --allow-copy",
        name, format_bytes(copied));
  }
  const bool has_its_room = options.checkpoints != nullptr && options.checkpoints->resumes();
  require_space(folder_of(file_lock.path()), (has_its_room ? 0 : least_bytes(datasets)) + copied,
                name);
  if (copied > 0) pending_.copy(stop);
  if (old != nullptr) replaced_folders_ = old->replaced_shard_folders();

  const Lock lock;
  file_.emplace(file_lock.temporary(), adding, label_, options.spare_bytes);
  if (adding) remove(*old);
  for (const auto& dataset : datasets) {
    create_dataset(file_->id(), dataset, label_);
    targets_.push_back({{&pending_.file(), options.kept(pending_), std::ssize(targets_)},
                        &*file_,
                        dataset.path,
                        Box::whole(dataset.shape)});
    const auto targets =
        dataset.shards.empty() ? std::vector{targets_.back()} : add_shards(dataset);
    sinks_.push_back(
        dataset.is_computed() && !dataset.by_ranks ? make_sink(targets, dataset, label_) : nullptr);
  }
  link_scales(adding ? old : nullptr, datasets);
  place_again(targets_, label_);
  for (const auto& shard : shards_) shard.place_again();
}

void OutputFile::add(const OutputGroup& group) {
  const Lock lock;
  create_group(file_->id(), group, label_);
  if (group.is_own)
    check<ResourceError>(H5Oset_comment_by_name(file_->id(), (group.path + '/').c_str(),
                                                own_group_comment.data(), H5P_DEFAULT),
                         label_);
}

std::vector<Target> OutputFile::add_shards(const OutputDataset& dataset) {
  create_shard_folder(pending_, dataset);
  made_folders_.push_back(dataset.shard_folder);
  std::vector<Target> targets;
  for (std::size_t i = 0; !dataset.by_ranks && i < dataset.shards.size(); ++i) {
    const auto& shard = shards_.emplace_back(
        pending_.file_lock().path(), dataset, i, pending_.old(),
        options_.kept(pending_, fmt::format("{} {}", dataset.path, i)), options_.spare_bytes);
    targets.push_back(shard.target());
  }
  return targets;
}

void OutputFile::remove(const ExistingFile& old) {
  // A link that is left would point at whatever takes the dataset's place in the file.
  for (const auto& [path, removal] : old.removals()) {
    for (const auto& scale : removal.scales)
      detach(file_->id(), scale.path, {path, scale.axis}, label_);
    for (const auto& user : removal.users) detach(file_->id(), path, user, label_);
  }
  for (const auto& [path, removal] : old.removals())
    check<ResourceError>(H5Ldelete(file_->id(), path.c_str(), H5P_DEFAULT), label_);
}

void OutputFile::link_scales(const ExistingFile* old, const std::vector<OutputDataset>& datasets) {
  auto next_number = [&, i = 0]() mutable {
    return old != nullptr ? old->free_dimension_number(i++) : i++;
  };
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    const auto& scale = datasets[i];
    if (!scale.is_result())
      check<ResourceError>(H5Oset_comment(targets_[i].id(), own_scale_comment.data()), label_);
    if (!scale.is_scale()) continue;
    const auto replaced = old != nullptr && old->removals().contains(scale.path)
                              ? old->removals().at(scale.path)
                              : ExistingFile::Removal();
    make_scale(
        targets_[i].id(),
        scale.role == Role::bare_dimension ? "" : scale.path.substr(scale.path.rfind('/') + 1),
        scale.shape[0], replaced.dimension_number >= 0 ? replaced.dimension_number : next_number(),
        label_);
    for (const auto& user : replaced.users) attach(file_->id(), scale.path, user, label_);
  }
  for (const auto& dataset : datasets) {
    for (std::size_t axis = 0; axis < dataset.scales.size(); ++axis)
      attach(file_->id(), dataset.scales[axis], {dataset.path, axis}, label_);
  }
}

Shape OutputFile::places(std::size_t dataset, const Shape& wanted) {
  const Lock lock;
  const auto& target = targets_.at(dataset);
  const bool chunked = H5Pget_layout(Handle(H5Dget_create_plist(target.id()))) == H5D_CHUNKED;
  Shape offsets;
  std::int64_t end = 0;
  for (std::size_t i = 0; i < wanted.size(); i += 2) {
    offsets.push_back(
        chunked ? target.place(unravel(wanted[i], target.box.extent), wanted[i + 1], label_)
                : target.offset(label_));
    end = std::max(end, offsets.back() + wanted[i + 1]);
  }
  pending_.file().hand_over(end);
  return offsets;
}

void OutputFile::finish() {
  sinks_.clear();
  const auto& file_lock = pending_.file_lock();
  for (auto& shard : shards_) shard.finish(pending_.synced());
  for (std::size_t i = 0; pending_.synced() && i < made_folders_.size(); ++i) {
    const auto folder = folder_of(file_lock.path()) / made_folders_[i];
    for (const auto& each : {folder, folder_of(folder)})
      sync_folder(each, printable(folder.string()));
  }
  {
    const Lock lock;
    file_->close();
  }
  pending_.finish(options_.kept(pending_));
  // The notes know the file by its inode, which is now another.
  if (options_.checkpoints != nullptr && !made_folders_.empty())
    note_folders(file_lock.path(), file_lock.temporary(), FolderRole::made, made_folders_);
  // Under another name, the old file lives on.
  if (replaced_folders_.empty() || pending_.old()->status().st_nlink > 1) return;
  note_folders(file_lock.path(), file_lock.temporary(), FolderRole::replaced, replaced_folders_);
}

}  // namespace headrace::io::hdf5
