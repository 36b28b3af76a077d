#include "support/gpu.hpp"

#include "backends/cpu/device.hpp"
#include "support/codec_checks.hpp"
#include "support/damage.hpp"
#include "support/defined.hpp"
#include "support/device_checks.hpp"
#include "support/oracle.hpp"

namespace headrace::test {
namespace {

std::unique_ptr<exec::Device> gpu(int block_threads = 0) {
  const char* cache = std::getenv("HEADRACE_CACHE");
  return cuda::backend().open(
      {.block_threads = block_threads, .cache = cache == nullptr ? "" : cache});
}

/// Under compute-sanitizer, HEADRACE_TRIALS asks for fewer.
int trials_or(int usual) {
  const char* given = std::getenv("HEADRACE_TRIALS");
  return given != nullptr ? std::stoi(given) : usual;
}

TEST_SUITE("gpu" * doctest::skip(!why_no_gpu().empty())) {
  TEST_CASE("every row agrees with NumPy on the GPU") {
    check_cases(gpu, {"functions", "promotion"}, {Setup{}});
    check_defined_results(*gpu());
  }

  TEST_CASE("programs agree with NumPy on the GPU however they are tiled") {
    check_cases(gpu, {"reductions", "programs", "random"},
                {{}, {.budget = {4 * MiB, 4 * MiB}, .streams = 3, .tile_bytes = 16000}});
  }

  TEST_CASE("work that crosses tiles agrees with NumPy and SciPy on the GPU") {
    check_cases(gpu, {"crossing", "chains"}, {{}, {.tile_bytes = 4000, .outputs_in_place = false}});
  }

  TEST_CASE("wide windows agree with SciPy on the GPU") {
    check_cases(gpu, {"wide"}, {{}, {.tile_bytes = 20000}});
  }

  TEST_CASE("linear algebra and transforms agree with NumPy on the GPU") {
    check_cases(gpu, {"algebra"}, {{}, {.tile_bytes = 200, .outputs_in_place = false}});
    const auto device = gpu();
    for (const auto& test_case : load_cases("algebra")) check_refusals(test_case, *device);
  }

  TEST_CASE("imaging agrees with SciPy and scikit-image on the GPU") {
    check_cases(gpu, {"imaging"}, {{}, {.tile_bytes = 1500, .outputs_in_place = false}});
  }

  TEST_CASE("the functions for climate and signals give NumPy's and SciPy's values") {
    check_cases(gpu, {"climate", "signals"}, {{}, {.tile_bytes = 1500, .outputs_in_place = false}});
  }

  TEST_CASE("the GPU shares work with the cores, and with itself as a second device") {
    check_cases(gpu, {"reductions", "programs", "crossing", "storage"},
                {{.tile_bytes = 4000, .always_decode = true, .head_start = true},
                 {.tile_bytes = 4000, .always_decode = true, .gpus = 2}});
  }

  TEST_CASE("a float32 product keeps all its bits on the GPU") { check_product_bits(gpu); }

  TEST_CASE("the GPU mirrors the bands of a symmetric product") { check_mirroring(gpu); }

  TEST_CASE("stored arrays are the same when the GPU decodes them") {
    check_cases(
        gpu, {"storage"},
        {{.tile_bytes = 50000, .always_decode = true}, {.tile_bytes = 700, .always_decode = true}});
  }

  TEST_CASE("the GPU unshuffles the bits of any width, in octets and one by one") {
    const TemporaryFolder folder;
    const auto [device, cpu] = std::pair(gpu(), cpu::make_device());
    const auto noise = random::uniform(-300, 300, {.size = Shape{9, 70, 520}, .seed = 1});
    for (const auto dtype : {DType::boolean, DType::int8, DType::int16, DType::float32,
                             DType::float64, DType::complex128}) {
      const auto path = folder / std::string(to_string(dtype));
      save(floor(noise).astype(dtype), path, "x", {"bitshuffle-lz4", {2, 33, 264}});
      const auto x = open(path);
      for (const auto& view : {x, x(Ellipsis{}, Slice{8, 400}), x(Ellipsis{}, Slice{3, 403}),
                               x(Slice{}, Slice{.step = -3}), x(Ellipsis{}, Slice{.step = -1})})
        CHECK((compute({view}, *device, {.always_decode = true}) == compute({view}, *cpu, {})));
    }
  }

  TEST_CASE("the GPU notices a damaged file as the CPU does") {
    check_damage_is_noticed(*gpu(), 300);
  }

  TEST_CASE("the GPU inflates sound streams, and of damaged ones only what the CPU does") {
    check_inflating(*gpu(), trials_or(100000));
  }

  TEST_CASE("what the GPU encodes is what the host would decode, and hardly larger") {
    const auto has_nvcomp = std::ranges::any_of(cuda::backend().inspect(), [](const Finding& each) {
      return each.subject == "nvCOMP" && each.usable;
    });
    check_encoding(*gpu(), trials_or(400), has_nvcomp);
  }

  TEST_CASE("reductions are exact for every shape of launch") { check_launch_shapes(gpu); }

  TEST_CASE("the GPU draws the numbers that the CPU draws") { check_random_numbers(gpu); }

  TEST_CASE("a GPU's memory is a source and a sink, for either device") {
    const auto values = reshape(arange(300 * 400), {300, 400});
    const auto memory = allocate_on_gpu(values.nbytes());
    const auto other = allocate_on_gpu(values.nbytes());
    const auto lent = borrow({memory.get(), DType::int64, {300, 400}, {}, true});
    const auto turned = borrow({other.get(), DType::int64, {200, 300}, {2, 400}, true});
    for (const auto* device : {"cpu", "cuda"}) {
      Engine engine({.device = device});
      const auto shift = std::ssize(std::string_view(device));
      engine.run({Output::on_gpu(values + shift, memory.get(), values.nbytes())});
      engine.run({Output::on_gpu(lent - sum(lent, {.axis = 0}), other.get(), values.nbytes())});
      const auto wanted = values + shift - sum(values + shift, {.axis = 0});
      CHECK(all(turned == transpose(wanted(Slice{}, Slice{.step = 2}))).item<bool>());
      CHECK_THROWS_AS(engine.run({Output::on_gpu(lent + 1, memory.get(), values.nbytes())}),
                      ProgramError);
    }
    const std::int64_t on_host = 0;
    CHECK_THROWS_AS(borrow({&on_host, DType::int64, {1}, {}, true}), ProgramError);
  }

  TEST_CASE("the GPU holds an input and a reduction that the host has no room for") {
    check_held_input(gpu);
  }

  TEST_CASE("the GPU gives the same bits every time") { check_same_bits(gpu); }
}

}  // namespace
}  // namespace headrace::test
