// The public headers, as a user's program sees them.
#include <fstream>
#include <thread>

#include "support/common.hpp"

namespace headrace::test {
namespace {

using doctest::Contains;

TEST_CASE("the manual's example runs") {
  const TemporaryFolder folder;
  Engine().run({{arange(6), folder / "in.h5", "/a"}, {full({6}, 0.5), folder / "in.h5", "/b"}});
  const auto a = open(folder / "in.h5", "/a");
  const auto b = open(folder / "in.h5", "/b");
  const auto report = save(a + b, folder / "out.h5", "/y");
  CHECK(mean(a * b).item<double>() == 1.25);
  CHECK(open(folder / "out.h5").to_vector<double>() == std::vector{0.5, 1.5, 2.5, 3.5, 4.5, 5.5});
  CHECK(report.passes == 1);
  CHECK(report.bytes_read == 96);
  CHECK(report.bytes_written == 48);
}

TEST_CASE("C++ and text build the same plan") {
  const std::vector<float> values{3, -1, 4, -1, 5, 9};
  const auto a = borrow(values.data(), {2, 3});
  auto updated = a;
  updated /= 2;
  const auto i = a.astype(DType::int16);
  for (const auto& [array, text] : std::vector<std::pair<Array, std::string>>{
           {sqrt(abs(a)) * 0.5 - 1 / a, "sqrt(abs(a)) * 0.5 - 1 / a"},
           {where((a > 0) & ~(a >= 5), -a, a % 2), "where((a > 0) & ~(a >= 5), -a, a % 2)"},
           {(i << 2 | 1) ^ (i >> 1), "i = int16(a); (i << 2 | 1) ^ (i >> 1)"},
           {a(Ellipsis{}, NewAxis{}, Slice{.step = -2}) + a(1, -1),
            "a[..., None, ::-2] + a[1, -1]"},
           {stddev(a, {.axis = {0, 1}, .keepdims = true, .ddof = 1}),
            "std(a, (0, 1), ddof=1, keepdims=True)"},
           {squeeze(expand_dims(reshape(a, {-1}), 0)), "squeeze(expand_dims(a.ravel(), 0))"},
           {clip(round(a / 3, 1), {}, 1) * array({1, 2, 3}),
            "clip(round(a / 3, 1), None, 1) * [1, 2, 3]"},
           {linspace(0, 1, 3) + arange(1, 7, 2) + ones({3}),
            "linspace(0, 1, 3) + arange(1, 7, 2) + ones(3)"},
           {isclose(angle(a), nan_to_num(log(a))), "isclose(angle(a), nan_to_num(log(a)))"},
           {updated, "a /= 2; a"},
       }) {
    const auto& program = text;  // INFO cannot capture a structured binding.
    INFO(program);
    const auto parsed = Program(program, {.inputs = {{"a", a}}})["result"];
    std::vector<std::byte> memory(array.nbytes());
    Engine engine({.host_memory_bytes = 1 << 20, .device_memory_bytes = 1 << 20});
    CHECK(engine.explain({{array, memory}}) == engine.explain({{parsed, memory}}));
    CHECK(array.to_vector<double>() == parsed.to_vector<double>());
  }
}

TEST_CASE("a failed run leaves no file") {
  const TemporaryFolder folder;
  std::stop_source stop;
  const std::vector<Output> outputs{{arange(1 << 20), folder / "a.h5", "x"},
                                    {arange(1 << 20), folder / "b.h5", "x", {"gzip:1"}}};
  SUBCASE("when it is stopped") {
    const RunOptions options{.on_progress = [&](const Progress&) { stop.request_stop(); },
                             .stop = stop.get_token()};
    CHECK_THROWS_AS(Engine().run(outputs, options), Cancelled);
  }
  SUBCASE("when a callback throws") {
    CHECK_THROWS_AS(
        Engine().run(outputs,
                     {.on_progress = [](const Progress&) { throw std::range_error("mine"); }}),
        std::range_error);
  }
  SUBCASE("when another program takes one of the names meanwhile") {
    const RunOptions options{
        .on_progress = [&](const Progress&) { std::ofstream(folder / "b.h5") << "theirs"; }};
    CHECK_THROWS_WITH_AS(Engine().run(outputs, options),
                         Contains("b.h5 was written by another program"), ResourceError);
    CHECK(std::filesystem::file_size(folder / "b.h5") == 6);
    std::filesystem::remove(folder / "b.h5");
  }
  SUBCASE("when the disk is too small") {
    CHECK_THROWS_WITH_AS(save(arange(std::int64_t{1} << 52), folder / "a.h5", "x"),
                         Contains("free"), ResourceError);
  }
  CHECK(folder.empty());
}

TEST_CASE("progress rises to one") {
  const auto x = arange(1 << 22);
  std::vector<double> fractions;
  double total = 0;
  Engine().run(
      {{sum(x - mean(x)), std::as_writable_bytes(std::span(&total, 1))}},
      {.on_progress = [&](const Progress& progress) { fractions.push_back(progress.fraction); }});
  CHECK(total == 0);
  CHECK(std::ranges::is_sorted(fractions));
  CHECK(fractions.back() == 1);
}

TEST_CASE("a value that wraps around is an error, unless the engine is told to wrap") {
  const auto x = ones({4}, DType::uint16);
  std::vector<std::uint16_t> values(4);
  const auto memory = std::as_writable_bytes(std::span(values));
  CHECK(Engine().run({{x - 2 + x, memory}}).warnings.empty());
  CHECK_THROWS_WITH_AS(Engine().run({{x - 2, memory}}), Contains("int32("), InputError);
  Engine({.overflow = Overflow::wrap}).run({{x - 2, memory}});
  CHECK(values[3] == 65535);
}

TEST_CASE("memory that does not suit its array is refused") {
  std::vector<double> values(4);
  const auto memory = std::as_writable_bytes(std::span(values));
  CHECK_THROWS_AS(borrow(memory, DType::float64, {5}), ProgramError);
  CHECK_THROWS_AS(Engine().run({{zeros({3}), memory}}), ProgramError);
  CHECK_THROWS_WITH_AS(Engine().run({{borrow(values.data(), {4})(Slice{.step = -1}), memory}}),
                       Contains("overlaps"), ProgramError);
  CHECK_THROWS_AS(zeros({2}).item<double>(), ProgramError);
}

TEST_CASE("threads may share arrays and the default engine, or have engines of their own") {
  const TemporaryFolder folder;
  save(arange(100000), folder / "a.h5", "x", {"gzip:1"});
  const auto total = sum(open(folder / "a.h5"));
  std::vector<std::int64_t> totals(6);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < totals.size(); i += 2) {
      threads.emplace_back([&, i] { totals[i] = total.item<std::int64_t>(); });
      threads.emplace_back([&, i] {
        Engine().run({{total, std::as_writable_bytes(std::span(&totals[i + 1], 1))}});
      });
    }
  }
  CHECK(totals == std::vector<std::int64_t>(6, 4999950000));
}

}  // namespace
}  // namespace headrace::test
