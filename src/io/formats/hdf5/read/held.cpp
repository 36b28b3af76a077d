#include "io/formats/hdf5/read/held.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>

#include "io/formats/hdf5/dataset.hpp"

namespace headrace::io::hdf5 {
namespace {

/// The oldest first. There is one list for the process, as there is one limit.
std::deque<std::shared_ptr<const void>>& recent() {
  // Never destroyed, since arrays in static storage may outlast it.
  static auto& list = *new std::deque<std::shared_ptr<const void>>();
  return list;
}

/// Each file that libhdf5 has open also takes over half a MiB.
std::size_t capacity() { return std::clamp<std::size_t>(descriptor_limit() / 4, 1, 64); }

}  // namespace

std::size_t descriptor_limit() {
  struct rlimit limit {};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void keep_for_a_while(std::shared_ptr<const void> open) {
  while (recent().size() >= capacity()) recent().pop_front();
  recent().push_back(std::move(open));
}

void stop_keeping(const void* open) {
  std::erase_if(recent(), [&](const auto& each) { return each.get() == open; });
}

InputFile::InputFile(const std::filesystem::path& path, File open, Tenure tenure, std::string label)
    : path_(std::filesystem::absolute(path)),
      label_(std::move(label)),
      stamp_(open.status()),
      file_(std::make_shared<Readable>(std::move(open)), tenure, [this] {
        auto file = std::make_shared<Readable>(InputFile::open(path_));
        check_is(Stamp(file->status()));
        return file;
      }) {}

File InputFile::open(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const auto name = printable(path.string());
  if (descriptor >= 0) return {descriptor, name};
  if (errno == EMFILE)
    fail<ResourceError>("{}: {}; raise 'ulimit -n'", name, system_message(errno));
  fail<InputError>("{}: {}", name, system_message(errno));
}

void InputFile::check_unchanged() const {
  check_is(file_.kept() != nullptr ? Stamp(file_.kept()->status()) : Stamp::of(path_));
}

void InputFile::check_is(const std::optional<Stamp>& now) const {
  if (now != stamp_) fail<InputError>("{}: the file has changed since it was opened", label_);
}

}  // namespace headrace::io::hdf5
