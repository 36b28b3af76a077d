#include "storage/hdf5/output.hpp"

#include "storage/hdf5/attributes.hpp"
#include "storage/hdf5/driver.hpp"
#include "storage/hdf5/sinks.hpp"
#include "storage/mapping.hpp"

namespace headrace::storage::hdf5 {
namespace {

/// netCDF's library adds only to files that note the order in which things were made.
Handle creation_list(hid_t kind) {
  constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Handle list(H5Pcreate(kind));
  H5Pset_obj_track_times(list, false);
  H5Pset_attr_creation_order(list, ordered);
  if (kind != H5P_DATASET_CREATE) H5Pset_link_creation_order(list, ordered);
  return list;
}

Handle create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  for (auto end = dataset.path.find('/', 1); end != std::string::npos;
       end = dataset.path.find('/', end + 1)) {
    const auto group = dataset.path.substr(0, end);
    if (H5Lexists(file, group.c_str(), H5P_DEFAULT) > 0) continue;
    const Handle made(check<ResourceError>(
        H5Gcreate2(file, group.c_str(), links, creation_list(H5P_GROUP_CREATE), H5P_DEFAULT),
        label));
  }
  const auto creation = creation_list(H5P_DATASET_CREATE);
  if (!dataset.chunks.empty()) {
    check<ResourceError>(H5Pset_chunk(creation, static_cast<int>(dataset.chunks.size()),
                                      to_sizes(dataset.chunks).data()),
                         label);
  } else if (dataset.is_computed()) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  for (const auto& filter : dataset.pipeline.filters()) {
    check<ResourceError>(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL,
                                       filter.parameters.size(), filter.parameters.data()),
                         label);
  }
  const auto type = dataset.texts ? text_type() : type_for(dataset.dtype);
  const auto sizes = to_sizes(dataset.shape);
  auto most = sizes;
  for (std::size_t axis = 0; axis < most.size(); ++axis) {
    if (dataset.unlimited[axis]) most[axis] = H5S_UNLIMITED;
  }
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most.data()));
  Handle id(check<ResourceError>(
      H5Dcreate2(file, dataset.path.c_str(), type, space, links, creation, H5P_DEFAULT), label));
  write_attributes(id, dataset.attributes, label);
  if (dataset.texts) write_texts(id, *dataset.texts, label);
  return id;
}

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

OutputFile::OutputFile(const Claim& claim, const ExistingFile* old,
                       const std::vector<OutputDataset>& datasets, const OutputOptions& options,
                       const std::stop_token& stop)
    : pending_(claim, old != nullptr ? &old->file() : nullptr),
      label_(printable(claim.path().string()) + ": cannot be written"),
      sync_(options.sync) {
  const auto name = printable(claim.path().string());
  const bool adding = old != nullptr && old->holds_more();
  const std::int64_t copied = adding && !pending_.clone() ? old->file().status().st_size : 0;
  if (copied > most_copied_bytes && !options.allow_copy) {
    fail<ResourceError>(
        "adding to {} safely means copying its {}, as its file system cannot clone; choose a new "
        "file, or give --allow-copy",
        name, format_bytes(copied));
  }
  require_space(folder_of(claim.path()), least_bytes(datasets) + copied, name);
  if (copied > 0) pending_.copy(stop);

  const Lock lock;
  const auto access = file_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, adding ? H5F_LIBVER_LATEST : H5F_LIBVER_V18);
  H5Pset_alignment(access, large_dataset_bytes, huge_page_bytes);
  const auto creation = creation_list(H5P_FILE_CREATE);
  const char* temporary = pending_.temporary_path().c_str();
  file_ =
      Handle(check<ResourceError>(adding ? H5Fopen(temporary, H5F_ACC_RDWR, access)
                                         : H5Fcreate(temporary, H5F_ACC_TRUNC, creation, access),
                                  label_));
  if (adding) remove(*old);
  for (const auto& dataset : datasets) {
    const auto& id = datasets_.emplace_back(create_dataset(file_, dataset, label_));
    sinks_.push_back(dataset.is_computed() ? make_sink(pending_.file(), id, dataset, label_)
                                           : nullptr);
  }
  link_scales(adding ? old : nullptr, datasets);
}

void OutputFile::remove(const ExistingFile& old) {
  // A link that is left would point at whatever takes the dataset's place in the file.
  for (const auto& [path, removal] : old.removals()) {
    for (const auto& scale : removal.scales) detach(file_, scale.path, {path, scale.axis}, label_);
    for (const auto& user : removal.users) detach(file_, path, user, label_);
  }
  for (const auto& [path, removal] : old.removals())
    check<ResourceError>(H5Ldelete(file_, path.c_str(), H5P_DEFAULT), label_);
}

void OutputFile::link_scales(const ExistingFile* old, const std::vector<OutputDataset>& datasets) {
  auto next_number = [&, i = 0]() mutable {
    return old != nullptr ? old->free_dimension_number(i++) : i++;
  };
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    const auto& scale = datasets[i];
    if (scale.role == Role::result) continue;
    const auto replaced = old != nullptr && old->removals().contains(scale.path)
                              ? old->removals().at(scale.path)
                              : ExistingFile::Removal();
    make_scale(
        datasets_[i],
        scale.role == Role::bare_dimension ? "" : scale.path.substr(scale.path.rfind('/') + 1),
        scale.shape[0], replaced.dimension_number >= 0 ? replaced.dimension_number : next_number(),
        label_);
    if (!scale.is_result())
      check<ResourceError>(H5Oset_comment(datasets_[i], own_scale_comment.data()), label_);
    for (const auto& user : replaced.users) attach(file_, scale.path, user, label_);
  }
  for (const auto& dataset : datasets) {
    for (std::size_t axis = 0; axis < dataset.scales.size(); ++axis)
      attach(file_, dataset.scales[axis], {dataset.path, axis}, label_);
  }
}

void OutputFile::finish() {
  sinks_.clear();
  {
    const Lock lock;
    for (auto& dataset : datasets_) check<ResourceError>(H5Dclose(dataset.release()), label_);
    check<ResourceError>(H5Fclose(file_.release()), label_);
  }
  pending_.finish(sync_);
}

}  // namespace headrace::storage::hdf5
