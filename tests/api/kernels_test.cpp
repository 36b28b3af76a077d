#include <headrace/functors.hpp>

#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

/// On the CPU and the simulated device, whole and in small tiles.
void check_same_everywhere(const Array& ours, const Array& built_in) {
  const auto cpu = cpu::make_device();
  const auto wanted = compute({built_in}, *cpu, {});
  REQUIRE(ours.shape() == built_in.shape());
  REQUIRE(ours.dtype() == built_in.dtype());
  for (const Setup& setup : {Setup{},
                             {.tile_bytes = 900, .outputs_in_place = false},
                             {.budget = {1536 * KiB, MiB}, .threads = 2}}) {
    SimulatedDevice device(setup.tile_bytes);
    CHECK((compute({ours}, *cpu, setup) == wanted));
    CHECK((compute({ours}, device, setup) == wanted));
    CHECK(device.violations() == 0);
    CHECK(setup.budget.covers(device.peak()));
  }
}

TEST_CASE("a function from source is fused with the work around it") {
  const auto x = Fake({20, 30}, {4, 30}).array;
  const Function mix({"a", "b", "c", "d"}, "return twice(a) + b * c - d;",
                     {.preamble = "inline T twice(T v) { return 2 * v; }"});
  const auto row = arange(30).astype(DType::int8);
  check_same_everywhere(sum(mix(x + 1, row, 3, x)), sum(x + 2 + row * arange(3, 4)(0)));
  CHECK(plan_for({sum(mix(x + 1, row, 3, x))}, *cpu::make_device(), {}).passes.size() == 1);
  const Function odd({"n"}, "return n % 2;",
                     {.name = "abs", .dtype = DType::int32, .result = DType::boolean});
  check_same_everywhere(odd(x * 1.0), x % 2 == 1);
}

TEST_CASE("a compile error shows the user's line, and names must be identifiers") {
  const Function wrong({"x"}, "T y = x;\nreturn y + absent;", {.name = "mine"});
  std::string message;
  try {
    wrong(arange(3)).to_vector<int>();
  } catch (const ProgramError& error) {
    message = error.what();
  }
  CHECK(message.find("mine:2:") != std::string::npos);
  CHECK(message.find("return y + absent;") != std::string::npos);
  CHECK_THROWS_AS(Function({"x) {} //"}, "return 1;")(arange(3)), ProgramError);
  CHECK_THROWS_AS(Function({"x"}, "return 1;", {.name = "../x"})(arange(3)), ProgramError);
  CHECK_THROWS_AS(wrong(1, 2), ProgramError);
}

TEST_CASE("functors transform and reduce") {
  const auto x = Fake({30, 23, 101}, {2, 23, 101}).array;
  const auto weighed = [](std::int64_t a, std::int8_t b) { return a * b; };
  const auto row = arange(101) % 5;
  check_same_everywhere(transform<std::int64_t, std::int8_t>(weighed, {x, row}), x * row);
  const auto twice = transform<std::int64_t, std::int8_t>(
      weighed, {transform<std::int64_t, std::int8_t>(weighed, {x + 1, row}), 3});
  check_same_everywhere(sum(twice - x, {.axis = 1}), sum((x + 1) * row * 3 - x, {.axis = 1}));
  CHECK(plan_for({sum(twice)}, *cpu::make_device(), {}).passes.at(0).stages.empty());
  for (const Axes& axis : {Axes{}, Axes{0}, Axes{0, 2}, Axes{-1}}) {
    check_same_everywhere(transform_reduce<std::int64_t, std::int8_t>(
                              weighed, {x, row}, std::int64_t{0}, std::plus<>(), axis),
                          sum(x * row, {.axis = axis}));
  }
  const auto negate = [](std::int64_t a) { return -a; };
  CHECK(
      transform_reduce<std::int64_t>(negate, {arange(100003)}, 0.0, std::plus<>()).item<double>() ==
      -100003.0 * 50001);
  CHECK(transform_reduce<std::int64_t>(negate, {arange(0)}, 1, std::multiplies<>()).item<int>() ==
        1);
  CHECK(transform<std::int64_t>(negate, {7}).item<int>() == -7);
  CHECK_THROWS_AS(transform<std::int64_t>(negate, {x, x}), ProgramError);
}

