// What is already in a store that a run adds to, and what of it goes. It throws ProgramError.
#pragma once

#include "io/formats/zarr/hierarchy.hpp"

namespace headrace::io::zarr {

/// What keeps a bucket from being read is an output's failure here.
template <class Action>
auto about_bucket(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw ResourceError(error.what());
  }
}

class ExistingStore {
 public:
  /// There may be none. If it `goes`, it is taken to be empty.
  explicit ExistingStore(const std::filesystem::path& store, bool goes = false);

  /// 0 if there is none.
  int version() const { return version_; }
  const Hierarchy& hierarchy() const { return *hierarchy_; }
  std::string label(const std::string& path) const;

  /// Makes room for a new array, or for an image.
  void admit(const std::string& path, bool overwrite, bool is_image);
  /// Checks that it is a group, or free.
  void admit_group(const std::string& path) const;
  /// After those: a group that would keep only the coordinates of replaced results is replaced
  /// whole, so that results and coordinates change at once.
  void drop_emptied_groups();

  bool goes(const std::string& path) const { return going_.contains(path); }
  /// Whether a folder is there, and stays.
  bool stays(const std::string& path) const;
  /// The outermost folder on the way to a path that does not stay.
  std::string first_new(const std::string& path) const;
  /// A group's metadata, which is kept even if its folder is replaced.
  std::optional<Node> group(const std::string& path) const;
  /// The arrays that stay in a group, by their names.
  const std::map<std::string, DatasetInfo>& arrays_in(const std::string& group) const;

 private:
  /// In a bucket, only what has metadata is there.
  std::optional<Node> remote_node(const std::string& path) const;
  std::filesystem::path folder(const std::string& path) const;
  bool holds_only(const std::string& group, const std::set<std::string>& names) const;
  void require_writable(const std::string& path) const;

  std::filesystem::path store_;
  bool is_remote_;
  std::optional<Hierarchy> hierarchy_;
  int version_ = 0;
  std::set<std::string> going_;
  std::set<std::string> emptied_;
  mutable std::map<std::string, std::map<std::string, DatasetInfo>> staying_;
};

}  // namespace headrace::io::zarr
