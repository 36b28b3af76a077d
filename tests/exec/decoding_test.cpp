// Decoding and encoding on the device. Decoded values are also checked against NumPy's, in
// ops/numpy_test.cpp.
#include "io/chunked/output_array.hpp"
#include "io/codecs/framing.hpp"
#include "plan/planner.hpp"
#include "support/codec_checks.hpp"
#include "support/codec_kernels.hpp"
#include "support/damage.hpp"
#include "support/fake_source.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

TEST_CASE("the device decodes zstd only if trusted, and nothing that is small") {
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
        .codes_on_device();
  };
  using enum Coding::Compression;
  for (const auto compression : {lz4, deflate, zstd}) {
    CHECK(on_device(compression, 16384, false) == (compression != zstd));
    CHECK(on_device(compression, 16384, true));
    CHECK(!on_device(compression, 8, true));
  }
}

TEST_CASE("a tile has hundreds of chunks to decode and encode, though a frame has only four") {
  const io::OutputArray array{"",
                              DType::float32,
                              {1024, 1024, 1024},
                              {1, 256, 1024},
                              io::FilterChain::for_output("gzip", DType::float32)};
  auto stored = array.layout({});
  stored.codec_ns_per_byte = 2;
  const auto y = wrap(graph::input(std::make_shared<Described>(stored))) - 1;
  const plan::Machine machine{
      .devices = {std::make_shared<plan::DeviceModel>(),
                  std::make_shared<plan::DeviceModel>(SimulatedDevice::described())},
      .budget = {1024 * MiB, 32768 * MiB},
      .threads = 16};
  const auto operands =
      plan::make_plan({{node_of(y), array.layout({})}}, machine).passes[0].operands;
  CHECK(operands.front().decoding.value_or(plan::Decoding{}).chunks() >= 200);
  CHECK(operands.back().encoding.value_or(plan::Encoding{}).tile_chunks >= 200);
}

TEST_CASE("a damaged chunk gives the same error wherever it is decoded") {
  SimulatedDevice device(1);
  check_damage_is_noticed(device, 40);
  CHECK(device.packets_decoded() > 0);
  CHECK(device.violations() == 0);
}

TEST_CASE("the GPU's inflate takes sound streams, and of damaged ones only what the CPU does") {
  SimulatedDevice device(1);
  check_inflating(device, sampled(4000));
}

TEST_CASE("the GPU's check of LZ4 passes all that liblz4 makes, and nothing that it refuses") {
  Dice dice(2);
  int passed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    Bytes plain(dice.between(1, 700));
    const auto levels = dice.between(0, 9);
    for (auto& byte : plain) byte = static_cast<std::byte>(dice.between(0, levels) / 2);
    Bytes stored(800);
    stored.resize(io::encode_lz4_block(plain, stored));
    REQUIRE(is_sound_lz4(stored, plain.size()));
    stored[dice.between(0, std::ssize(stored) - 1)] ^= static_cast<std::byte>(dice.between(1, 255));
    if (trial % 7 == 0) stored.pop_back();
    if (!is_sound_lz4(stored, plain.size())) continue;
    CHECK_NOTHROW(io::decode_lz4_block(stored, plain));
    ++passed;
  }
  CHECK(passed > 1000);
}

TEST_CASE("the GPU's LZ4 blocks are sound, and about as small as the library's") {
  check_lz4_encoder(sampled(300));
}

TEST_CASE("what a device encodes is what the host would decode, and hardly larger") {
  SimulatedDevice device(1);
  check_encoding(device, sampled(40));
  CHECK(device.violations() == 0);
}

TEST_CASE("the device has room for every packet of a tile, wherever a block with its halo starts") {
  Layout layout{DType::float32, {128, 3072, 2048}, {1, 128, 128}, 2, MiB};
  layout.coding = {Coding::Compression::deflate, {}, DType::float32, false, 64 * KiB, 64 * KiB};
  const auto x = wrap(graph::input(std::make_shared<Described>(layout)));
  SimulatedDevice device(1);
  int wrapping = 0;
  for (const auto budget : {192, 256, 384, 512, 768}) {
    const auto plan = plan_for(
        {ndimage::uniform_filter(x, {9})}, device,
        {.budget = {256 * MiB, budget * MiB}, .outputs_in_place = false, .always_decode = true});
    const auto& pass = plan.passes.back();
    const auto& stage = pass.stages.at(0);
    const auto& decoding = stage.operands.at(0).decoding;
    const auto [tiles, pieces] = std::pair(stage.spread(stage.tiles), stage.spread(stage.pieces));
    for (std::int64_t number = 0; decoding && number < pass.steps(); ++number) {
      const auto block = pass.sweep.block(number, 0, Box::whole(pass.domain));
      for (const auto& tile : tiles.cells_in(pass.sweep.filled_by(stage).need(block))) {
        const auto cells = pieces.positions_in(tile).extent;
        CHECK(element_count(cells) <= decoding->packets);
        wrapping += cells[0] > 1 && cells[1] > stage.pieces.cells()[1] ? 1 : 0;
      }
    }
  }
  CHECK(wrapping > 0);
}

TEST_CASE("the files of a glob are decoded on the device, in any order, within the budget") {
  const TemporaryFolder folder;
  const auto x = reshape(arange(40 * 3000) % 7, {40, 3000});
  std::string suffix = ".h5";
  SaveOptions options{"bitshuffle-lz4", {2, 1024}};
  SUBCASE("HDF5") {}
  SUBCASE("Zarr 2") {
    suffix = ".zarr";
    options = {.compress = "gzip", .chunks = {2, 1024}, .zarr_format = 2};
  }
  SUBCASE("shards of Zarr 3") {
    suffix = ".zarr";
    options = {.chunks = {2, 1024}, .shard_shape = {6, 2048}};
  }
  for (const int i : {0, 1}) save(x + i, folder / ("f" + std::to_string(i) + suffix), "x", options);
  const auto joined = open(folder / ("f*" + suffix));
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
