// An array as files describe it: its values, and what is said about them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <set>

#include "core/cf/packing.hpp"
#include "core/types/source.hpp"

namespace headrace {

struct Stored;
using StoredPtr = std::shared_ptr<const Stored>;
using Texts = std::shared_ptr<const std::vector<std::string>>;

/// What a dataset is, whichever name or link leads to it.
struct DatasetId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t address = 0;  ///< In its file.
  auto operator<=>(const DatasetId&) const = default;
};

/// An axis. Its coordinate, if it has one, is of its length, and holds either numbers or texts.
struct Dimension {
  std::string name{};  ///< Empty if it has none.
  StoredPtr coordinate{};
  Texts texts{};
  DatasetId id{};         ///< Of the dataset that holds those, in the first file.
  std::string warning{};  ///< Why it lacks a coordinate that the files have.
};

/// What one file gives to an array that joins several along its first axis.
struct Portion {
  std::string label;
  std::int64_t length = 0;
  Packing packing;
};

struct Stored {
  /// That of the first file. It must have a source.
  Packing packing() const { return {attributes, source->layout().dtype, conventions}; }

  std::string label{};  ///< "run.h5:/t", printable.
  Shape shape{};
  std::shared_ptr<const Source> source{};  ///< Null for compound values, which only have members.
  std::vector<std::filesystem::path> files{};  ///< Those that were named.
  DatasetId id{};                              ///< In the first file.
  std::set<DatasetId> datasets{};  ///< All that its values come from, virtual ones' sources too.

  Attributes attributes{};  ///< Those that all files share, and the first one's packing.
  Conventions conventions = Conventions::plain;
  /// For each attribute in which the files differ, the first that differs from the first file.
  std::map<std::string, std::string, std::less<>> varying{};
  std::string unread_attributes{};      ///< If they could not be read, why not.
  std::string unread_packing{};         ///< The same for those that say what the values mean.
  std::vector<Dimension> dimensions{};  ///< One for each axis. A coordinate has none.
  /// Empty unless the files differ in their packing or units.
  std::vector<Portion> portions{};

  bool is_being_written = false;  ///< Whether another program was adding to one of its files.
  /// Then, if that adds frames to it: how many of the first are final, given a number that are
  /// known to be.
  std::function<std::int64_t(std::int64_t)> finished_frames{};

  bool is_image = false;  ///< Whether it is a single picture, so that several make a stack.

  /// The dataset that NeXus names for each axis, or "". Empty if it names none.
  std::vector<std::string> nexus_axes{};
  /// Of the NeXus group that was named in its place, if that was in a single file.
  Attributes group_attributes{};
  /// Opens what its attributes call by this name, such as its bounds. If that lies along the axis
  /// that joins its files, it is joined too. It gives null if there is none, and may itself be
  /// null.
  std::function<StoredPtr(const std::string& name)> open_beside{};
  /// Those on which its first and its last file agree. It may be null.
  std::function<Attributes()> file_attributes{};
  Texts texts{};  ///< Only for what was opened beside another, instead of a source.

  std::vector<std::string> members{};
  /// Takes one of `members`. If that is itself an array, its axes come last.
  std::function<StoredPtr(const std::string&)> open_member{};
};

}  // namespace headrace
