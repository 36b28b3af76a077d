#include "engine/settings.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/ranks.hpp"
#include "exec/pools.hpp"

namespace headrace {
namespace {

constexpr int most_threads = 1024;
constexpr std::size_t most_gpus = 64;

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

void check_device(const EngineOptions& options) {
  if (options.device == "auto" || options.device == "cpu") return;
  const auto seat = named_gpu(options.device);
  const auto name = printable(options.device);
  if (!seat) {
    std::string others;
    for (const auto* backend : backends::gpus()) others += fmt::format(", {}[:N]", backend->name());
    fail<ProgramError>("'{}' is no device; choose one of auto, cpu{}{}", name, others,
                       name.find(',') == std::string::npos
                           ? ""
                           : ", or a list of GPUs of one kind, or of one GPU and cpu");
  }
  if (seat->ordinals.size() == 1) return;
  if (seat->ordinals.size() > most_gpus)
    fail<ProgramError>("a run can have {} GPUs, not {}", most_gpus, seat->ordinals.size());
  if (seat->has_cores)
    fail<ProgramError>("'{}': the cores feed several GPUs, and take a part only beside one", name);
  if (options.ranks != nullptr && !options.alone && options.ranks->size() > 1)
    fail<ProgramError>("'{}': ranks that share a run take one GPU each", name);
}

}  // namespace

platform::Host host_of(const EngineOptions& options) {
  return {.ranks =
              options.ranks != nullptr ? RanksAccess::local_rank(*options.ranks).neighbours : 1};
}

int cores_of(const EngineOptions& options) {
  return platform::usable_cores(options.ranks != nullptr
                                    ? RanksAccess::local_rank(*options.ranks).cores
                                    : exec::hardware_threads(),
                                host_of(options));
}

int threads_of(const EngineOptions& options) {
  return options.threads > 0 ? options.threads : cores_of(options);
}

std::vector<const exec::Backend*> backends_for(const EngineOptions& options) {
  if (const auto named = named_gpu(options.device)) return {named->backend};
  return {backends::gpus().begin(), backends::gpus().end()};
}

GpuSeat seat_of(const EngineOptions& options, const exec::Backend& backend) {
  auto gpu = named_gpu(options.device).value_or(GpuSeat{});
  gpu.backend = &backend;
  if (options.ranks == nullptr || options.device == "cpu") return gpu;
  const auto& local_rank = RanksAccess::local_rank(*options.ranks);
  gpu.takers = local_rank.neighbours;
  if (options.device.find(':') != std::string::npos || local_rank.neighbours == 1) return gpu;
  // A rank that sees one GPU may have it to itself, but cannot tell.
  const auto count = std::max(1, gpu.backend->device_count());
  return {gpu.backend,
          {local_rank.number % count},
          gpu.has_cores,
          static_cast<int>(ceil_div(local_rank.neighbours, count))};
}

Shape numbers_of(const plan::Machine& machine) {
  const auto gpu = named_gpu(machine.preferred().name);
  const auto all = backends::gpus();
  return {gpu ? std::ranges::find(all, gpu->backend) - all.begin() + 1 : 0,
          machine.budget.host,
          machine.budget.device,
          machine.threads,
          machine.streams,
          machine.tile_bytes,
          machine.trust_input ? 1 : 0,
          machine.maps_outputs ? 1 : 0,
          machine.gpus,
          machine.ranks / machine.gpus};
}

int processes_in(const Shape& numbers) {
  return numbers.size() > 9 ? static_cast<int>(numbers[9]) : 1;
}

std::string backend_in(const Shape& numbers) {
  const auto all = backends::gpus();
  if (numbers.at(0) > std::ssize(all)) return "a later release's kind of GPU";
  return is_for_gpu(numbers) ? all[numbers[0] - 1]->name() : "cpu";
}

void adopt_numbers(plan::Machine& machine, const Shape& numbers) {
  machine.budget = {numbers.at(1), numbers.at(2)};
  machine.threads = static_cast<int>(numbers.at(3));
  machine.streams = static_cast<int>(numbers.at(4));
  machine.tile_bytes = numbers.at(5);
  machine.trust_input = numbers.at(6) != 0;
  machine.maps_outputs = numbers.at(7) != 0;
  machine.gpus = numbers.size() > 8 ? static_cast<int>(numbers[8]) : 1;
}

std::optional<GpuSeat> named_gpu(std::string_view device) {
  GpuSeat seat{.ordinals = {}};
  for (std::size_t first = 0, last = 0; first <= device.size(); first = last + 1) {
    last = std::min(device.find(',', first), device.size());
    const auto item = device.substr(first, last - first);
    if (item == "cpu" && !std::exchange(seat.has_cores, true)) continue;
    const auto colon = item.find(':');
    const auto ordinal = colon == std::string_view::npos ? 0 : whole_number(item.substr(colon + 1));
    const auto all = backends::gpus();
    const auto backend = std::ranges::find(all, item.substr(0, colon), &exec::Backend::name);
    if (!ordinal || backend == all.end() || (seat.backend != nullptr && seat.backend != *backend))
      return std::nullopt;
    seat.backend = *backend;
    seat.ordinals.push_back(*ordinal);
  }
  return seat.ordinals.empty() ? std::nullopt : std::optional(seat);
}

EngineOptions completed(EngineOptions options) {
  read_environment(options);
  if (options.device.empty()) options.device = "auto";
  options.device = lower_case(options.device);
  std::erase(options.device, ' ');
  check_device(options);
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
  nlohmann::ordered_json settings{
      {"device", device},
      {"threads", machine.threads * machine.gpus},
      {"host_memory_bytes", machine.budget.host * machine.gpus},
      {"device_memory_bytes", machine.budget.device},
      {"streams", machine.streams},
      {"tile_bytes", machine.tile_bytes},
      {"block_threads", options.block_threads},
      {"trust_input",
       machine.preferred().has_own_memory ? machine.trust_input : options.trust_input}};
  if (machine.ranks > machine.gpus) settings["ranks"] = machine.ranks;
  if (options.overflow == Overflow::wrap) settings["overflow"] = "wrap";
  return settings.dump();
}

}  // namespace headrace
