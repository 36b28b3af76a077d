#include <doctest/doctest.h>

#include <fstream>
#include <headrace/headrace.hpp>

#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("a job runs from another folder, goes on after a failure, and skips what is up to date") {
  const TemporaryFolder folder;
  for (const int i : {1, 2}) save(arange(4) * i, folder / ("in" + std::to_string(i) + ".h5"), "x");
  std::ofstream(folder / "in3.h5") << "not a file of arrays";
  std::ofstream(folder / "job.toml")
      << "program = 'y = x + k; sum(x)'\nforeach = 'in*.h5'\n"
         "params.k = 1\ninputs.x = '{path}'\noutputs.y = 'out/{name}'";
  auto job = Job::read(folder / "job.toml");
  job.set_parameter("k=10");
  job.options.set("compress", {"zstd"});
  CHECK_THROWS_WITH_AS(job.options.set("thread", {"2"}), doctest::Contains("threads"),
                       ProgramError);

  const auto first = run_job(job);
  REQUIRE(first.size() == 3);
  CHECK(first[1].file == "in2.h5");
  CHECK(first[1].text == "result = 12\n");
  CHECK_THROWS_AS(std::rethrow_exception(first[2].error), InputError);
  CHECK(open(folder / "out/in2.h5").to_vector<int>() == std::vector{10, 12, 14, 16});
  CHECK(run_job(job)[0].status == JobItem::Status::skipped);
}

TEST_CASE("a function that only the registry declares takes what Python's would") {
  const auto x = reshape(arange(6), {2, 3});
  CHECK(flatnonzero(x % 2).to_vector<int>() == std::vector{1, 3, 5});
  CHECK(ravel(x).shape() == Shape{6});
  CHECK(zeros_like(x, DType::float32, {4, 5}).shape() == Shape{4, 5});
  CHECK(zeros_like(x, {}, Shape{7}).dtype() == DType::int64);
  CHECK(!allclose(x, x + 0.01).item<bool>());
  CHECK(allclose(x, x + 0.01, {}, 0.1).item<bool>());
  CHECK(nanquantile(x, 0.5, std::nullopt, "lower").item<int>() == 2);
  CHECK(divmod(x, 4)[1].to_vector<int>() == std::vector{0, 1, 2, 3, 0, 1});
}

}  // namespace
}  // namespace headrace::test
