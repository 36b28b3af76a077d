#include "api/settings.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "api/ranks.hpp"
#include "core/errors.hpp"
#include "cuda/device.hpp"
#include "exec/pools.hpp"

namespace headrace {
namespace {

constexpr int most_threads = 1024;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() && value >= 0
             ? std::optional(value)
             : std::nullopt;
}

std::filesystem::path default_cache() {
  if (const auto own = environment("HEADRACE_CACHE"); !own.empty()) return own;
  if (const auto shared = environment("XDG_CACHE_HOME"); !shared.empty())
    return shared + "/headrace";
  const auto home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/headrace";
}

void read_environment(EngineOptions& options) {
  if (options.device.empty()) options.device = environment("HEADRACE_DEVICE");
  if (options.scratch.empty()) options.scratch = environment("HEADRACE_SCRATCH");
  if (options.cache.empty()) options.cache = default_cache();
  if (const auto text = environment("HEADRACE_THREADS"); options.threads == 0 && !text.empty()) {
    const auto count = whole_number(text);
    if (!count) fail<ProgramError>("HEADRACE_THREADS: '{}' is not a count", printable(text));
    options.threads = *count;
  }
  if (const auto text = environment("HEADRACE_HOST_MEMORY");
      options.host_memory_bytes == 0 && !text.empty()) {
    try {
      options.host_memory_bytes = parse_bytes(text);
    } catch (const ProgramError& error) {
      fail<ProgramError>("HEADRACE_HOST_MEMORY: {}", error.what());
    }
  }
}

}  // namespace

exec::Host host_of(const EngineOptions& options) {
  return {.ranks = options.ranks != nullptr ? RanksAccess::seat(*options.ranks).neighbours : 1};
}

int cores_of(const EngineOptions& options) {
  return exec::usable_cores(
      options.ranks != nullptr ? RanksAccess::seat(*options.ranks).cores : exec::hardware_threads(),
      host_of(options));
}

int threads_of(const EngineOptions& options) {
  return options.threads > 0 ? options.threads : cores_of(options);
}

GpuSeat gpu_seat_of(const EngineOptions& options) {
  const auto named = cuda_ordinal(options.device).value_or(0);
  if (options.ranks == nullptr || options.device == "cpu") return {named};
  const auto& seat = RanksAccess::seat(*options.ranks);
  if (options.device.starts_with("cuda:") || seat.neighbours == 1) return {named, seat.neighbours};
  // A rank that sees one GPU may have it to itself, but cannot tell.
  const auto count = std::max(1, cuda::gpu_count());
  return {seat.number % count, static_cast<int>(ceil_div(seat.neighbours, count))};
}

Shape numbers_of(const plan::Machine& machine) {
  return {machine.staged ? 1 : 0,
          machine.budget.host,
          machine.budget.device,
          machine.threads,
          machine.streams,
          machine.tile_bytes,
          machine.trust_input ? 1 : 0,
          machine.maps_outputs ? 1 : 0};
}

void adopt_numbers(plan::Machine& machine, const Shape& numbers) {
  machine.staged = numbers.at(0) != 0;
  machine.budget = {numbers.at(1), numbers.at(2)};
  machine.threads = static_cast<int>(numbers.at(3));
  machine.streams = static_cast<int>(numbers.at(4));
  machine.tile_bytes = numbers.at(5);
  machine.trust_input = numbers.at(6) != 0;
  machine.maps_outputs = numbers.at(7) != 0;
}

std::optional<int> cuda_ordinal(std::string_view device) {
  if (device == "cuda") return 0;
  return device.starts_with("cuda:") ? whole_number(device.substr(5)) : std::nullopt;
}

EngineOptions completed(EngineOptions options) {
  read_environment(options);
  if (options.device.empty()) options.device = "auto";
  options.device = lower_case(options.device);
  if (options.device != "auto" && options.device != "cpu" && !cuda_ordinal(options.device)) {
    fail<ProgramError>("'{}' is no device; choose auto, cpu, cuda or cuda:N",
                       printable(options.device));
  }
  for (const auto& [name, count] :
       {std::pair("threads", options.threads), {"streams", options.streams}}) {
    if (count < 0 || count > most_threads)
      fail<ProgramError>("there can be 1 to {} {}, not {}", most_threads, name, count);
  }
  if (options.engines < 1) fail<ProgramError>("there cannot be {} engines", options.engines);
  const auto block = static_cast<unsigned>(options.block_threads);
  if (block != 0 && (block < 32 || block > 1024 || !std::has_single_bit(block))) {
    fail<ProgramError>("a block has 32, 64, 128, 256, 512 or 1024 threads, not {}",
                       options.block_threads);
  }
  return options;
}

std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine) {
  return fmt::format(
      R"({{"device": "{}", "threads": {}, "host_memory_bytes": {}, "device_memory_bytes": {}, )"
      R"("streams": {}, "tile_bytes": {}, "block_threads": {}, "trust_input": {}{}{}}})",
      device, machine.threads, machine.budget.host, machine.budget.device, machine.streams,
      machine.tile_bytes, options.block_threads,
      machine.staged ? machine.trust_input : options.trust_input,
      machine.ranks > 1 ? fmt::format(R"(, "ranks": {})", machine.ranks) : "",
      options.overflow == Overflow::wrap ? R"(, "overflow": "wrap")" : "");
}

}  // namespace headrace
