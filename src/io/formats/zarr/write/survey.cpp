#include "io/formats/zarr/write/survey.hpp"

#include <unistd.h>

#include "core/errors.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/zarr/write/new_array.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::zarr {
namespace {

namespace fs = std::filesystem;

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

template <class Action>
auto as_output(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    fail<ProgramError>("{}; nothing can be added there, so remove it or choose another name",
                       error.what());
  }
}

}  // namespace

ExistingStore::ExistingStore(const fs::path& store, bool goes)
    : store_(store), is_remote_(is_url(store)) {
  if (is_remote_) {
    hierarchy_.emplace(store);
    version_ = remote_node({}).value_or(Node{0}).version;
    if (goes && version_ != 0)
      fail<ProgramError>("{} is in a bucket, and cannot be replaced in one step; remove it first",
                         label(""));
    return;
  }
  std::error_code absent;
  if (!fs::exists(store, absent)) return;
  if (fs::is_directory(store, absent) && fs::is_empty(store, absent)) {
    going_.insert("");
    return;
  }
  if (!is_array_folder(store))
    fail<ProgramError>(
        "{} exists and is not a Zarr store in a folder; remove it or choose another name",
        label(""));
  if (goes) {
    require_writable({});
    going_.insert("");
    return;
  }
  version_ = as_output([&] { return hierarchy_.emplace(store).node({}).value().version; });
}

std::optional<Node> ExistingStore::remote_node(const std::string& path) const {
  return about_bucket([&] { return hierarchy_->node(path); });
}

fs::path ExistingStore::folder(const std::string& path) const { return store_.native() + path; }

std::string ExistingStore::label(const std::string& path) const {
  return printable(store_.string() + (path.empty() ? "" : ":") + path);
}

void ExistingStore::require_writable(const std::string& path) const {
  if (is_remote_) return;
  const auto stamp = fs::status(folder(path)).permissions();
  if ((stamp & (fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write)) ==
          fs::perms::none ||
      ::access(folder(path).c_str(), W_OK) != 0)
    fail<ResourceError>("{} is read-only; choose another store", label(path));
}

void ExistingStore::admit_group(const std::string& path) const {
  if (!hierarchy_) return;
  if (!path.empty()) admit_group(parent_of(path));
  std::error_code absent;
  const auto status = fs::symlink_status(folder(path), absent);
  if (!is_remote_ && !fs::exists(status)) return;
  // Writing there would change another store.
  if (fs::is_symlink(status))
    fail<ProgramError>("{} is a link; name where it leads as the output", label(path));
  const auto node = is_remote_                 ? remote_node(path)
                    : fs::is_directory(status) ? as_output([&] { return hierarchy_->node(path); })
                                               : Node{.is_array = true};
  if (node && node->is_array) {
    fail<ProgramError>(
        "{} is not a group, so it can hold no arrays{}", label(path),
        path.empty() ? fmt::format("; {}:/ names the array that it is", label(path)) : "");
  }
  if (node && node->version != version_)
    fail<ProgramError>("{} is of another version of Zarr than its store", label(path));
}

bool ExistingStore::holds_only(const std::string& group, const std::set<std::string>& names) const {
  constexpr std::array metadata{"zarr.json", ".zgroup", ".zattrs", ".zmetadata"};
  const std::vector entries(fs::directory_iterator(folder(group)), {});
  return std::ranges::all_of(entries, [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return names.contains(name) || std::ranges::count(metadata, name) != 0;
  });
}

void ExistingStore::admit(const std::string& path, bool overwrite, bool is_image) {
  if (!hierarchy_) return;
  if (!path.empty()) admit_group(parent_of(path));
  if (!path.empty()) require_writable(parent_of(first_new(path)));
  std::error_code absent;
  const auto status = fs::symlink_status(folder(path), absent);
  if (is_remote_ ? !remote_node(path) : !fs::exists(status)) return;
  if (is_remote_ && overwrite && (is_image || remote_node(path)->version == 2)) {
    fail<ProgramError>(
        "{} cannot be replaced in one step, as only a single array of version 3 can be in a "
        "bucket; remove it first",
        label(path));
  }
  const auto node = is_remote_                 ? remote_node(path)
                    : fs::is_directory(status) ? as_output([&] { return hierarchy_->node(path); })
                                               : std::nullopt;
  std::set<std::string> levels;
  const auto image = node ? node->image() : Json();
  for (const auto& level : member(image, "datasets")) levels.insert(text_in(member(level, "path")));
  if (!node || (!node->is_array &&
                !(is_image && !levels.empty() && (is_remote_ || holds_only(path, levels))))) {
    fail<ProgramError>(
        "{} exists and is {}, so it is never replaced", label(path),
        is_image ? "neither an array nor an image with only its levels" : "not an array");
  }
  if (!overwrite) fail<ProgramError>("{} exists; give --overwrite to replace it", label(path));
  require_writable(path);
  going_.insert(path);
}

void ExistingStore::drop_emptied_groups() {
  if (is_remote_) return;
  std::map<std::string, std::set<std::string>> leaving;
  for (const auto& path : going_) {
    if (path.empty()) return;
    auto& names = leaving[parent_of(path)];
    names.insert(path.substr(path.rfind('/') + 1));
    const auto node = hierarchy_->node(path);
    for (const auto& name : member(node->attributes, own_coordinates_key))
      names.insert(text_in(name));
  }
  for (const auto& entry : leaving) {
    const auto& group = entry.first;
    const auto is_ours = [&](const std::string& name) {
      const auto path = fmt::format("{}/{}", group, name);
      const auto node = going_.contains(path) || !is_node_name(name)
                            ? std::nullopt
                            : as_output([&] { return hierarchy_->node(path); });
      // One that a user has since stored by name stays.
      return !node || (node->is_array && !node->attributes.contains("headrace_version"));
    };
    const auto has_coordinates = std::ranges::any_of(entry.second, [&](const std::string& name) {
      return !going_.contains(fmt::format("{}/{}", group, name));
    });
    if (has_coordinates && holds_only(group, entry.second) &&
        std::ranges::all_of(entry.second, is_ours))
      emptied_.insert(group);
  }
  going_.insert(emptied_.begin(), emptied_.end());
}

bool ExistingStore::stays(const std::string& path) const {
  for (auto above = path;; above = parent_of(above)) {
    if (going_.contains(above)) return false;
    if (std::error_code absent; above.empty())
      return is_remote_ ? remote_node(path).has_value()
                        : fs::exists(fs::symlink_status(folder(path), absent));
  }
}

std::string ExistingStore::first_new(const std::string& path) const {
  return path.empty() || stays(parent_of(path)) ? path : first_new(parent_of(path));
}

std::optional<Node> ExistingStore::group(const std::string& path) const {
  return stays(path) || emptied_.contains(path) ? hierarchy_->node(path) : std::nullopt;
}

const std::map<std::string, DatasetInfo>& ExistingStore::arrays_in(const std::string& group) const {
  const auto [entry, added] = staying_.try_emplace(group);
  for (const auto& name :
       added&& stays(group) ? hierarchy_->children(group) : std::vector<std::string>()) {
    const auto path = fmt::format("{}/{}", group, name);
    try {
      if (auto info = stays(path) ? hierarchy_->describe(path) : std::nullopt)
        entry->second.emplace(name, std::move(*info));
    } catch (const InputError&) {
      continue;  // Its name is taken all the same.
    }
  }
  return entry->second;
}

}  // namespace headrace::io::zarr
