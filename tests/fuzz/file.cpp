// Any file is either refused with an Error, or listed and read. An input that starts with a brace
// is a Zarr array: its metadata, a zero byte, and its first chunk or shard.
#include <unistd.h>

#include <fstream>
#include <headrace/headrace.hpp>

namespace {

namespace fs = std::filesystem;
namespace hr = headrace;

void put(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

void put_array(const fs::path& store, std::string_view bytes) {
  const auto metadata = bytes.substr(0, bytes.find('\0'));
  const bool is_version_2 = metadata.find("\"chunks\"") != std::string_view::npos;
  put(store / (is_version_2 ? ".zarray" : "zarr.json"), metadata);
  if (metadata.size() < bytes.size())
    put(store / (is_version_2 ? "0.0" : "c/0/0"), bytes.substr(metadata.size() + 1));
}

void read(const fs::path& path) {
  static hr::Engine engine({.device = "cpu", .host_memory_bytes = 32 << 20, .threads = 1});
  hr::list_groups(path);
  for (const auto& dataset : hr::list_datasets(path)) {
    const auto x = hr::open(path, dataset.path);
    if (x.nbytes() > 1 << 14) continue;
    std::vector<std::byte> values(x.nbytes());
    engine.run({{x, values}});
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto path = fs::temp_directory_path() / ("headrace-fuzz-" + std::to_string(::getpid()));
  const std::string_view bytes(data, size);
  bytes.starts_with('{') ? put_array(path, bytes) : put(path, bytes);
  try {
    // HDF5 is parsed by its own library.
    if (bytes.find("\211HDF") == std::string_view::npos) read(path);
  } catch (const hr::Error&) {
    fs::remove_all(path);
    return 0;
  }
  fs::remove_all(path);
  return 0;
}
