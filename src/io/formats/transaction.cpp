#include "io/formats/transaction.hpp"

#include "core/errors.hpp"

#include <algorithm>

namespace headrace::io {

ResumableFile* CreateOptions::kept(const PendingFile& pending, std::string_view part) const {
  return kept(pending.file_lock(), pending.old(), part);
}

ResumableFile* CreateOptions::kept(const FileLock& lock, const File* like,
                                   std::string_view part) const {
  if (checkpoints == nullptr) return nullptr;
  auto& file = checkpoints->file(fmt::format("output {}{}", number, part),
                                 resume_folder_of(lock.path()), like);
  file.keeps_its_name = is_uploaded;
  return &file;
}

bool is_dimension_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.size() <= 200 &&
         name.find('/') == std::string_view::npos && printable(name) == name;
}

bool labels_an_axis(const OutputCoordinate& coordinate) {
  return coordinate.dims == std::vector{coordinate.name};
}

void check_coordinate(const OutputCoordinate& coordinate, const std::vector<std::string>& dims,
                      const Shape& shape) {
  Shape wanted;
  for (const auto& name : coordinate.dims) {
    const auto axis = std::ranges::find(dims, name);
    wanted.push_back(axis == dims.end() ? -1 : shape[axis - dims.begin()]);
  }
  const auto& texts = coordinate.texts;
  if (!is_dimension_name(coordinate.name) || coordinate.shape != wanted ||
      (!coordinate.numbers && (!texts || std::ssize(*texts) != element_count(wanted)))) {
    fail<ProgramError>(
        "'{}', along ({}), cannot be a coordinate of an output of shape {} along ({})",
        printable(coordinate.name), listed(coordinate.dims), to_string(shape), listed(dims));
  }
}

}  // namespace headrace::io
