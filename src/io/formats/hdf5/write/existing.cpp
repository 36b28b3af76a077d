#include "io/formats/hdf5/write/existing.hpp"

#include <algorithm>

#include "io/commit/pending_file.hpp"
#include "io/commit/shard_folders.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/netcdf.hpp"

namespace headrace::io::hdf5 {
namespace {

namespace fs = std::filesystem;

bool has_comment(hid_t object, std::string_view wanted) {
  std::string comment(wanted.size() + 2, '\0');
  H5Oget_comment(object, comment.data(), comment.size() - 1);
  return comment.c_str() == wanted;
}

/// Those that a dataset names as its companions.
std::vector<std::string> companions_named_by(const std::string& path, hid_t object) {
  try {
    return companion_paths({.path = path,
                            .attributes = read_attributes(
                                object, path, {"axes", "bounds", "coordinates", "grid_mapping"})});
  } catch (const InputError&) {
    return {};
  }
}

/// The folders of the other files from which the object at a link takes its values.
std::set<std::string> folders_behind(hid_t file, const std::string& path, hid_t object) {
  const auto folder_name = [](const fs::path& source) { return source.parent_path().filename(); };
  if (!is_hard_link(file, path)) return {folder_name(file_of(object))};
  if (H5Iget_type(object) != H5I_DATASET) return {};
  const Handle creation(H5Dget_create_plist(object));
  if (H5Pget_layout(creation) != H5D_VIRTUAL) return {};
  const auto label = label_of(file_of(file), path);
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count), label);
  std::set<std::string> folders;
  for (std::size_t i = 0; i < count; ++i) {
    const auto source = fetch_name(
        [&](char* to, std::size_t size) { return H5Pget_virtual_filename(creation, i, to, size); },
        label);
    folders.insert(folder_name(source_name(source, 0)));
  }
  return folders;
}

}  // namespace

std::unique_ptr<ExistingFile> ExistingFile::open(const fs::path& path, bool goes) {
  auto file = open_to_replace(path);
  if (!file) return nullptr;
  const Lock lock;
  std::unique_ptr<ExistingFile> existing(new ExistingFile(path, std::move(*file)));
  if (goes) return existing;
  try {
    if (existing->file_.status().st_size > 0) existing->id_ = open_file(path);
    if (existing->id_.valid() && is_being_written(existing->id_)) {
      fail<ResourceError>(
          "{} is open for writing in another program, or its writer was killed; if so, 'h5clear "
          "-s' mends it",
          printable(path.string()));
    }
  } catch (const HeldByWriter& error) {
    throw ResourceError(error.what());
  } catch (const InputError& error) {
    fail<ProgramError>("{}; nothing can be added to it, so remove it or choose another name",
                       error.what());
  }
  return existing;
}

bool ExistingFile::has_link(const std::string& path) const {
  if (!id_.valid()) return false;
  for (auto end = path.find('/', 1);; end = path.find('/', end + 1)) {
    const auto step = path.substr(0, end);
    if (check(H5Lexists(id_, step.c_str(), H5P_DEFAULT), label_of(path_, step)) == 0) return false;
    if (end == std::string::npos) return true;
    const Handle group(H5Gopen2(id_, step.c_str(), H5P_DEFAULT));
    if (!group.valid())
      fail<ProgramError>("{} is not a group, so it cannot hold {}", label_of(path_, step),
                         printable(path));
    // Writing there would change that file directly.
    if (info_of(group).file != info_of(id_).file)
      fail<ProgramError>("{} lies in another file, {}; name that as the output",
                         label_of(path_, step), printable(file_of(group).string()));
  }
}

Model ExistingFile::model() const {
  const Lock lock;
  if (!id_.valid() || !is_netcdf_file(id_)) return Model::hdf5;
  return is_classic_model(id_) ? Model::classic : Model::netcdf;
}

Model model_of(const fs::path& path, const ExistingFile* old) {
  const auto suffix = lower_case(path.extension().string());
  return std::max(old != nullptr ? old->model() : Model::hdf5,
                  suffix == ".nc" || suffix == ".nc4" ? Model::netcdf : Model::hdf5);
}

