// Decoding on the device. Its values are checked against NumPy's in ops/numpy_test.cpp.
#include "plan/planner.hpp"
#include "support/damage.hpp"
#include "support/fake_source.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

TEST_CASE("the device decodes LZ4, the rest only if trusted, and nothing that is small") {
  const auto on_device = [](Coding::Compression compression, std::int64_t frames, bool trusted) {
    Layout layout{DType::uint8, {frames, MiB}, {1, MiB}, 2, 2 * MiB};
    layout.coding = {.compression = compression, .chunk_bytes = MiB, .block_bytes = MiB};
    const auto total = sum(wrap(graph::input(std::make_shared<Described>(layout))));
    const plan::Machine machine{
        .devices = {std::make_shared<plan::DeviceModel>(),
                    std::make_shared<plan::DeviceModel>(SimulatedDevice::described())},
        .budget = {1024 * MiB, 32768 * MiB},
        .threads = 8,
        .trust_input = trusted};
    return plan::make_plan({{node_of(total), {total.dtype()}}}, machine)
        .passes[0]
        .decodes_on_device();
  };
  using enum Coding::Compression;
  for (const auto compression : {lz4, deflate, zstd}) {
    CHECK(on_device(compression, 16384, false) == (compression == lz4));
    CHECK(on_device(compression, 16384, true));
    CHECK(!on_device(compression, 8, true));
  }
}

TEST_CASE("a damaged chunk gives the same error wherever it is decoded") {
  SimulatedDevice device(1);
  check_damage_is_noticed(device, 40);
  CHECK(device.packets_decoded() > 0);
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
    CHECK(device.packets_decoded() > 0);
    CHECK(device.violations() == 0);
    CHECK(budget.covers(device.peak()));
  }
}

}  // namespace
}  // namespace headrace::test
