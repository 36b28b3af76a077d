#include "api/settings.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/errors.hpp"
#include "cpu/device.hpp"
#include "cuda/device.hpp"
#include "exec/host.hpp"

namespace headrace {
namespace {

constexpr int most_threads = 1024;
/// The planner's sums cannot overflow below this.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 42;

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

std::optional<int> cuda_ordinal(std::string_view device) {
  if (device == "cuda") return 0;
  return device.starts_with("cuda:") ? whole_number(device.substr(5)) : std::nullopt;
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
  const auto block = static_cast<unsigned>(options.block_threads);
  if (block != 0 && (block < 32 || block > 1024 || !std::has_single_bit(block))) {
    fail<ProgramError>("a block has 32, 64, 128, 256, 512 or 1024 threads, not {}",
                       options.block_threads);
  }
  return options;
}

std::unique_ptr<exec::Device> open_device(const EngineOptions& options) {
  const auto ordinal = cuda_ordinal(options.device);
  if (!ordinal) return cpu::make_device();
  try {
    return cuda::make_device({*ordinal, options.block_threads, options.cache});
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} cannot be used: {}", options.device, error.what());
  }
}

std::string_view device_reason(const EngineOptions& options) {
  return options.device == "auto" ? "which is what auto takes; --device cuda takes the GPU"
                                  : "as asked";
}

plan::Machine describe_machine(const EngineOptions& options, const exec::Pools& pools) {
  auto& device = pools.device();
  const auto bounded = [](std::uint64_t bytes) {
    return static_cast<std::int64_t>(std::min(bytes, most_bytes));
  };
  plan::Machine machine{
      .staged = device.staged(),
      .budget = {bounded(options.host_memory_bytes), bounded(options.device_memory_bytes)},
      .threads = options.threads > 0 ? options.threads : exec::hardware_threads(),
      .streams = options.streams,
      .tile_bytes = bounded(options.tile_bytes),
      .workspace_bytes =
          [&device](const plan::Kernel& kernel) { return device.workspace_bytes(kernel); },
      .decoder_bytes =
          [&device](const plan::Decoding& decoding) { return device.decoder_bytes(decoding); },
      .trust_input = options.trust_input,
  };
  if (machine.budget.host == 0)
    machine.budget.host = bounded((exec::free_host_bytes() + pools.held().host) / 2);
  if (machine.budget.device == 0)
    machine.budget.device = bounded((device.free_bytes() + pools.held().device) / 2);
  return machine;
}

std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine) {
  return fmt::format(
      R"({{"device": "{}", "threads": {}, "host_memory_bytes": {}, "device_memory_bytes": {}, )"
      R"("streams": {}, "tile_bytes": {}, "block_threads": {}, "trust_input": {}}})",
      device, machine.threads, machine.budget.host, machine.budget.device, machine.streams,
      machine.tile_bytes, options.block_threads, options.trust_input);
}

}  // namespace headrace
