// An array as files describe it: its values, and what is said about them.
#pragma once

#include <filesystem>
#include <headrace/attribute.hpp>
#include <memory>

#include "core/packing.hpp"
#include "core/source.hpp"

namespace headrace {

struct Stored;
using StoredPtr = std::shared_ptr<const Stored>;
using Texts = std::shared_ptr<const std::vector<std::string>>;

/// An axis. Its coordinate, if it has one, is of its length, and holds either numbers or texts.
struct Dimension {
  std::string name{};  ///< Empty if it has none.
  StoredPtr coordinate{};
  Texts texts{};
  std::string warning{};  ///< Why it lacks a coordinate that the files have.
};

/// What one file gives to an array that joins several along its first axis.
struct Portion {
  std::string label;
  std::int64_t length = 0;
  Packing packing;
};

struct Stored {
  std::string label{};  ///< "run.h5:/t", printable.
  Shape shape{};
  std::shared_ptr<const Source> source{};  ///< Null for compound values, which only have members.
  std::vector<std::filesystem::path> files{};  ///< Those that were named.

  Attributes attributes{};  ///< Those that all files share, and the first one's packing.
  /// For each attribute in which the files differ, the first that differs from the first file.
  std::map<std::string, std::string, std::less<>> varying{};
  std::string unread_attributes{};      ///< If they could not be read, why not.
  std::vector<Dimension> dimensions{};  ///< One for each axis. A coordinate has none.
  /// Empty unless the files differ in their packing or units.
  std::vector<Portion> portions{};

  std::vector<std::string> members{};
  /// Takes one of `members`. If that is itself an array, its axes come last.
  std::function<StoredPtr(const std::string&)> open_member{};
};

}  // namespace headrace
