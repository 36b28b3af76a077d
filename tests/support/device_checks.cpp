#include "support/device_checks.hpp"

#include <thread>

#include "backends/cpu/device.hpp"
#include "support/common.hpp"
#include "support/fake_source.hpp"
#include "support/oracle.hpp"

namespace headrace::test {

void check_cases(const Opener& open, std::initializer_list<const char*> suites,
                 std::initializer_list<Setup> setups) {
  std::vector<Case> cases;
  for (const auto* suite : suites) std::ranges::move(load_cases(suite), std::back_inserter(cases));
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(exec::hardware_threads());
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      const auto device = open(0);
      for (auto i = next++; i < cases.size(); i = next++) {
        for (const auto& setup : setups) check_results(cases[i], *device, setup);
      }
    });
  }
}

void check_product_bits(const Opener& open) {
  const auto x = (arange(512 * 512) + (1 << 23)).astype(DType::float32);
  const auto product = matmul(reshape(x, {512, 512}), eye(512, {}, 0, DType::float32));
  CHECK(compute({product}, *open(0), {}) == compute({x}, *cpu::make_device(), {}));
}

void check_mirroring(const Opener& open) {
  const auto [device, cpu] = std::pair(open(0), cpu::make_device());
  const auto whole = reshape(arange(2 * 9 * 2100) * 7919 % 13, {2, 9, 2100});
  for (const auto& x : {whole.astype(DType::float32), whole + whole % 3 * std::complex(0.0, 1.0)}) {
    const auto x_t = matrix_transpose(x);
    for (const auto& product : {matmul(x_t, x), matmul(conj(x_t), x)})
      CHECK((compute({product + 0}, *device, {.budget = {1024 * MiB, 1024 * MiB}}) ==
             compute({product + 0}, *cpu, {})));
  }
}

void check_launch_shapes(const Opener& open) {
  const auto cpu = cpu::make_device();
  for (const int block_threads : {0, 32, 1024}) {
    const auto device = open(block_threads);
    for (const Shape& shape :
         {Shape{2, 3, 200001}, {200001, 3, 2}, {3, 200001, 2}, {101, 103, 107}}) {
      const auto x = Fake(shape, shape).array * 7919 % 10007;
      std::vector<Array> outputs{sum(x), argmin(x), sum(x, {.axis = {0, 2}})};
      for (const int axis : {0, 1, 2}) outputs.push_back(argmax(x, {.axis = axis}));
      CHECK(compute(outputs, *device, {}) == compute(outputs, *cpu, {}));
    }
  }
}

void check_random_numbers(const Opener& open) {
  const auto [device, cpu] = std::pair(open(0), cpu::make_device());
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

void check_held_input(const Opener& open) {
  const Fake a({2048, 1024, 2}, {1024, 32, 2});
  const auto binned = sum(a.array % 1009, {.axis = 2, .keepdims = true});
  const auto output = sum(a.array - binned + max(binned), {.axis = {1, 2}});
  const auto found = compute({output}, *open(0), {.budget = {16 * MiB, 128 * MiB}, .threads = 2});
  CHECK(a.source->decodes.at({0, 0, 0}) == 1);
  CHECK((found == compute({output}, *cpu::make_device(), {})));
}

void check_same_bits(const Opener& open) {
  const auto device = open(0);
  const auto x = sin(Fake({64, 128, 128}, {1, 64, 128}).array) * 1e8;
  const std::vector outputs{sum(x), var(x, {.axis = 0}), mean(x, {.axis = 2})};
  const Setup setup{.threads = 8, .tile_bytes = 256 * KiB};
  const auto first = compute(outputs, *device, setup);
  for (int run = 0; run < 5; ++run) CHECK(compute(outputs, *device, setup) == first);
}

}  // namespace headrace::test
