#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("C++ selects and reduces by name") {
  const auto time = as_input(arange(90), {{"units", "days since 2001-01-01"}});
  const auto t = with_labels(reshape(arange(270.0), {90, 3}), {"time", "lat"},
                             {{"time", {"time"}, time}, {"lat", {"lat"}, array({60, 45, 30})}});
  const auto box = t.sel({{"time", slice("2001-02", "2001-03")}, {"lat", slice(40, 90)}});
  CHECK(box.shape() == Shape{59, 2});
  CHECK(box.axis("lat") == 1);
  CHECK(min(box, {.axis = "time"}).to_vector<int>() == std::vector{93, 94});
  CHECK(median(box, {.axis = AxesOrNames::named({"lat", "time"})}).item<double>() == 180.5);
  CHECK(resample(box, "MS", "count")(Slice{}, 0).to_vector<int>() == std::vector{28, 31});
  CHECK(rolling(t, 2, "sum", "lat")(0, 2).item<int>() == 3);

  const auto point =
      t.isel({{"time", Slice{.step = 45}}}).sel({{"lat", 44}, {"method", "nearest"}});
  CHECK(point.to_vector<int>() == std::vector{1, 136});
  const auto coords = point.coords();
  REQUIRE(coords.size() == 2);
  CHECK(std::get<Array>(coords[0].values).units() == "days since 2001-01-01");
  CHECK(std::get<Array>(coords[1].values).item<int>() == 45);
  CHECK_THROWS_AS(sum(t, {.axis = "lon"}), ProgramError);
}

}  // namespace
}  // namespace headrace::test
