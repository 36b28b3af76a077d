// Looking at files and at the machine.
#pragma once

#include <filesystem>
#include <headrace/types.hpp>

namespace headrace {

struct DatasetInfo {
  std::string path;              ///< As the file has it: pass it through `printable` to show it.
  std::string type{};            ///< A dtype's name, or "string", "compound" and the like.
  std::optional<Shape> shape{};  ///< Nothing for HDF5's null dataspace.
  Shape chunks{};                ///< Empty if it is not chunked.
  std::vector<std::string> filters{};
  std::uint64_t stored_bytes = 0;
  std::string problem{};  ///< If it cannot be opened, why not; then only the path is known.
};

/// Every dataset of an HDF5 file, in the order of their paths.
std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file);

/// A device or library, and either what it is or why it cannot be used.
struct Finding {
  std::string subject;
  bool usable = true;
  std::string detail;
};

std::vector<Finding> inspect_machine();

std::string_view version();

}  // namespace headrace