std::string ExistingFile::path_for(const std::string& variable, const Shape& shape) const {
  const Lock lock;
  if (!has_link(variable)) return variable;
  const Handle object(H5Oopen(id_, variable.c_str(), H5P_DEFAULT));
  if (!object.valid() || !is_bare_dimension(scale_attributes(object, label_of(path_, variable))))
    return variable;
  auto other = non_coordinate_path(variable);
  return has_link(other) || shape != Shape{*occupant(variable)->scale_length} ? other : variable;
}

std::optional<std::string> ExistingFile::hidden_by(const std::string& path) const {
  const Lock lock;
  const auto group = fs::path(path).parent_path();
  for (auto above = group; above.has_relative_path();) {
    above = above.parent_path();
    const auto outer = (above / fs::path(path).filename()).string();
    if (const auto found = occupant(outer); !found || !found->scale_length) continue;
    for (const auto& user : users_of(Dataset(id_, outer))) {
      if (user.path.starts_with(group.string() + '/') && !removals_.contains(user.path))
        return outer;
    }
  }
  return std::nullopt;
}

void ExistingFile::admit(const std::map<std::string, bool>& paths) {
  const Lock lock;
  if (!id_.valid()) return;
  for (const auto& [path, overwrite] : paths) {
    if (!has_link(path)) continue;
    const Handle object(H5Oopen(id_, path.c_str(), H5P_DEFAULT));
    // What cannot be opened may be a group.
    if (object.valid() ? H5Iget_type(object) != H5I_DATASET : is_hard_link(id_, path))
      fail<ProgramError>("{} exists and is not a dataset, so it is never replaced",
                         label_of(path_, path));
    if (!overwrite)
      fail<ProgramError>("{} exists; give --overwrite to replace it",
                         label_of(path_, variable_path(path)));
    remove(path);
  }
  remove_orphans();
  take_stock();
}

void ExistingFile::admit(const OutputGroup& group) const {
  const Lock lock;
  const auto path = group.path.empty() ? "/" : group.path;
  if (!id_.valid() || (!group.path.empty() && !has_link(path))) return;
  if (!group.path.empty()) has_link(path + "/its attributes");
  const Handle object(H5Gopen2(id_, path.c_str(), H5P_DEFAULT));
  for (const auto& entry : group.attributes) {
    if (!group.overwrite && H5Aexists(object, entry.first.c_str()) > 0)
      fail<ProgramError>("{} has an attribute {}; give --overwrite to replace it",
                         label_of(path_, path), printable(entry.first));
  }
}

void ExistingFile::remove(const std::string& path) {
  auto& removal = removals_[path];
  if (!is_hard_link(id_, path)) return;
  const Dataset dataset(id_, path);
  if (info_of(dataset.id).hard_links > 1) return;  // It lives on under another name.
  removal.scales = scales_of(dataset, scale_paths_);
  removal.users = users_of(dataset);
  removal.unlimited = is_unlimited(dataset, 0);
  if (!removal.users.empty()) removal.length = DimensionLengths().of(dataset);
  removal.dimension_number = dimension_number(scale_attributes(dataset.id, dataset.label));
}

void ExistingFile::remove_orphaned_companions() {
  std::set<std::string> unneeded;
  for (const auto& entry : removals_) {
    const Handle object(H5Oopen(id_, entry.first.c_str(), H5P_DEFAULT));
    if (!object.valid()) continue;
    for (auto& path : companions_named_by(entry.first, object)) {
      if (!removals_.contains(path)) unneeded.insert(std::move(path));
    }
  }
  if (unneeded.empty()) return;
  std::set<std::string> own;
  for_each_link(id_, printable(path_.string()), [&](const std::string& path, const Handle& object) {
    if (!object.valid() || removals_.contains(path)) return;
    for (const auto& needed : companions_named_by(path, object)) unneeded.erase(needed);
    if (has_comment(object, own_scale_comment) && scale_attributes(object, path).empty())
      own.insert(path);
  });
  for (const auto& path : unneeded) {
    if (own.contains(path)) remove(path);
  }
}

