#include "platform/disk_cache.hpp"

#include <fmt/format.h>

#include <fstream>
#include <optional>
#include <random>
#include <sstream>

namespace headrace::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 16;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

fs::path entry_path(const fs::path& folder, const std::string& key) {
  return folder / (digest(key) + ".kernel");
}

std::optional<std::string> load_cached(const fs::path& folder, const std::string& key) {
  if (folder.empty()) return std::nullopt;
  const auto entry = contents_of(entry_path(folder, key));
  if (!entry.starts_with(key) || entry.size() < key.size() + digest_size) return std::nullopt;
  auto value = entry.substr(key.size() + digest_size);
  if (entry.compare(key.size(), digest_size, digest(value)) != 0) return std::nullopt;
  return value;
}

void save_cached(const fs::path& folder, const std::string& key, const std::string& value) {
  if (folder.empty()) return;
  std::error_code ignored;
  if (fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  const auto path = entry_path(folder, key);
  const auto temporary = fmt::format("{}.{:08x}", path.string(), std::random_device()());
  std::ofstream(temporary, std::ios::binary) << key << digest(value) << value;
  fs::rename(temporary, path, ignored);
}

}  // namespace

std::string contents_of(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

std::string cached(const fs::path& folder, const std::string& key,
                   const std::function<std::string()>& make) {
  if (auto known = load_cached(folder, key)) return *known;
  auto value = make();
  save_cached(folder, key, value);
  return value;
}

}  // namespace headrace::platform
