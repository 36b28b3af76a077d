#include "platform/disk_cache.hpp"

#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("a damaged or unwritable cache is a miss") {
  const TemporaryFolder cache;
  const auto found = [](const std::filesystem::path& folder, const char* otherwise) {
    return platform::cached(folder, "key", [&] { return otherwise; });
  };
  CHECK(found(cache.path(), "first") == "first");
  CHECK(found(cache.path(), "second") == "first");
  const auto entry = std::filesystem::directory_iterator(cache.path())->path();
  std::filesystem::resize_file(entry, std::filesystem::file_size(entry) - 1);
  CHECK(found(cache.path(), "third") == "third");
  CHECK(found(entry / "below a file", "fourth") == "fourth");
  CHECK(found(entry / "below a file", "fifth") == "fifth");
}

}  // namespace
}  // namespace headrace::test
