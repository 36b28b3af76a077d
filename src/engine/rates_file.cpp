#include "engine/rates_file.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/errors.hpp"

namespace headrace {
namespace {

using plan::Rates;

/// Raise it when a rate changes its meaning, so that figures measured the old way are ignored.
constexpr int rates_version = 2;

constexpr std::array<std::pair<const char*, double Rates::*>, 9> rate_names{{
    {"thread_read", &Rates::thread_read},
    {"thread_write", &Rates::thread_write},
    {"file_write", &Rates::file_write},
    {"upload", &Rates::upload},
    {"download", &Rates::download},
    {"codecs", &Rates::codecs},
    {"arithmetic", &Rates::arithmetic},
    {"gpu_arithmetic", &Rates::gpu_arithmetic},
    {"gpu_startup_seconds", &Rates::gpu_startup_seconds},
}};

}  // namespace

std::filesystem::path rates_path(const std::filesystem::path& cache) {
  utsname system{};
  ::uname(&system);
  std::string host = system.nodename;
  std::erase(host, '/');
  return cache / (host + ".rates");
}

std::optional<Rates> load_rates(const std::filesystem::path& cache) {
  if (cache.empty()) return std::nullopt;
  std::ifstream file(rates_path(cache));
  auto values = nlohmann::json::parse(file, nullptr, false);
  if (!values.is_object() || values["version"] != rates_version) return std::nullopt;
  Rates rates;
  for (const auto& [name, rate] : rate_names) {
    rates.*rate = values[name].is_number() ? values[name].get<double>() : 0;
    if (rates.*rate < 1e-9 || rates.*rate > 1e15) return std::nullopt;
  }
  return rates;
}

void save_rates(const std::filesystem::path& cache, const Rates& rates) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directories(cache, error)) fs::permissions(cache, fs::perms::owner_all, error);
  const auto path = rates_path(cache);
  const auto temporary = fmt::format("{}.{}", path.string(), ::getpid());
  std::ofstream file(temporary);
  nlohmann::json values{{"version", rates_version}};
  for (const auto& [name, rate] : rate_names) values[name] = rates.*rate;
  file << values.dump(2) << '\n';
  file.close();
  if (file && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  fs::remove(temporary, error);
  fail<ResourceError>("{}: {}", printable(path.string()), system_message(cause));
}

}  // namespace headrace
