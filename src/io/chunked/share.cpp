#include "io/chunked/share.hpp"

#include <fcntl.h>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

/// Were it open to read too, NFS would write back whole pages, over what other hosts have written.
File open_to_write(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  if (descriptor < 0)
    fail<ResourceError>("{}: cannot be written: {}; all ranks must see the same files",
                        printable(path.string()), system_message(errno));
  return {descriptor, printable(path.string())};
}

}  // namespace

Share::Share(const std::filesystem::path& file) : file_(open_to_write(file)) {}

void Share::write_chunks(const ChunkLog& log, const Shape& offsets) const {
  for (std::size_t i = 0; i < offsets.size(); ++i)
    copy_bytes(log.file(), log.places()[i].offset, file_, offsets[i], log.places()[i].bytes);
}

void Share::finish(bool synced) {
  if (synced) file_.sync();
  file_.close();
}

}  // namespace headrace::io
