// A format turns a store's bytes into descriptions of arrays, and writes a file in one transaction.
// To add one, see CONTRIBUTING.md.
#pragma once

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/inspect.hpp>

#include "core/types/stored.hpp"
#include "io/formats/transaction.hpp"
#include "io/store/store.hpp"

namespace headrace::io {

struct OpenRequest {
  /// Of the array. If it is empty, the format fills in that of the file's only numeric one.
  std::string name;
  std::vector<std::string> members{};  ///< A path through its compound type.
  Retention retention = Retention::pinned;
  bool allow_missing_sources = false;
  bool wants_only_stamps =
      false;  ///< Of an output, which may then be of a format that cannot be read.
};

/// Something that a format's lists leave out.
struct Oddity {
  std::string path;  ///< PATH@NAME for an attribute.
  std::string what;
};

/// A path that names no array, though its file is sound.
class NoSuchArray : public InputError {
 public:
  using InputError::InputError;
};

/// What is to be listed.
struct Subtree {
  /// Whether that is `root`, or near enough below it.
  bool holds(std::string_view path) const {
    if (path == root) return true;
    const auto start = root == "/" ? 0 : root.size();
    return path.starts_with(root) && path[start] == '/' &&
           (depth == 0 || std::ranges::count(path.substr(start), '/') <= depth);
  }

  std::string root = "/";  ///< With one slash before each name.
  int depth = 0;
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;  ///< In lower case, with the dot.
  /// Given a file's first KiB.
  bool (*recognises)(std::string_view start) = nullptr;
  bool is_folder = false;
  /// If not, an output cannot say how it is packed, and so gets its decoded values.
  bool has_attributes = false;
  bool has_names = false;  ///< If not, a file is one array.

  // These throw InputError.
  Stored (*open)(const std::filesystem::path& file, OpenRequest& request);
  std::vector<DatasetInfo> (*list_datasets)(const std::filesystem::path& file);
  std::vector<GroupInfo> (*list_groups)(const std::filesystem::path& file) = nullptr;
  /// Without it, the whole of both lists is made.
  Listing (*list_part)(const std::filesystem::path& file, const Subtree& part) = nullptr;
  /// Null unless that is strings, or rows of characters, and fits in memory.
  Texts (*open_texts)(const std::filesystem::path& file, const std::string& path) = nullptr;
  /// Those of the file itself.
  Attributes (*root_attributes)(const std::filesystem::path& file) = nullptr;
  std::vector<Oddity> (*list_oddities)(const std::filesystem::path& file) = nullptr;

  /// It creates nothing yet.
  std::unique_ptr<Transaction> (*begin)(const std::filesystem::path& file,
                                        graph::Compute compute) = nullptr;

  std::string (*library_version)() = nullptr;
};

/// The first is for files whose name and contents say nothing.
std::span<const Format> formats();

/// By its extension. Null if no format has that.
const Format* format_named_by(const std::filesystem::path& file);
/// For a new file. Throws ProgramError if its extension is that of a format which is not written.
const Format& format_to_write(const std::filesystem::path& file);
/// By its first bytes, or else by its extension.
const Format& format_to_read(const std::filesystem::path& file);

/// Bytes with no header, if the name of a dataset describes them. Otherwise null.
const Format* format_described_by(std::string_view name);

}  // namespace headrace::io
