#include "exec/pipeline/cold.hpp"

#include <fcntl.h>

#include <cmath>
#include <fstream>
#include <set>

#include "backends/cpu/device.hpp"
#include "io/store/readable.hpp"
#include "support/common.hpp"
#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

/// As with a file, asking for an element brings it into the cache.
class OnDisk final : public Described {
 public:
  explicit OnDisk(std::int64_t count)
      : Described({.dtype = DType::float32, .shape = {count}, .label = "f.h5:/x"}) {}

  bool is_cached(const Region& element) const override {
    return warm || !asked_.insert(element.parts[0].start).second;
  }

  bool warm = false;

 private:
  mutable std::set<Shape> asked_;
};

TEST_CASE("cold inputs are read directly, unless they will be read again") {
  const auto cpu = cpu::make_device();
  const auto source = std::make_shared<OnDisk>(32 * MiB);
  const auto x = wrap(graph::input(source));
  const auto suited = [&](const Array& result, std::int64_t budget = 256 * MiB) {
    const auto plan = plan_for({result}, *cpu, {.budget = {budget}, .suits_cold_inputs = true});
    CHECK(plan.buffers.host + plan.intermediates.host <= budget);
    return std::pair(plan.passes[0].operands[0].route, plan.passes[0].workers);
  };
  SUBCASE("in a later run") {
    CHECK(suited(sum(x)) == std::pair(Route::direct, 32));
    CHECK(suited(sum(x)) == std::pair(Route::cached, 32));
    source->warm = true;
    CHECK(suited(sum(x)) == std::pair(Route::cached, 3));
  }
  SUBCASE("in a later pass") { CHECK(suited(sum(x - mean(x))).first == Route::cached); }
  SUBCASE("as another input") {
    CHECK(suited(sum(x * wrap(graph::input(std::make_shared<OnDisk>(32 * MiB))))).first ==
          Route::cached);
  }
  SUBCASE("by a filter") {
    const auto loading = [&](const Array& result) {
      const auto plan = plan_for({result}, *cpu, {.suits_cold_inputs = true});
      CHECK(plan.buffers.host + plan.intermediates.host <= 256 * MiB);
      return plan.passes[0].stages.at(0).operands[0].route;
    };
    const auto smooth = ndimage::uniform_filter(x, {5});
    CHECK(loading(sum(smooth)) == Route::direct);
    CHECK(loading(sum(smooth * x)) == Route::cached);
  }
  SUBCASE("with as many workers as fit") { CHECK(suited(sum(x), 4 * MiB).second < 32); }
}

/// Floats of many sizes, which are never cached.
class AlwaysCold final : public Described {
 public:
  explicit AlwaysCold(const Shape& shape)
      : Described({.dtype = DType::float32, .shape = shape, .label = "cold"}) {
    std::mt19937 dice(1);
    for (auto& value : values_)
      value = std::ldexp(static_cast<float>(dice()), static_cast<int>(dice() % 40));
  }

  bool is_cached(const Region& /*element*/) const override { return false; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> /*spare*/,
                    Route /*route*/) const override {
    // Rows overlap, so that few values make a large array.
    io::gather(std::as_bytes(std::span(values_)).data(), {0, {148, 28, 4}, 4}, region.parts, to);
    return 0;
  }

 private:
  std::vector<float> values_ = std::vector<float>(1 << 16);
};

TEST_CASE("longer reads of a cold input leave the bits of every result as they were") {
  const auto x = wrap(graph::input(std::make_shared<AlwaysCold>(Shape{9, 1900, 1000})));
  const auto wide = x.astype(DType::float64) * arange(1000);
  const auto cpu = cpu::make_device();
  SimulatedDevice simulated(1);
  for (auto* device : std::vector<exec::Device*>{cpu.get(), &simulated}) {
    for (const auto& results : {std::vector{sum(wide), sum(wide, {.axis = {0, 1}})}, {x > 1e15}}) {
      const Setup cold{.suits_cold_inputs = true};
      const auto reads = [&](const Setup& setup) {
        const auto pass = plan_for(results, *device, setup).passes.back();
        return (device->model().has_own_memory ? pass.pieces : pass.tiles).count();
      };
      CHECK(reads(cold) < reads({}));
      CHECK((compute(results, *device, cold) == compute(results, *device, {})));
    }
  }
}

TEST_CASE("uploads grow with the host's cache, within the budgets, and leave the bits") {
  const auto x = wrap(graph::input(std::make_shared<AlwaysCold>(Shape{70, 1024, 1000})));
  const auto wide = x.astype(DType::float64) * arange(1000);
  const std::vector results{sum(wide), sum(wide, {.axis = {1, 2}})};
  SimulatedDevice device(1);
  const Setup small{.threads = 2, .cache_bytes = 16 * MiB};
  const Setup large{.threads = 2, .cache_bytes = 32 * MiB};
  const auto pieces = [&](const Setup& setup) {
    const auto plan = plan_for(results, device, setup);
    CHECK(setup.budget.covers(plan.peak()));
    return plan.passes.back().pieces.count();
  };
  const auto usual = pieces({.threads = 2});
  CHECK(pieces(small) == usual);
  CHECK(pieces(large) == usual / 2);
  auto tight = large;
  tight.budget.host = plan_for(results, device, small).peak().host;
  CHECK(pieces(tight) == usual);
  CHECK((compute(results, device, large) == compute(results, device, small)));
}

TEST_CASE("a direct read gives the file's bytes, however it is aligned") {
  const TemporaryFolder folder;
  Dice dice(1);
  Bytes content(300001);
  for (auto& byte : content) byte = static_cast<std::byte>(dice.between(0, 255));
  std::ofstream(folder / "file", std::ios::binary)
      .write(reinterpret_cast<const char*>(content.data()), std::ssize(content));
  const io::Readable file({::open((folder / "file").c_str(), O_RDONLY), "file"});
  for (int trial = 0; trial < 200; ++trial) {
    const auto bytes = dice.one_in(4) ? 4096 * dice.between(16, 40) : dice.between(60000, 200000);
    const auto last = std::ssize(content) - bytes;
    const auto offset =
        dice.one_in(4) ? last : dice.between(0, last) & (dice.one_in(3) ? -4096 : -1);
    const auto margin = dice.between(1, 4096);
    Bytes got(margin + bytes + margin);
    auto wanted = got;
    std::copy_n(content.begin() + offset, bytes, wanted.begin() + margin);
    file.read(offset, std::span(got).subspan(margin, bytes), Route::direct);
    CHECK((got == wanted));
  }
  CHECK_THROWS_AS(file.read(1, content, Route::direct), InputError);
}

}  // namespace
}  // namespace headrace::test
