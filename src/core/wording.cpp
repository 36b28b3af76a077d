// Messages are written with the command's flags, and this puts them into each front end's words.
#include <array>
#include <atomic>
#include <cctype>

#include "core/errors.hpp"

namespace headrace {
namespace {

std::atomic<FrontEnd> speaker = FrontEnd::cpp;

/// For the command, Python and C++.
constexpr std::array<std::array<std::string_view, 3>, 27> phrases{{
    {"--allow-copy", "allow_copy=True", "SaveOptions::allow_copy"},
    {"--allow-missing-sources", "allow_missing_sources=True", "OpenOptions::allow_missing_sources"},
    {"--attr", "attr", "JobOptions::attributes"},
    {"--device cpu", "options(device='cpu')", "EngineOptions::device = \"cpu\""},
    {"--device-memory", "the option device_memory", "EngineOptions::device_memory_bytes"},
    {"--dims", "dims", "SaveOptions::dims"},
    {"--except", "exclude", "CopyOptions::except"},
    {"--follow", "follow=True", "JobOptions::follow"},
    {"--host-memory", "the option host_memory", "EngineOptions::host_memory_bytes"},
    {"--json", "run_job", "JobOptions::json"},
    {"--mpi", "ranks", "EngineOptions::ranks"},
    {"--overflow wrap", "options(overflow='wrap')", "EngineOptions::overflow = Overflow::wrap"},
    {"--overwrite", "overwrite=True", "SaveOptions::overwrite"},
    {"--pack", "pack", "JobOptions::pack"},
    {"--part", "part", "JobOptions::part"},
    {"--pyramid", "pyramid=True", "SaveOptions::pyramid"},
    {"--resume", "resume=True", "JobOptions::resume"},
    {"--scratch", "the option scratch", "EngineOptions::scratch"},
    {"--set", "params", "Job::set_parameter"},
    {"--shard-shape", "shard_shape", "SaveOptions::shard_shape"},
    {"--shards", "shards", "SaveOptions::shards"},
    {"--stack", "stack=True", "OpenOptions::stack"},
    {"--strict", "the option strict", "EngineOptions::strict"},
    {"--table", "table", "JobOptions::table"},
    {"--zarr-format", "zarr_format", "SaveOptions::zarr_format"},
    {"'headrace ls'", "headrace.ls", "list_datasets"},
    {"'headrace view --png'", "headrace.view", "view"},
}};

}  // namespace

void set_front_end(FrontEnd front_end) { speaker = front_end; }
FrontEnd front_end() { return speaker; }

std::string in_own_words(std::string_view text) {
  std::string result(text);
  for (const auto& phrase : phrases) {
    const auto own = phrase.at(static_cast<std::size_t>(front_end()));
    for (auto at = result.find(phrase[0]); at != std::string::npos;
         at = result.find(phrase[0], at + 1)) {
      const char next = result[at + phrase[0].size()];
      if (std::isalpha(static_cast<unsigned char>(next)) == 0 && next != '-' && next != '=')
        result.replace(at, phrase[0].size(), own);
    }
  }
  return result;
}

}  // namespace headrace
