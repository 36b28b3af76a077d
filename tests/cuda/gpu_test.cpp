#include "support/gpu.hpp"

#include <thread>

#include "backends/cpu/device.hpp"
#include "support/damage.hpp"
#include "support/defined.hpp"
#include "support/fake_source.hpp"
#include "support/oracle.hpp"

namespace headrace::test {
namespace {

std::unique_ptr<exec::Device> gpu(int block_threads = 0) {
  const char* cache = std::getenv("HEADRACE_CACHE");
  return cuda::backend().open(
      {.block_threads = block_threads, .cache = cache == nullptr ? "" : cache});
}

/// Compiling takes most of the time, so each core takes cases, with a device of its own.
void check_cases(std::initializer_list<const char*> suites, std::initializer_list<Setup> setups) {
  std::vector<Case> cases;
  for (const auto* suite : suites) std::ranges::move(load_cases(suite), std::back_inserter(cases));
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(exec::hardware_threads());
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      const auto device = gpu();
      for (auto i = next++; i < cases.size(); i = next++) {
        for (const auto& setup : setups) check_results(cases[i], *device, setup);
      }
    });
  }
}

TEST_SUITE("gpu" * doctest::skip(!why_no_gpu().empty())) {
  TEST_CASE("every row agrees with NumPy on the GPU") {
    check_cases({"functions", "promotion"}, {Setup{}});
    check_defined_results(*gpu());
  }

  TEST_CASE("programs agree with NumPy on the GPU however they are tiled") {
    check_cases({"reductions", "programs", "random"},
                {{}, {.budget = {4 * MiB, 4 * MiB}, .streams = 3, .tile_bytes = 16000}});
  }

  TEST_CASE("work that crosses tiles agrees with NumPy and SciPy on the GPU") {
    check_cases({"crossing", "chains"}, {{}, {.tile_bytes = 4000, .outputs_in_place = false}});
  }

  TEST_CASE("linear algebra and transforms agree with NumPy on the GPU") {
    check_cases({"algebra"}, {{}, {.tile_bytes = 200, .outputs_in_place = false}});
    const auto device = gpu();
    for (const auto& test_case : load_cases("algebra")) check_refusals(test_case, *device);
  }

  TEST_CASE("a float32 product keeps all its bits on the GPU") {
    const auto x = (arange(512 * 512) + (1 << 23)).astype(DType::float32);
    const auto product = matmul(reshape(x, {512, 512}), eye(512, {}, 0, DType::float32));
    CHECK(compute({product}, *gpu(), {}) == compute({x}, *cpu::make_device(), {}));
  }

  TEST_CASE("the GPU mirrors the bands of a symmetric product") {
    const auto [device, cpu] = std::pair(gpu(), cpu::make_device());
    const auto whole = reshape(arange(2 * 9 * 2100) * 7919 % 13, {2, 9, 2100});
    for (const auto& x :
         {whole.astype(DType::float32), whole + whole % 3 * std::complex(0.0, 1.0)}) {
      const auto x_t = matrix_transpose(x);
      for (const auto& product : {matmul(x_t, x), matmul(conj(x_t), x)})
        CHECK((compute({product + 0}, *device, {.budget = {1024 * MiB, 1024 * MiB}}) ==
               compute({product + 0}, *cpu, {})));
    }
  }

  TEST_CASE("stored arrays are the same when the GPU decodes them") {
    check_cases({"storage"}, {{.tile_bytes = 50000, .always_decode = true},
                              {.tile_bytes = 700, .always_decode = true}});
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

  TEST_CASE("the GPU notices damaged LZ4 as the CPU does") { check_damage_is_noticed(*gpu(), 400); }

  TEST_CASE("reductions are exact for every shape of launch") {
    const auto cpu = cpu::make_device();
    for (const int block_threads : {0, 32, 1024}) {
      const auto device = gpu(block_threads);
      for (const Shape& shape :
           {Shape{2, 3, 200001}, {200001, 3, 2}, {3, 200001, 2}, {101, 103, 107}}) {
        const auto x = Fake(shape, shape).array * 7919 % 10007;
        std::vector<Array> outputs{sum(x), argmin(x), sum(x, {.axis = {0, 2}})};
        for (const int axis : {0, 1, 2}) outputs.push_back(argmax(x, {.axis = axis}));
        CHECK(compute(outputs, *device, {}) == compute(outputs, *cpu, {}));
      }
    }
  }

  TEST_CASE("the GPU draws the numbers that the CPU draws") {
    const auto [device, cpu] = std::pair(gpu(), cpu::make_device());
    const RandomOptions doubles{.size = Shape{3, 100001}, .seed = ~0ULL / 7};
    const RandomOptions singles{doubles.size, DType::float32, doubles.seed};
    const std::vector exact{random::uniform(-2, 5, doubles), random::uniform(0, 1, singles),
                            random::integers(-(3LL << 61), 3LL << 61, doubles),
                            random::poisson(linspace(0, 50, 100001), doubles),
                            random::poisson(1e9, doubles)};
    CHECK(compute(exact, *device, {}) == compute(exact, *cpu, {}));
    for (const auto& options : {doubles, singles}) {
      const auto normal = random::normal(0, 1, options).astype(DType::float64);
      const auto bytes = compute({normal}, *device, {})[0];
      const auto error = max(abs(borrow(bytes, DType::float64, normal.shape()) - normal));
      CHECK(error.item<double>() < (options.dtype ? 1e-5 : 1e-13));
    }
  }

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
    const Fake a({2048, 1024, 2}, {1024, 32, 2});
    const auto binned = sum(a.array % 1009, {.axis = 2, .keepdims = true});
    const auto output = sum(a.array - binned + max(binned), {.axis = {1, 2}});
    const auto found = compute({output}, *gpu(), {.budget = {16 * MiB, 128 * MiB}, .threads = 2});
    CHECK(a.source->decodes.at({0, 0, 0}) == 1);
    CHECK((found == compute({output}, *cpu::make_device(), {})));
  }

  TEST_CASE("the GPU gives the same bits every time") {
    const auto device = gpu();
    const auto x = sin(Fake({64, 128, 128}, {1, 64, 128}).array) * 1e8;
    const std::vector outputs{sum(x), var(x, {.axis = 0}), mean(x, {.axis = 2})};
    const Setup setup{.threads = 8, .tile_bytes = 256 * KiB};
    const auto first = compute(outputs, *device, setup);
    for (int run = 0; run < 5; ++run) CHECK(compute(outputs, *device, setup) == first);
  }
}

}  // namespace
}  // namespace headrace::test
