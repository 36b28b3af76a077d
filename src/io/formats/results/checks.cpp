#include "io/formats/results/checks.hpp"

#include "core/errors.hpp"

namespace headrace::io {

std::string normal_path(std::string_view path) {
  std::string normal;
  for (const auto& name : std::filesystem::path(path).relative_path()) {
    if (!name.empty() && name != ".") normal += "/" + name.string();
  }
  if ((normal + '/').find("/../") != std::string::npos || normal.find('\0') != std::string::npos)
    fail<ProgramError>("'{}' cannot be the name of a dataset", printable(path));
  return normal;
}

std::string group_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool lies_within(const std::string& path, const std::string& group) {
  return (path + '/').starts_with(group + '/');
}

Shape checked_chunks(Shape chunks, const graph::Node& node, std::string_view path) {
  if (chunks.size() != node.shape.size() ||
      std::ranges::any_of(chunks, [](auto length) { return length < 1 && length != -1; })) {
    fail<ProgramError>(
        "the chunks {} do not suit {}, of shape {}: each axis needs a length, or -1 for all of it",
        to_string(chunks), printable(path), to_string(node.shape));
  }
  for (std::size_t axis = 0; axis < chunks.size(); ++axis)
    chunks[axis] = chunks[axis] == -1 ? node.shape[axis] : std::min(chunks[axis], node.shape[axis]);
  if (byte_count(chunks, node.dtype) > most_chunk_bytes) {
    fail<ProgramError>("a chunk of {} would take {}, and may take at most {}", to_string(chunks),
                       format_bytes(byte_count(chunks, node.dtype)),
                       format_bytes(most_chunk_bytes));
  }
  return chunks;
}

void check_labels(const StorageOptions& options, const graph::Node& node, std::string_view path) {
  const auto& dims = options.dims;
  if (!dims.empty() && dims.size() != node.shape.size())
    fail<ProgramError>("{} has the shape {}, so it cannot have {} dimension name{}",
                       printable(path), to_string(node.shape), dims.size(),
                       dims.size() == 1 ? "" : "s");
  for (const auto& name : dims) {
    if (!name.empty() && !options.is_copy &&
        (!is_dimension_name(name) || std::ranges::count(dims, name) > 1))
      fail<ProgramError>("'{}' cannot name {} of {}", printable(name),
                         is_dimension_name(name) ? "two dimensions" : "a dimension",
                         printable(path));
  }
  for (const auto& coordinate : options.coords) check_coordinate(coordinate, dims, node.shape);
}

}  // namespace headrace::io
