#include <headrace/inspect.hpp>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/ranks.hpp"
#include "engine/rates_file.hpp"
#include "engine/settings.hpp"
#include "exec/pools.hpp"
#include "graph/identity.hpp"
#include "io/formats/advice.hpp"
#include "io/formats/open.hpp"
#include "io/remote/http.hpp"
#include "io/remote/url.hpp"
#include "platform/host.hpp"
#include "platform/library.hpp"

namespace headrace {

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file) {
  const auto place = io::without_secrets(file);
  const auto expected = io::store_of(place).expect(place);
  return io::format_to_read(place).list_datasets(place);
}

std::vector<GroupInfo> list_groups(const std::filesystem::path& file) {
  const auto place = io::without_secrets(file);
  const auto expected = io::store_of(place).expect(place);
  const auto list = io::format_to_read(place).list_groups;
  return list != nullptr ? list(place) : std::vector<GroupInfo>();
}

Listing list_part(const std::filesystem::path& file, std::string_view path, int depth) {
  const auto place = io::without_secrets(file);
  const auto expected = io::store_of(place).expect(place);
  const io::Subtree part{io::plain_path(path), depth};
  const auto list = io::format_to_read(place).list_part;
  if (list != nullptr) return list(place, part);
  const Listing all{list_datasets(file), list_groups(file)};
  auto listing = all;
  const auto is_outside = [&](const auto& each) { return !part.holds(io::plain_path(each.path)); };
  std::erase_if(listing.datasets, is_outside);
  std::erase_if(listing.groups, is_outside);
  if (part.root == "/" || !listing.datasets.empty() || !listing.groups.empty()) return listing;
  std::vector<std::string> paths;
  for (const auto& each : all.groups) paths.push_back(each.path);
  for (const auto& each : all.datasets) paths.push_back(each.path);
  io::refuse_part(place, part, std::move(paths));
}

Attribute read_texts(const std::filesystem::path& file, const DatasetInfo& dataset) {
  const auto place = io::without_secrets(file);
  const auto [shape, texts] = io::open_texts(place, dataset);
  if (!texts)
    fail<InputError>("{}:{} is no text of up to 64 MiB", printable(place.string()),
                     printable(dataset.path));
  return {*texts, shape};
}

std::vector<std::filesystem::path> find_files(const std::filesystem::path& pattern) {
  return io::store_of(pattern).find(io::without_secrets(pattern), {});
}

std::string fingerprint(const std::vector<Array>& arrays, std::string_view text) {
  return digest_of(graph::fingerprint(nodes_of(arrays), graph::Inputs::by_state).append(text));
}

std::vector<Finding> inspect_machine() {
  std::vector<Finding> findings{
      {"cpu", true,
       fmt::format("{} threads, {} loops", threads_of({}), backends::host_instructions())},
      {"host memory", true, format_bytes(platform::free_host_bytes()) + " free"},
  };
  for (const auto& format : io::formats()) {
    if (format.library_version != nullptr)
      findings.push_back({std::string(format.name), true, format.library_version()});
  }
  findings.push_back(platform::finding("Blosc2", io::blosc2_codec.library));
  findings.push_back(platform::finding("zfp", io::zfp_codec.library));
  findings.push_back(platform::finding("libcurl", io::http::library_version));
  findings.push_back({"TBB", true, exec::tbb_version()});
  std::ranges::move(backends::host_libraries(), std::back_inserter(findings));
  findings.push_back(platform::finding("MPI", mpi_library_path));
  for (const auto* backend : backends::gpus())
    std::ranges::move(backend->inspect(), std::back_inserter(findings));
  const auto cache = completed({}).cache;
  findings.push_back({"kernel cache", !cache.empty(),
                      cache.empty() ? "set HEADRACE_CACHE or HOME" : printable(cache.string())});
  const auto rates = rates_path(cache);
  const bool measured = load_rates(cache).has_value();
  auto detail = printable(rates.string());
  if (std::error_code absent; !measured) {
    detail = (exists(rates, absent) ? detail + " is damaged or from another version; " : "") +
             "auto uses defaults until `headrace bench` has run";
  }
  findings.push_back({"measured rates", measured, detail});
  return findings;
}

std::string_view version() { return HEADRACE_VERSION; }

}  // namespace headrace
