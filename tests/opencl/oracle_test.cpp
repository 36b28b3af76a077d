// The oracle's cases through OpenCL. Each kind of device is a suite, as compiling for it takes
// long.
#include "opencl/devices.hpp"
#include "support/defined.hpp"

namespace headrace::test {
namespace {

void check_oracle(const Opener& open) {
  // PoCL would compile for an hour. HEADRACE_SHARD='0 1' takes every case all the same.
  if (!opencl::usable_device(0).is_gpu) ::setenv("HEADRACE_SHARD", "0 13", 0);
  SUBCASE("rows") { check_cases(open, {"functions", "promotion"}, {Setup{}}); }
  SUBCASE("programs") {
    check_cases(open, {"reductions", "programs", "random"},
                {{}, {.budget = {4 * MiB, 4 * MiB}, .streams = 3, .tile_bytes = 16000}});
  }
  SUBCASE("crossing") {
    check_cases(open, {"crossing", "chains"},
                {{}, {.tile_bytes = 4000, .outputs_in_place = false}});
  }
  SUBCASE("wide") { check_cases(open, {"wide"}, {{}, {.tile_bytes = 20000}}); }
  SUBCASE("climate") { check_cases(open, {"climate"}, {{.tile_bytes = 1500}}); }
  SUBCASE("signals") { check_cases(open, {"signals"}, {{.tile_bytes = 1500}}); }
  SUBCASE("imaging") { check_cases(open, {"imaging"}, {{.tile_bytes = 1500}}); }
  SUBCASE("algebra") {
    check_cases(open, {"algebra"}, {{}, {.tile_bytes = 200, .outputs_in_place = false}});
  }
}

TEST_CASE("OpenCL agrees with NumPy" * doctest::test_suite("opencl-oracle")) {
  check_oracle(opencl_with(as_it_is));
}

TEST_CASE("OpenCL agrees with NumPy on a small card" * doctest::test_suite("opencl-small")) {
  check_oracle(opencl_with(as_small_card));
}

TEST_CASE("OpenCL agrees with NumPy on a small card without doubles" *
          doctest::test_suite("opencl-single")) {
  check_oracle(opencl_with(as_small_card_without_doubles));
}

}  // namespace
}  // namespace headrace::test
