#include <set>

#include "plan/cost/pieces.hpp"
#include "plan/tile/memory.hpp"
#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

std::size_t passes(const std::vector<Array>& arrays, const Setup& setup = {}) {
  return plan_for(arrays, *cpu::make_device(), setup).passes.size();
}

std::vector<Array> random_outputs(Dice& dice) {
  const auto shape = dice.within({60, 150, 150});
  const Fake a(shape, dice.within(shape));
  const Fake b(shape, dice.within(shape));
  const auto axis = dice.between(0, 2);
  const std::vector<Array> choices{
      a.array + b.array,
      var(a.array, {.axis = axis}),
      a.array - mean(b.array, {.axis = axis, .keepdims = true}),
      argmax(a.array(Slice{.step = -2}) * b.array(0)),
      sum(reshape(a.array, {-1, shape[2]}), {.axis = 0}),
  };
  return {choices[dice.between(0, 4)], choices[dice.between(0, 4)]};
}

bool each_once(const std::map<Shape, int>& decodes, std::size_t chunks) {
  return decodes.size() == chunks &&
         std::ranges::all_of(decodes, [](const auto& entry) { return entry.second == 1; });
}

void check_partition(const plan::Pass& pass) {
  std::set<Shape> starts;
  std::int64_t covered = 0;
  for (std::int64_t number = 0; number < pass.tasks.count(); ++number) {
    for (const auto& tile : pass.tiles.cells_in(pass.task(number).box)) {
      auto left = element_count(tile.extent);
      for (const auto& piece : pass.pieces.cells_in(tile)) {
        REQUIRE(starts.insert(piece.start).second);
        covered += element_count(piece.extent);
        left -= element_count(piece.extent);
      }
      REQUIRE(left == 0);
    }
  }
  CHECK(covered == element_count(pass.domain));
}

/// The budget that a refusal names after these words, or `otherwise`.
std::int64_t suggested(const std::string& message, const std::string& flag,
                       std::int64_t otherwise) {
  const auto at = message.find(flag);
  if (at == std::string::npos) return otherwise;
  const auto rest = message.substr(at + flag.size() + 1);
  return static_cast<std::int64_t>(parse_bytes(rest.substr(0, rest.find(' '))));
}

TEST_CASE("a plan covers its domain within the budget, or names a budget that does") {
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const auto outputs = random_outputs(dice);
    const std::unique_ptr<exec::Device> device =
        seed % 2 == 0 ? cpu::make_device() : std::make_unique<SimulatedDevice>(seed);
    Setup setup{.budget = {std::int64_t{1} << dice.between(14, 25),
                           std::int64_t{1} << dice.between(16, 25)},
                .threads = static_cast<int>(dice.between(1, 16)),
                .outputs_in_place = false,
                .output_files = static_cast<std::int64_t>(1 + seed % 7)};
    const auto message = message_of<ResourceError>([&] { plan_for(outputs, *device, setup); });
    refused += message.ends_with("would do") ? 1 : 0;
    setup.budget = {suggested(message, "host_memory_bytes at", setup.budget.host),
                    suggested(message, "device_memory_bytes at", setup.budget.device)};

    const auto plan = plan_for(outputs, *device, setup);
    CHECK(plan.buffers.host + plan.intermediates.host <= setup.budget.host);
    CHECK(plan.buffers.device + plan.intermediates.device <= setup.budget.device);
    for (const auto& pass : plan.passes) {
      CHECK(plan.buffers.covers(plan::buffers_of(pass)));
      check_partition(pass);
    }
  }
  CHECK((refused > 20 && refused < 180));
}

