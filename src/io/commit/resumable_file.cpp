#include "io/commit/resumable_file.hpp"

#include <unistd.h>

#include <algorithm>

#include <utility>
#include "core/errors.hpp"

namespace headrace::io {

std::int64_t ResumableFile::note(Place place) {
  if (awaited() == nullptr) places.emplace_back(place).offset = has_moved ? end : place.offset;
  const auto& here = *awaited();
  in_skeleton.push_back(std::exchange(place.offset, here.offset));
  if (place != here) throw Unsuitable("its output was laid out otherwise");
  has_moved = has_moved || in_skeleton.back() != here.offset;
  end = std::max(end, here.offset + here.bytes);
  return here.offset;
}

File& ResumableFile::unite(File& skeleton, const std::filesystem::path& name) {
  if (has_moved) {
    for (std::size_t i = 0; i < in_skeleton.size(); ++i)
      copy_bytes(*file, places[i].offset, skeleton, in_skeleton[i], places[i].bytes);
    return skeleton;
  }
  const auto check = [&](bool done) {
    if (!done)
      fail<ResourceError>("{}: cannot be completed: {}", printable(path.string()),
                          system_message(errno));
  };
  const auto size = skeleton.status().st_size;
  check(::ftruncate(file->descriptor(), size) == 0);
  std::ranges::sort(places, {}, &Place::offset);
  places.push_back({.offset = size});
  std::int64_t from = 0;
  for (const auto& place : places) {
    copy_bytes(skeleton, from, *file, from, place.offset - from);
    from = place.offset + place.bytes;
  }
  // After a rename over another file, ext4 would first write this one out.
  check(::unlink(name.c_str()) == 0);
  check((keeps_its_name && ::link(path.c_str(), name.c_str()) == 0) ||
        ::rename(path.c_str(), name.c_str()) == 0);
  return *file;
}

}  // namespace headrace::io
