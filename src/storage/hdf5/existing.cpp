#include "storage/hdf5/existing.hpp"

#include <unistd.h>

#include <algorithm>

#include "storage/hdf5/attributes.hpp"
#include "storage/hdf5/held.hpp"
#include "storage/shard_folders.hpp"

namespace headrace::storage::hdf5 {
namespace {

namespace fs = std::filesystem;

bool is_own_scale(hid_t object) {
  std::string comment(own_scale_comment.size() + 2, '\0');
  H5Oget_comment(object, comment.data(), comment.size() - 1);
  return comment.c_str() == own_scale_comment;
}

bool is_unlimited(const Dataset& dataset) {
  hsize_t most = 0;
  if (dataset.shape && dataset.shape->size() == 1)
    H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset.id)), nullptr, &most);
  return most == H5S_UNLIMITED;
}

/// None unless it is a scale, so that other datasets' attributes need not be readable.
Attributes scale_attributes(hid_t object, std::string_view label) {
  if (H5Iget_type(object) != H5I_DATASET || H5Aexists(object, "CLASS") <= 0) return {};
  auto attributes = read_attributes(object, label);
  return is_scale(attributes) ? std::move(attributes) : Attributes();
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

std::unique_ptr<ExistingFile> ExistingFile::open(const fs::path& path) {
  const auto name = printable(path.string());
  std::error_code absent;
  const auto status = fs::status(path, absent);
  if (!exists(status)) return nullptr;
  if (!is_regular_file(status)) fail<ProgramError>("{} exists and is not a file", name);
  constexpr auto writable =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if ((status.permissions() & writable) == fs::perms::none ||
      ::access(path.c_str(), R_OK | W_OK) != 0)
    fail<ResourceError>("{} is read-only; choose another file", name);
  const Lock lock;
  std::unique_ptr<ExistingFile> existing(new ExistingFile(path, InputFile::open(path)));
  try {
    if (existing->file_.status().st_size > 0) existing->id_ = open_file(path);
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
      fail<ProgramError>("{} exists; give --overwrite to replace it", label_of(path_, path));
    remove(path);
  }
  remove_orphans();
  take_stock();
}

void ExistingFile::remove(const std::string& path) {
  auto& removal = removals_[path];
  if (!is_hard_link(id_, path)) return;
  const Dataset dataset(id_, path);
  if (info_of(dataset.id).hard_links > 1) return;  // It lives on under another name.
  removal.scales = scales_of(dataset);
  removal.users = users_of(dataset);
  removal.length = dataset.shape ? element_count(*dataset.shape) : 0;
  removal.unlimited = is_unlimited(dataset);
  removal.dimension_number = dimension_number(scale_attributes(dataset.id, dataset.label));
}

void ExistingFile::remove_orphans() {
  const auto goes = [&](const Attachment& other) { return removals_.contains(other.path); };
  for (const auto& [path, removal] : std::map(removals_)) {
    for (const auto& attached : removal.scales) {
      const Dataset scale(id_, attached.path);
      if (is_own_scale(scale.id) && std::ranges::all_of(users_of(scale), goes))
        remove(attached.path);
    }
  }
  for (auto& [path, removal] : removals_) std::erase_if(removal.users, goes);
}

void ExistingFile::take_stock() {
  hsize_t user_block = 0;
  H5Pget_userblock(Handle(H5Fget_create_plist(id_)), &user_block);
  holds_more_ = user_block > 0 || info_of(id_).attributes > 0;
  for_each_link(id_, printable(path_.string()), [&](const std::string& path, const Handle& object) {
    if (object.valid()) {
      const auto attributes = scale_attributes(object, label_of(path_, path));
      highest_number_ = std::max(highest_number_, dimension_number(attributes));
      if (!attributes.empty() && dimension_number(attributes) < 0) ++unnumbered_;
    }
    if (removals_.contains(path)) return;
    // A group that only leads to a replaced dataset is made again on the way to the new one.
    const auto inside = removals_.lower_bound(path + '/');
    const bool leads_there = inside != removals_.end() && inside->first.starts_with(path + '/');
    holds_more_ =
        holds_more_ || !leads_there || !is_hard_link(id_, path) || info_of(object).attributes > 0;
  });
}

std::vector<std::string> ExistingFile::replaced_shard_folders() const {
  const Lock lock;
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
  if (!scale.shape || scale.shape->size() != 1) return Occupant{};
  auto length = (*scale.shape)[0];
  // netCDF does not extend a bare dimension with its variables.
  if (is_bare_dimension(attributes) && is_unlimited(scale)) {
    for (const auto& user : users_of(scale)) {
      const auto shape = Dataset(id_, user.path).shape.value_or(Shape());
      if (user.axis < shape.size()) length = std::max(length, shape[user.axis]);
    }
  }
  return Occupant{length, !is_bare_dimension(attributes), is_unlimited(scale)};
}

}  // namespace headrace::storage::hdf5