TEST_CASE("with room, each chunk that a slice needs is decoded once, and no other") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const auto shape = dice.within({50, 120, 120});
    const auto chunks = dice.within(shape);
    const Fake a(shape, chunks);
    std::vector<Index> slices;
    std::size_t needed = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto start = dice.between(0, shape[axis] - 1);
      const auto step = dice.between(1, 3) * (dice.one_in(3) ? -1 : 1);
      slices.emplace_back(Slice{.start = start, .step = step});
      std::set<std::int64_t> touched;
      for (auto i = start; i >= 0 && i < shape[axis]; i += step) touched.insert(i / chunks[axis]);
      needed *= touched.size();
    }
    const auto x = a.array.index(slices);
    const std::unique_ptr<exec::Device> device =
        seed % 2 == 0 ? cpu::make_device() : std::make_unique<SimulatedDevice>(seed);
    compute({x * 2, max(x), sum(x, {.axis = dice.between(0, 2)})}, *device, {.threads = 2});
    CHECK(each_once(a.source->decodes, needed));
  }
}

TEST_CASE("a slice reaches through elementwise work and reductions") {
  const Fake a({8, 100}, {2, 10});
  CHECK((mean(a.array * 2, {.axis = 0}) + 1)(Slice{25, 27}).to_vector<double>() ==
        std::vector{751.0, 753.0});
  CHECK(a.source->decodes ==
        std::map<Shape, int>{{{0, 20}, 1}, {{2, 20}, 1}, {{4, 20}, 1}, {{6, 20}, 1}});
}

TEST_CASE("work is fused into as few passes as its dependencies allow") {
  const auto a = Fake({40, 50}, {4, 50}).array;
  const auto b = Fake({40, 50}, {40, 5}).array;
  CHECK(passes({a + b, sin(a), min(a), stddev(a), sum(b, {.axis = 0}), sum(a, {.axis = 1})}) == 1);
  CHECK(passes({a - mean(a)}) == 2);
  CHECK(passes({(a - mean(a)) / stddev(a), mean(a)}) == 2);
  CHECK(passes({b - mean(a), sum(b)}) == 2);
  CHECK(passes({a - max(a - mean(a))}) == 3);
}

TEST_CASE("slices of slices do not multiply reads") {
  const Fake a({100, 100}, {100, 100});
  const Slice inner{1, -1};
  auto u = a.array;
  for (int step = 0; step < 40; ++step) {
    u = (u(Slice{2}, inner) + u(Slice{0, -2}, inner) + u(inner, Slice{2}) +
         u(inner, Slice{0, -2})) /
        4;
  }
  CHECK(u.to_vector<int>() ==
        Fake({100, 100}, {1, 1}).array(Slice{40, 60}, Slice{40, 60}).to_vector<int>());
  CHECK(a.source->decodes.at({0, 0}) <= 8);
  const auto difference = [](const Array& x) { return x(Slice{1}) - x(Slice{0, -1}); };
  CHECK(passes({difference(difference(a.array))}) == 1);
}

TEST_CASE("equal subexpressions are computed once") {
  const auto a = Fake({40, 50}, {4, 50}).array;
  const auto plan = plan_for({sin(a) * sin(a) + mean(a), mean(a)}, *cpu::make_device(), {});
  CHECK(std::get<plan::FusedKernel>(plan.passes[0].computation).folds.size() == 1);
  const auto& tape = std::get<plan::FusedKernel>(plan.passes[1].computation).tape;
  CHECK(std::ranges::count(tape, ops::find_function("sin"), &plan::Instruction::function) == 1);
}

TEST_CASE("an intermediate goes where it fits") {
  const auto a = Fake({4, 600, 600}, {1, 20, 600}).array;
  const auto place = [&](const Array& output, exec::Device& device, std::int64_t budget) {
    const auto plan = plan_for({output}, device, {.budget = {budget, budget}});
    return std::ranges::find_if(plan.stores, &plan::Store::is_intermediate)->place;
  };
  const auto cpu = cpu::make_device();
  SimulatedDevice staged(1);
  const auto centred = a - mean(a, {.axis = 0});
  CHECK(place(centred, *cpu, 64 * MiB) == plan::Place::host);
  CHECK(place(centred, *cpu, 2 * MiB) == plan::Place::scratch);
  CHECK(place(a * exp(a(0)), staged, 64 * MiB) == plan::Place::device);
  CHECK(compute({centred}, *cpu, {.budget = {2 * MiB}}) == compute({centred}, *cpu, {}));
}

