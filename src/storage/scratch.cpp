#include "storage/scratch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "storage/flat.hpp"

namespace headrace::storage {
namespace {

File nameless_file(const std::filesystem::path& folder) {
  auto path = (folder / ".headrace-scratch-XXXXXX").string();
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    fail<ResourceError>("{}: cannot hold scratch files: {}; choose another folder with --scratch",
                        printable(folder.string()), system_message(errno));
  }
  ::unlink(path.c_str());
  return {descriptor, fmt::format("a scratch file in {}", printable(folder.string()))};
}

}  // namespace

ScratchArray::ScratchArray(const std::filesystem::path& folder, Layout layout)
    : layout_(std::move(layout)), file_(nameless_file(folder)) {
  file_.reserve(element_count(layout_.shape) * width(layout_.dtype));
}

std::int64_t ScratchArray::read(const Region& region, std::byte* to, std::span<std::byte> scratch,
                                Route /*route*/) const {
  try {
    return read_flat([&](auto at, auto into) { file_.read(at, into); },
                     Placement::dense(layout_.shape, width(layout_.dtype)), region.parts, to,
                     scratch);
  } catch (const InputError& error) {
    fail<ResourceError>("a scratch file cannot be read back: {}", error.what());
  }
}

std::int64_t ScratchArray::write(const Shape& space, const Box& box, const std::byte* from,
                                 std::span<std::byte> /*scratch*/) {
  return write_flat([&](auto at, auto bytes) { file_.write(at, bytes); },
                    Placement::dense(space, width(layout_.dtype)), box, from);
}

std::filesystem::path default_scratch_folder() {
  std::error_code missing;
  auto folder = std::filesystem::temp_directory_path(missing);
  struct statfs system {};
  const bool on_disk = ::statfs(folder.c_str(), &system) == 0 && system.f_type != TMPFS_MAGIC;
  return on_disk ? folder : "/var/tmp";
}

}  // namespace headrace::storage
