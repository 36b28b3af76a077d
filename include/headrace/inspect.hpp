// Looking at files and at the machine.
#pragma once

#include <filesystem>
#include <headrace/attribute.hpp>

#pragma GCC visibility push(default)
namespace headrace {

struct DatasetInfo {
  std::string path;              ///< As the file has it: pass it through `printable` to show it.
  std::string type{};            ///< A dtype's name, or "string", "compound" and the like.
  std::optional<Shape> shape{};  ///< Nothing for HDF5's null dataspace.
  Shape chunks{};                ///< Empty if it is not chunked.
  std::vector<std::string> filters{};
  std::uint64_t stored_bytes = 0;
  std::string problem{};  ///< Why the rest is not known. If `type` is empty, only the path is.
  bool is_virtual = false;
  std::vector<std::string> members{};  ///< Of a compound type.
  std::vector<std::string> dims{};  ///< A name for each axis, which may be empty, or none at all.
  Attributes attributes{};
  Shape shards{};                        ///< Of a Zarr array that has some.
  std::vector<std::size_t> unlimited{};  ///< The axes along which it can grow.
};

struct GroupInfo {
  std::string path;
  Attributes attributes{};
  std::string problem{};  ///< If those cannot be read, why not.
};

/// These are in the order of their paths.
std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file);
std::vector<GroupInfo> list_groups(const std::filesystem::path& file);

struct Listing {
  std::vector<DatasetInfo> datasets;
  std::vector<GroupInfo> groups;
};
/// A dataset, or a group with what lies up to `depth` levels below it. 0 sets no limit. Throws
/// InputError.
Listing list_part(const std::filesystem::path& file, std::string_view path, int depth = 0);

/// A dataset of strings, or of rows of characters. Throws InputError.
Attribute read_texts(const std::filesystem::path& file, const DatasetInfo& dataset);

/// A device or library, and either what it is or why it cannot be used.
struct Finding {
  std::string subject;
  bool usable = true;
  std::string detail;
};

std::vector<Finding> inspect_machine();

std::string_view version();

}  // namespace headrace
#pragma GCC visibility pop
