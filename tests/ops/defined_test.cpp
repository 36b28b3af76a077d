// Results that NumPy leaves undefined or computes less exactly, as docs/language.md states them.
#include "support/defined.hpp"
#include "backends/cpu/device.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("where Headrace differs from NumPy, every instruction set gives the documented result") {
  for (const auto* target : cpu::supported_targets())
    check_defined_results(*cpu::make_device(*target));
}

}  // namespace
}  // namespace headrace::test