/// Where the plan's largest intermediate is, if it has any.
std::optional<plan::Place> largest_place(const plan::Plan& plan) {
  auto stores = plan.stores;
  std::erase_if(stores, std::not_fn(&plan::Store::is_intermediate));
  if (stores.empty()) return std::nullopt;
  return std::ranges::max(stores, {}, &plan::Store::bytes).place;
}

TEST_CASE("a reduction that the host has no room for is held by the device") {
  const Setup setup{
      .budget = {2 * MiB, 64 * MiB}, .tile_bytes = 64 * KiB, .outputs_in_place = false};
  for (const Shape& chunks : {Shape{1, 60, 40, 2}, {100, 60, 1, 2}, {20, 25, 7, 2}}) {
    const auto binned = sum(Fake({100, 60, 40, 2}, chunks).array, {.axis = 3});
    const auto output = binned - max(binned);
    const auto wanted = compute({output}, *cpu::make_device(), {});
    SimulatedDevice device(chunks[0]);
    CHECK(largest_place(plan_for({output}, device, setup)) == plan::Place::device);
    CHECK((compute({output}, device, setup) == wanted));
    CHECK(device.violations() == 0);
    CHECK(setup.budget.covers(device.peak()));
  }
}

TEST_CASE("an input that several passes read stays on a device that has room for it") {
  const auto decodes = [](std::int64_t device_bytes) {
    const Fake a({32, 256, 256}, {1, 256, 256});
    SimulatedDevice device(1);
    const Setup setup{.budget = {8 * MiB, device_bytes}, .threads = 1};
    const auto largest = compute({max(a.array - min(a.array, {.axis = 0}))}, device, setup)[0];
    CHECK(borrow(largest, DType::int64, {}).item<int>() == 31 * 256 * 256);
    CHECK(setup.budget.covers(device.peak()));
    return a.source->decodes.at({0, 0, 0});
  };
  CHECK(decodes(40 * MiB) == 1);
  CHECK(decodes(30 * MiB) == 2);
}

TEST_CASE("a filter that two passes read is stored where it fits, and else may be computed again") {
  const auto x = wrap(graph::input(
      std::make_shared<Described>(Layout{.dtype = DType::uint16, .shape = {512, 1024, 1024}})));
  const auto place = [&](std::int64_t size, exec::Device& device, std::int64_t device_bytes) {
    const auto clean = ndimage::median_filter(x, {1, size, size});
    return largest_place(
        plan_for({clean - mean(clean, {.axis = 0})}, device,
                 {.budget = {256 * MiB, device_bytes}, .threads = 16, .outputs_in_place = false}));
  };
  SimulatedDevice staged(1);
  CHECK(place(3, staged, 2048 * MiB) == plan::Place::device);
  CHECK(place(3, staged, 512 * MiB) == plan::Place::host);  // Which is the mean.
  CHECK(place(9, *cpu::make_device(), 0) == plan::Place::scratch);
}

TEST_CASE("a filter that is computed again gives the values of one that is stored") {
  const Shape shape{36, 256, 256};
  const auto values = (arange(element_count(shape)) * 7919 % 1009).to_vector<std::int64_t>();
  const auto clean = ndimage::maximum_filter(borrow(values.data(), shape), {2, 1, 2});
  const auto output = sum(clean - min(clean, {.axis = 0}), {.axis = 1});
  const Setup setup{.budget = {8 * MiB, 8 * MiB}};
  SimulatedDevice device(1);
  CHECK(largest_place(plan_for({output}, device, setup)) == plan::Place::host);
  CHECK((compute({output}, device, setup) == compute({output}, *cpu::make_device(), {})));
}

