#include "io/arrays/scratch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "io/chunked/flat.hpp"

namespace headrace::io {

File nameless_file(const std::filesystem::path& folder) {
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (rlimit files{};
      descriptor < 0 && errno == EMFILE && ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    if (std::exchange(files.rlim_cur, files.rlim_max) < files.rlim_max &&
        ::setrlimit(RLIMIT_NOFILE, &files) == 0)
      return nameless_file(folder);
    fail<ResourceError>(
        "each array in scratch is an open file, and the system allows {} of those; keep fewer at "
        "once, or raise `ulimit -Hn`",
        files.rlim_max);
  }
  if (descriptor < 0) {
    // Some file systems, such as NFS, make no file without a name. A kill here leaves an empty one.
    auto path = (folder / ".headrace-scratch-XXXXXX").string();
    descriptor = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) ::unlink(path.c_str());
  }
  if (descriptor < 0) {
    fail<ResourceError>("{}: cannot hold scratch files: {}; choose another folder with --scratch",
                        printable(folder.string()), system_message(errno));
  }
  return {descriptor, fmt::format("a scratch file in {}", printable(folder.string()))};
}

ScratchArray::ScratchArray(const std::filesystem::path& folder, Layout layout)
    : ScratchArray(std::make_shared<File>(nameless_file(folder)), std::move(layout)) {}

ScratchArray::ScratchArray(std::shared_ptr<const File> file, Layout layout,
                           std::shared_ptr<Checksums> checksums)
    : layout_(std::move(layout)), file_(std::move(file)), checksums_(std::move(checksums)) {
  file_->reserve(byte_count(layout_.shape, layout_.dtype));
}

std::int64_t ScratchArray::read(const Region& region, std::byte* to, std::span<std::byte> spare,
                                Route /*route*/) const {
  try {
    const auto read = [&](auto at, auto into) { file_->read(at, into); };
    if (layout_.chunks.empty())
      return read_flat(read, Placement::dense(layout_.shape, width(layout_.dtype)), region.parts,
                       to, spare);
    std::int64_t bytes = 0;
    for_each_chunk(region, layout_.chunks, [&](const ChunkParts& chunk) {
      const auto box = intersection({chunk.origin, layout_.chunks}, Box::whole(layout_.shape));
      bytes += read_flat(read, Placement::dense(box.extent, width(layout_.dtype), offset_of(box)),
                         chunk.parts, to, spare);
    });
    return bytes;
  } catch (const InputError& error) {
    fail<ResourceError>("a scratch file cannot be read back: {}", error.what());
  }
}

std::int64_t ScratchArray::write(const Shape& space, const Box& box, const std::byte* from,
                                 std::span<std::byte> spare) {
  const auto item = width(layout_.dtype);
  if (layout_.chunks.empty())
    return write_flat([&](auto at, auto bytes) { write_bytes(at, bytes); },
                      Placement::dense(space, item), box, from);
  for (const auto& chunk : Grid::regular(space, layout_.chunks).cells_in(box)) {
    Part part = dense_part(chunk);
    std::ranges::transform(part.start, box.start, part.start.begin(), std::minus<>());
    gather(from, Placement::dense(box.extent, item), {&part, 1}, spare.data());
    write_bytes(offset_of(chunk), spare.first(element_count(chunk.extent) * item));
  }
  return element_count(box.extent) * item;
}

void ScratchArray::write_bytes(std::int64_t offset, std::span<const std::byte> bytes) const {
  file_->write(offset, bytes);
  if (checksums_) checksums_->add(offset, bytes);
}

std::int64_t ScratchArray::offset_of(const Box& chunk) const {
  const auto steps = pitches(layout_.shape);
  std::int64_t offset = 0;
  std::int64_t outer = width(layout_.dtype);
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    offset += outer * chunk.start[axis] * steps[axis];
    outer *= chunk.extent[axis];
  }
  return offset;
}

std::filesystem::path default_scratch_folder() {
  std::error_code missing;
  auto folder = std::filesystem::temp_directory_path(missing);
  struct statfs system {};
  const bool on_disk = ::statfs(folder.c_str(), &system) == 0 && system.f_type != TMPFS_MAGIC;
  return on_disk ? folder : "/var/tmp";
}

}  // namespace headrace::io
