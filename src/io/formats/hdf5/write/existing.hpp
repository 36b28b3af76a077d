// What is already at an output's path, and how much of it must be kept.
#pragma once

#include <map>
#include <set>

#include "io/formats/hdf5/netcdf.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"
#include "io/store/file.hpp"

namespace headrace::io::hdf5 {

/// The comment on a scale or a companion that Headrace added, which goes when its last user does.
/// netCDF does not show comments.
constexpr std::string_view own_scale_comment = "A dimension of a result of Headrace's";
/// That on a group whose attributes Headrace gave it.
constexpr std::string_view own_group_comment = "A group of results of Headrace's";

class ExistingFile {
 public:
  /// Null if there is no file. No libhdf5 can open it for writing while this lives. Throws
  /// ProgramError if it is no HDF5 file, and ResourceError if it may not be changed.
  /// If it `goes`, it is taken to be empty.
  static std::unique_ptr<ExistingFile> open(const std::filesystem::path& path, bool goes = false);

  Model model() const;
  /// Where a variable of this shape is stored, which is elsewhere if a dimension has its name.
  std::string path_for(const std::string& variable, const Shape& shape) const;

  /// Makes room for new datasets, each with whether it may replace one. Throws ProgramError.
  void admit(const std::map<std::string, bool>& paths);
  /// Throws ProgramError if something else has its name, or it would replace an attribute unasked.
  void admit(const OutputGroup& group) const;

  /// What will be at a path once those are gone.
  struct Occupant {
    std::optional<std::int64_t> scale_length{};  ///< If it is a scale with one axis.
    bool has_values = false;
    bool unlimited = false;
  };
  std::optional<Occupant> occupant(const std::string& path) const;

  /// The dimension that a new one at this path would hide: one of that name in a group above, which
  /// a variable of this group or of one below uses.
  std::optional<std::string> hidden_by(const std::string& path) const;

  /// A dataset or link that goes.
  struct Removal {
    std::vector<Attachment> scales{};
    std::vector<Attachment> users{};  ///< Those that stay, and need the new dataset as their scale.
    std::int64_t length = 0;
    bool unlimited = false;
    std::int32_t dimension_number = -1;
  };

  /// Frees the half MiB that libhdf5 holds. Only the members below work after it.
  void close();

  const std::map<std::string, Removal>& removals() const { return removals_; }
  /// Whether anything stays, so that the new file must start as a clone.
  bool holds_more() const { return holds_more_; }
  /// If not: the attributes of the groups that the new file must make again.
  const std::map<std::string, Attributes>& own_groups() const { return own_groups_; }
  /// Those that are named after this file, and that nothing which stays refers to.
  const std::vector<std::string>& replaced_shard_folders() const { return replaced_folders_; }
  /// For the i-th new scale. netCDF gives a scale without a number the one after the highest that
  /// it has met so far, so room for all of those is left before each new one.
  std::int32_t free_dimension_number(std::int32_t i) const {
    return highest_number_ + (i + 1) * (unnumbered_ + 1);
  }
  const File& file() const { return file_; }

 private:
  ExistingFile(std::filesystem::path path, File file)
      : path_(std::move(path)), file_(std::move(file)) {}

  /// False if the path is free. Throws if a group on the way is not one of this file's.
  bool has_link(const std::string& path) const;
  void remove(const std::string& path);
  void remove_orphans();
  void remove_orphaned_companions();
  /// Whether it has attributes that only a clone would keep.
  bool needs_cloning(const std::string& group, hid_t object);
  void take_stock();
  std::vector<std::string> unneeded_shard_folders() const;

  std::filesystem::path path_;
  File file_;
  Handle id_;  ///< Not valid for an empty file.
  std::map<std::string, Removal> removals_;
  std::map<std::string, Attributes> own_groups_;
  std::map<hobj_ref_t, std::string> scale_paths_;
  std::vector<std::string> replaced_folders_;
  bool holds_more_ = false;
  std::int32_t highest_number_ = -1;
  std::int32_t unnumbered_ = 0;
};

/// By the file that is there, which may be null, and by its name.
Model model_of(const std::filesystem::path& path, const ExistingFile* old);

}  // namespace headrace::io::hdf5
