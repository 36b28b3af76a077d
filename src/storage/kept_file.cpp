#include "storage/kept_file.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/errors.hpp"

namespace headrace::storage {

void KeptFile::note(const Place& place) {
  if (awaited() == nullptr) places.push_back(place);
  if (places[noted++] != place) throw Unsuitable("its output was laid out otherwise");
}

void KeptFile::replace(const File& skeleton, const std::filesystem::path& name) {
  const auto check = [&](bool done) {
    if (!done)
      fail<ResourceError>("{}: cannot be completed: {}", printable(path.string()),
                          system_message(errno));
  };
  const auto size = skeleton.status().st_size;
  check(::ftruncate(file->descriptor(), size) == 0);
  std::ranges::sort(places, {}, &Place::offset);
  places.push_back({.offset = size});
  std::vector<std::byte> buffer(std::min<std::int64_t>(size, MiB));
  std::int64_t from = 0;
  for (const auto& place : places) {
    for (; from < place.offset; from += std::ssize(buffer)) {
      const auto part = std::span(buffer).first(std::min(place.offset - from, std::ssize(buffer)));
      check(::pread(skeleton.descriptor(), part.data(), part.size(), from) == std::ssize(part));
      file->write(from, part);
    }
    from = place.offset + place.bytes;
  }
  // After a rename over another file, ext4 would first write this one out.
  check(::unlink(name.c_str()) == 0 && ::rename(path.c_str(), name.c_str()) == 0);
}

}  // namespace headrace::storage
