#include "io/chunked/mapping.hpp"

#include <sys/mman.h>

#include <thread>

#include "io/formats/hdf5/write/output.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("threads write stretches of any length and alignment through a mapping") {
  const TemporaryFolder folder;
  Dice dice(1);
  std::vector<std::byte> wanted(25 * MiB + 123);
  for (auto& byte : wanted) byte = static_cast<std::byte>(dice.between(1, 255));
  const io::FileLock file_lock(folder / "a", {});
  const io::PendingFile pending(file_lock, nullptr, false);
  const auto& file = pending.file();
  file.write(std::ssize(wanted) - 1, std::span(wanted).last(1));
  void* data =
      ::mmap(nullptr, wanted.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  REQUIRE(data != MAP_FAILED);
  {
    // Some of it goes to the disk while it is being written.
    io::Mapping mapping(file, static_cast<std::byte*>(data), std::ssize(wanted), 24 * MiB);
    std::vector<std::jthread> threads;
    for (std::int64_t at = 0, length = 0; at < std::ssize(wanted); at += length) {
      length = std::min(std::ssize(wanted) - at, dice.between(1, dice.one_in(2) ? 3 * MiB : 1000));
      threads.emplace_back(
          [&, at, length] { mapping.write(at, std::span(wanted).subspan(at, length)); });
    }
  }
  std::vector<std::byte> got(wanted.size());
  file.read(0, got);
  CHECK(got == wanted);
}

TEST_CASE("a dataset that may be mapped is written whole, whatever the file system") {
  const TemporaryFolder folder;
  const auto values = arange(5'000'001).to_vector<std::int64_t>();
  const Shape shape{std::ssize(values)};
  const io::FileLock file_lock(folder / "a.h5", {});
  io::hdf5::OutputFile file(
      file_lock, nullptr,
      {{{.path = "/x", .dtype = DType::int64, .shape = shape, .mapped = true}}});
  file.sink(0)->write(shape, Box::whole(shape), std::as_bytes(std::span(values)).data(), {});
  file.finish();
  file.pending().publish();
  CHECK(open(folder / "a.h5").to_vector<std::int64_t>() == values);
}

}  // namespace
}  // namespace headrace::test
