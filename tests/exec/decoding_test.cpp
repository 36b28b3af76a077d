// Decoding on the device. Its values are checked against NumPy's in ops/numpy_test.cpp.
#include "support/damage.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

TEST_CASE("a damaged chunk gives the same error wherever it is decoded") {
  SimulatedDevice device(1);
  check_damage_is_noticed(device, 40);
  CHECK(device.parcels_decoded() > 0);
  CHECK(device.violations() == 0);
}

TEST_CASE("the files of a glob are decoded on the device, in any order, within the budget") {
  const TemporaryFolder folder;
  const auto x = reshape(arange(40 * 3000) % 7, {40, 3000});
  for (const int i : {0, 1})
    save(x + i, folder / ("f" + std::to_string(i) + ".h5"), "x", {"bitshuffle-lz4", {2, 1024}});
  const auto joined = open(folder / "f*.h5");
  const std::vector outputs{joined * 2, sum(joined, {.axis = 0})};
  const auto wanted = compute(outputs, *cpu::make_device(), {});
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SimulatedDevice device(seed);
    const plan::Budget budget{8 * MiB, 2 * MiB << seed % 4};
    CHECK(compute(outputs, device,
                  {.budget = budget, .tile_bytes = 100000, .always_decode = true}) == wanted);
    CHECK(device.parcels_decoded() > 0);
    CHECK(device.violations() == 0);
    CHECK(budget.covers(device.peak()));
  }
}

}  // namespace
}  // namespace headrace::test