TEST_CASE("the panels of a factorisation lie in an output that is in memory") {
  const auto factor = cholesky(Fake({300, 300}, {300, 300}).array % 7 + 5000 * eye(300));
  SimulatedDevice device(1);
  const Setup in_memory{.tile_bytes = 1000};
  const Setup in_a_file{.tile_bytes = 1000, .outputs_in_place = false};
  const auto lodged = [&](const Setup& setup) {
    return std::ranges::count_if(plan_for({factor}, device, setup).stores,
                                 [](const plan::Store& store) { return store.within.has_value(); });
  };
  CHECK(lodged(in_memory) > 2);
  CHECK(lodged(in_a_file) == 0);
  const auto values = compute({factor}, device, in_memory)[0];
  CHECK(max(abs(borrow(values, DType::float64, {300, 300}) - factor)).item<double>() < 1e-12);
}

TEST_CASE("a small mask does not keep a reduction out of the pass of the others") {
  const auto x = wrap(graph::input(
      std::make_shared<Described>(Layout{.dtype = DType::float32, .shape = {9000, 64, 64}})));
  const auto disc = hypot(arange(64), reshape(arange(64), {64, 1})) < 20;
  const auto plan = plan_for({sum(x * disc, {.axis = {1, 2}}), 1 / sum(x, {.axis = {1, 2}})},
                             *cpu::make_device(), {});
  CHECK(std::ranges::count(plan.passes, x.shape(), &plan::Pass::domain) == 1);
}

TEST_CASE("a filter that needs whole lines does not have the input read in slivers") {
  const auto x = wrap(graph::input(std::make_shared<Described>(
      Layout{.dtype = DType::int16, .shape = {2'000'000, 256}, .chunks = {30000, 64}})));
  const auto slow = signal::resample_poly(x.astype(DType::float32), 1, 30);
  const auto plan = plan_for({signal::sosfiltfilt(signal::butter(2, {0.1}), slow, {.axis = 0})},
                             *cpu::make_device(), {.budget = {128 * MiB}, .threads = 2});
  CHECK(plan.passes[0].stages.at(0).extent[0] % 64 == 0);
}

TEST_CASE("a product's blocks leave each worker room for its own part") {
  Dice dice(24);
  for (int turn = 0; turn < 40; ++turn) {
    const auto matrix = [](const Shape& shape) {
      return wrap(graph::input(
          std::make_shared<Described>(Layout{.dtype = DType::float64, .shape = shape})));
    };
    const Shape sides{dice.between(1500, 3000), dice.between(1500, 3000), dice.between(1500, 3000)};
    const auto budget = dice.between(6, 16) * MiB;
    CAPTURE(to_string(sides));
    CAPTURE(budget);
    const auto plan = plan_for({matmul(matrix({sides[0], sides[1]}), matrix({sides[1], sides[2]}))},
                               *cpu::make_device(),
                               {.budget = {budget}, .threads = 4, .outputs_in_place = false});
    CHECK(plan.passes.at(0).stages.back().workers == 4);
  }
}

TEST_CASE("a chain of filters holds the halo of each only once") {
  const auto cpu = cpu::make_device();
  auto y = Fake({4000, 64}, {1, 64}).array.astype(DType::float64);
  for (int i = 0; i < 12; ++i) y = ndimage::uniform_filter(y, {21, 3});
  const auto plan = plan_for({y}, *cpu, {.tile_bytes = 64000});
  REQUIRE(plan.passes.size() == 1);
  const auto& sweep = plan.passes[0].sweep;
  REQUIRE(sweep.blocks.cells()[0] > 1);
  for (const auto& window : sweep.windows) CHECK(window.capacity[0] <= sweep.largest_block[0] + 20);
  CHECK(sweep.rooms.size() == 2);
}

TEST_CASE("the buffers do not grow with the input") {
  const auto buffers = [](std::int64_t frames) {
    const auto x = reshape(arange(frames << 20), {frames, 1024, 1024});
    return plan_for({stddev(x, {.axis = 0}), max(x)}, *cpu::make_device(), {}).buffers.host;
  };
  CHECK(buffers(1 << 30) <= buffers(1 << 12) + KiB);
}