TEST_CASE("tiles come with their position, halo and workspace") {
  const auto x = Fake({21, 34}, {3, 34}).array;
  const auto neighbours = [](const Tile& tile) {
    const auto in = tile.input<std::int64_t>();
    const auto out = tile.result<std::int64_t>();
    if (std::ssize(tile.workspace) < 100 + 3 * in.size) throw Error("too little workspace");
    std::ranges::fill(tile.workspace, std::byte{1});
    for (std::int64_t n = 0; n < out.size; ++n) {
      const auto [i, j] = std::pair(out.index(n, 0), out.index(n, 1));
      out(i, j) = in(i - 2, j) + 10 * in(i, j + 1) + 1000 * i;
    }
  };
  for (const auto boundary : {Boundary::constant, Boundary::mirror, Boundary::wrap}) {
    const auto padded = pad(x, {{2, 2}, {1, 1}}, boundary, 7);
    check_same_everywhere(map_tiles({x}, {neighbours},
                                    {.halo = {2, 1},
                                     .boundary = boundary,
                                     .cval = 7,
                                     .workspace_bytes = 100,
                                     .workspace_bytes_per_element = 3}),
                          padded(Slice{0, 21}, Slice{1, 35}) +
                              10 * padded(Slice{2, 23}, Slice{2, 36}) +
                              1000 * reshape(arange(21), {21, 1}));
  }
}

TEST_CASE("whole axes stay whole, and may change their length") {
  const auto x = Fake({40, 9, 11}, {1, 9, 11}).array;
  const auto ends = [](const Tile& tile) {
    const auto in = tile.input<std::int64_t>();
    const auto out = tile.result<double>();
    if (in.shape[0] != 40 || out.shape[0] != 2) throw Error("it was cut");
    for (std::int64_t n = 0; n < out.size; ++n)
      out[n] = static_cast<double>(in(39 * out.index(n, 0), out.index(n, 1), out.index(n, 2)));
  };
  const auto result =
      map_tiles({x}, {ends}, {.dtype = DType::float64, .whole = {0}, .lengths = {2}});
  check_same_everywhere(result + 1, x(Slice{.step = 39}) + 1.0);
  check_same_everywhere(result(1, Slice{.step = -2}), x(39, Slice{.step = -2}) * 1.0);
}

TEST_CASE("an exception in a user's code ends the run and leaves no output") {
  const TemporaryFolder folder;
  const auto fails = [](const Tile& tile) {
    if (tile.output.start[0] > 0) throw std::domain_error("mine");
  };
  const auto x = arange(1 << 20);
  Engine engine({.tile_bytes = 1 << 16});
  CHECK_THROWS_WITH_AS(engine.run({{map_tiles({x}, {fails}), folder / "y.h5", "/y"}}), "mine",
                       std::domain_error);
  CHECK(std::filesystem::is_empty(folder.path()));
  const auto mistyped = [](const Tile& tile) { tile.input<float>(); };
  CHECK_THROWS_WITH(map_tiles({x}, {mistyped}).to_vector<int>(),
                    "a tile of int64 cannot be viewed as float32");
  CHECK_THROWS_WITH(
      Engine({.device = "cpu"}).run({{map_tiles({x}, {.cuda = fails}), folder / "y.h5", "/y"}}),
      "map_tiles has no code for the CPU");
  CHECK_THROWS_AS(map_tiles({x}, {fails}, {.halo = {1, 1}}), ProgramError);
  CHECK_THROWS_AS(map_tiles({x}, {fails}, {.halo = {-1}}), ProgramError);
  CHECK_THROWS_AS(map_tiles({x}, {}), ProgramError);
}

TEST_CASE("a loan with strides is a view, and keeps its owner") {
  auto values =
      std::make_shared<std::vector<std::int64_t>>(arange(5 * 7 * 10).to_vector<std::int64_t>());
  const std::weak_ptr<void> alive = values;
  std::optional<Array> lent = borrow(
      {values->data() + 280 + 11, DType::int64, {3, 2, 3, 2}, {3, 0, -140, 30}, false, values});
  CHECK_THROWS_AS(borrow({values->data(), DType::int64, {4, 4}, {1, 1}}), ProgramError);
  values.reset();
  const auto part =
      reshape(arange(350), {5, 7, 10})(Slice{.step = -2}, Slice{1, 5, 3}, Slice{1, 8, 3});
  check_same_everywhere(*lent,
                        broadcast_to(transpose(part, {2, 0, 1})(Slice{}, NewAxis{}), {3, 2, 3, 2}));
  CHECK(!alive.expired());
  lent.reset();
  CHECK(alive.expired());
}

}  // namespace
}  // namespace headrace::test
