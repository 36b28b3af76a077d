// Any text is either refused with an Error, or is a program that the planner plans or refuses.
#include <array>
#include <headrace/headrace.hpp>

namespace hr = headrace;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array<float, 24> reals{};
  static const std::array<std::int16_t, 4> integers{};
  static hr::Engine engine({.device = "cpu", .host_memory_bytes = 1 << 24, .threads = 2});
  // Nothing is computed, since that may take any time.
  const std::stop_source stopped;
  stopped.request_stop();
  try {
    const hr::Program program(
        {reinterpret_cast<const char*>(data), size},
        {.inputs = {{"a", hr::borrow(reals.data(), {2, 3, 4})},
                    {"b", hr::borrow(integers.data(), {4})}},
         .lookahead = {.engine = &engine, .run = {.stop = stopped.get_token()}, .estimate = true}});
    std::vector<hr::Output> outputs;
    for (const auto& result : program.results()) {
      if (const auto* array = std::get_if<hr::Array>(&result.value))
        outputs.emplace_back(*array, "never written.h5", std::to_string(outputs.size()));
    }
    engine.explain(outputs);
  } catch (const hr::Error&) {
    return 0;
  }
  return 0;
}