TEST_CASE("tasks that run at once write to different shards") {
  const auto x = arange(1 << 30);
  const auto plan = plan_for({x, sum(x)}, *cpu::make_device(),
                             {.threads = 8, .outputs_in_place = false, .output_files = 8});
  for (std::int64_t number = 0; number < 100; ++number)
    CHECK(plan.passes[0].task(number).box.start[0] / (1 << 27) == number % 8);
}

TEST_CASE("chunks that must be decoded again are counted") {
  // They are so large for the budget that going through scratch would not help.
  const Fake a({64, 64, 64}, {8, 64, 64});
  const Fake b({64, 64, 64}, {64, 64, 8});
  const Setup setup{.budget = {1000 * KiB}, .threads = 1};
  const auto device = cpu::make_device();
  const auto output = sum(a.array + b.array);
  const auto plan = plan_for({output}, *device, setup);
  double planned = 0;
  for (const auto& flow : plan::flows_of(plan.passes[0], plan.stores))
    planned += 8 * repetition(flow, plan.passes[0].pieces);
  compute({output}, *device, setup);
  int decoded = 0;
  for (const auto& source : {a.source, b.source}) {
    for (const auto& entry : source->decodes) decoded += entry.second;
  }
  CHECK(decoded > 16);
  CHECK(decoded == planned);
}

TEST_CASE("chunks that disagree too much for the budget go through scratch, and are decoded once") {
  const Fake a({64, 64, 64}, {1, 64, 64});
  const Fake b({64, 64, 64}, {64, 64, 1});
  const Setup setup{.budget = {600 * KiB}, .threads = 1};
  const auto device = cpu::make_device();
  const auto output = sum(a.array + b.array);
  CHECK(plan_for({output}, *device, setup).passes.size() > 1);
  CHECK(compute({output}, *device, setup) == compute({sum(arange(64 * 64 * 64) * 2)}, *device, {}));
  for (const auto& source : {a.source, b.source}) CHECK(each_once(source->decodes, 64));
}

TEST_CASE("work that crosses tiles decodes each chunk once, within the budget") {
  using Work = Array (*)(const Array&);
  const std::vector<Work> works{
      [](const Array& x) { return ndimage::gaussian_filter(x * 2.0, {2}) - x; },
      [](const Array& x) { return ndimage::median_filter(x, {3}); },
      [](const Array& x) { return hypot(ndimage::sobel(x, 0), ndimage::sobel(x, 2)); },
      [](const Array& x) { return diff(x, 1, 0); },
      [](const Array& x) {
        return transpose(x, {2, 1, 0});
      },
      [](const Array& x) { return cumsum(x, 0); },
      [](const Array& x) { return median(x, {.axis = 0}); }};
  for (std::size_t i = 0; i < works.size(); ++i) {
    for (const Shape& chunks : {Shape{1, 64, 64}, {8, 16, 32}}) {
      for (const auto budget : {2 * MiB, 64 * MiB}) {
        INFO(i, to_string(chunks), budget);
        const Fake a({96, 64, 64}, chunks);
        SimulatedDevice device(i);
        compute({works[i](a.array)}, device,
                {.budget = {budget, budget}, .threads = 2, .outputs_in_place = false});
        CHECK(each_once(a.source->decodes, 96));
        CHECK(plan::Budget{budget, budget}.covers(device.peak()));
      }
    }
  }
}

TEST_CASE("elementwise work before and after a filter is in its pass") {
  const auto a = Fake({40, 50}, {4, 50}).array;
  CHECK(passes({sum(ndimage::gaussian_filter(sin(a), {1}) * a)}) == 1);
  CHECK(passes({signal::sosfilt(signal::butter(2, {0.5}), a * 2, 0) + 1}) == 1);
}

}  // namespace
}  // namespace headrace::test
