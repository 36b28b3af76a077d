// Plans and runs arrays on a device of the test's choice, below the Engine.
#pragma once

#include <headrace/array.hpp>

#include "exec/execution.hpp"
#include "plan/tile/head_start.hpp"

namespace headrace::test {

using Bytes = std::vector<std::byte>;

struct Setup {
  plan::Budget budget{256 * MiB, 256 * MiB};
  int threads = 3;
  int streams = 0;
  std::int64_t tile_bytes = 0;
  /// Whether the planner may have kernels address the outputs directly, as it may not with files.
  bool outputs_in_place = true;
  std::int64_t output_files = 1;
  /// Whether the device decodes all that it can, however small.
  bool always_decode = false;
  bool suits_cold_inputs = false;
  std::int64_t cache_bytes = 0;  ///< The host's.
  int ranks = 1;
  int gpus = 1;                            ///< The device stands for each, with the whole budget.
  bool head_start = false;                 ///< Whether the cores take a part, where they can.
  std::set<std::string> skipped{};         ///< Steps of the planner.
  std::optional<plan::Choices> choices{};  ///< In the place of a search.
};

/// As a machine lists them.
std::vector<exec::Device*> devices_with(exec::Device& device);

plan::Plan plan_for(const std::vector<Array>& arrays, exec::Device& device, const Setup& setup);

/// The cores' part, for which the plan then leaves room.
std::optional<plan::HeadStart> head_start_for(const std::vector<Array>& arrays,
                                              exec::Device& device, const Setup& setup,
                                              plan::Plan& plan);

/// Each array's elements. `drive` runs the execution, by default all at once.
std::vector<Bytes> compute(
    const std::vector<Array>& arrays, exec::Device& device, const Setup& setup,
    const std::function<void(exec::Execution&, const plan::Plan&)>& drive = {},
    exec::Control control = {}, const std::filesystem::path& scratch = {});

}  // namespace headrace::test