void ExistingFile::remove_orphans() {
  const auto goes = [&](const Attachment& other) { return removals_.contains(other.path); };
  // What goes may leave others without a user.
  for (std::size_t count = 0; std::exchange(count, removals_.size()) < removals_.size();) {
    remove_orphaned_companions();
    std::set<std::string> seen;
    for (const auto& [path, removal] : std::map(removals_)) {
      for (const auto& attached : removal.scales) {
        if (goes(attached) || !seen.insert(attached.path).second) continue;
        const Dataset scale(id_, attached.path);
        const auto bounds = companions_named_by(attached.path, scale.id);
        const auto needs_it = [&](const Attachment& user) {
          return !goes(user) && (std::ranges::count(bounds, user.path) == 0 ||
                                 !has_comment(Dataset(id_, user.path).id, own_scale_comment));
        };
        if (has_comment(scale.id, own_scale_comment) &&
            std::ranges::none_of(users_of(scale), needs_it) &&
            !has_link(non_coordinate_path(attached.path)))
          remove(attached.path);
      }
    }
  }
  for (auto& [path, removal] : removals_) std::erase_if(removal.users, goes);
}

bool ExistingFile::needs_cloning(const std::string& group, hid_t object) {
  const auto count = info_of(object).attributes;
  if (count == 0 || !has_comment(object, own_group_comment)) return count > 0;
  try {
    const auto& kept = own_groups_[group] = read_attributes(object, group);
    return std::cmp_not_equal(kept.size(), count) || kept.contains("_NCProperties");
  } catch (const InputError&) {
    return true;
  }
}

void ExistingFile::take_stock() {
  hsize_t user_block = 0;
  H5Pget_userblock(Handle(H5Fget_create_plist(id_)), &user_block);
  holds_more_ = user_block > 0 || needs_cloning({}, Handle(H5Oopen(id_, "/", H5P_DEFAULT)));
  for_each_link(id_, printable(path_.string()), [&](const std::string& path, const Handle& object) {
    if (object.valid()) {
      const auto attributes = scale_attributes(object, label_of(path_, path));
      highest_number_ = std::max(highest_number_, dimension_number(attributes));
      if (!attributes.empty() && dimension_number(attributes) < 0) ++unnumbered_;
    }
    if (removals_.contains(path) || path.starts_with(complex_type_prefix)) return;
    // A group that only leads to a replaced dataset is made again on the way to the new one.
    const auto inside = removals_.lower_bound(path + '/');
    const bool leads_there = inside != removals_.end() && inside->first.starts_with(path + '/');
    holds_more_ =
        holds_more_ || !leads_there || !is_hard_link(id_, path) || needs_cloning(path, object);
  });
}

void ExistingFile::close() {
  const Lock lock;
  if (!id_.valid()) return;
  replaced_folders_ = unneeded_shard_folders();
  try_lock(file_.descriptor(), Sharing::shared);  // In the place of libhdf5's.
  id_ = Handle();
}

std::vector<std::string> ExistingFile::unneeded_shard_folders() const {
  // Links are counted, since one may have several paths.
  std::map<std::string, int> staying;
  for (const auto& [path, removal] : removals_) {
    const Handle object(H5Oopen(id_, path.c_str(), H5P_DEFAULT));
    if (!object.valid()) continue;
    for (const auto& folder : folders_behind(id_, path, object)) {
      if (is_shard_folder_of(path_, folder)) --staying[folder];
    }
  }
  if (staying.empty()) return {};
  bool all_known = true;
  for_each_link(id_, printable(path_.string()), [&](const std::string& path, const Handle& object) {
    all_known = all_known && (object.valid() || !is_hard_link(id_, path));
    if (!object.valid()) return;
    for (const auto& folder : folders_behind(id_, path, object)) ++staying[folder];
  });
  std::vector<std::string> folders;
  for (const auto& [folder, links] : staying) {
    if (all_known && links <= 0) folders.push_back(folder);
  }
  return folders;
}

std::optional<ExistingFile::Occupant> ExistingFile::occupant(const std::string& path) const {
  const Lock lock;
  if (removals_.contains(path) || !has_link(path)) return std::nullopt;
  if (!is_hard_link(id_, path)) return Occupant{};
  const Handle object(H5Oopen(id_, path.c_str(), H5P_DEFAULT));
  const auto attributes =
      object.valid() ? scale_attributes(object, label_of(path_, path)) : Attributes();
  if (attributes.empty()) return Occupant{};
  const Dataset scale(id_, path);
  if (dimensions_of(scale).empty() || dimensions_of(scale)[0].path != path) return Occupant{};
  const bool has_values = !is_bare_dimension(attributes) &&
                          (scale.shape->size() == 1 || H5Tget_class(scale.type) == H5T_STRING);
  return Occupant{DimensionLengths().of(scale), has_values, is_unlimited(scale, 0)};
}

}  // namespace headrace::io::hdf5
