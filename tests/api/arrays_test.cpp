// The text language is checked against NumPy, and the C++ functions against it.
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("each C++ function that crosses tiles gives what the language gives") {
  const auto x = reshape(arange(60) * 37 % 11, {5, 12}).astype(DType::float64);
  const auto k = arange(5) % 2;
  const auto line = x(1);
  const auto sos = signal::butter(2, {0.3});
  const std::vector<std::pair<std::string, Array>> pairs{
      {"roll(flip(x.T, 0), 2, 1)", roll(flip(transpose(x), 0), {2}, 1)},
      {"swapaxes(moveaxis(stack([x, -x], 1), 0, 2), 0, 1)",
       swapaxes(moveaxis(stack({x, -x}, 1), {0}, {2}), 0, 1)},
      {"concatenate([tile(x, (2, 1)), repeat(x, k, 0)])",
       concatenate({tile(x, {2, 1}), repeat(x, k, 0)})},
      {"pad(broadcast_to(k, (2, 5)), (1, 2), 'reflect')",
       pad(broadcast_to(k, {2, 5}), {{1, 2}}, Boundary::mirror)},
      {"gradient(diff(cumsum(x, 1)), 2, axis=0) + cumprod(k + 1)[-1]",
       gradient(diff(cumsum(x, 1)), 0, 2) + cumprod(k + 1)(-1)},
      {"gaussian_filter1d(uniform_filter(x, 2), 1, 0, 1)",
       ndimage::gaussian_filter(ndimage::uniform_filter(x, {2}), {1}, {.axes = 0}, {.order = {1}})},
      {"minimum_filter(x, 2) - maximum_filter(x, (1, 3)) * median_filter(x, footprint=x[:2, :3] > "
       "3)",
       ndimage::minimum_filter(x, 2) -
           ndimage::maximum_filter(x, {1, 3}) *
               ndimage::median_filter(x, x(Slice{0, 2}, Slice{0, 3}) > 3)},
      {"ndimage.convolve(x, x[:2]) - 2 * ndimage.correlate(x, x[:2])",
       ndimage::convolve(x, x(Slice{0, 2})) - 2 * ndimage::correlate(x, x(Slice{0, 2}))},
      {"convolve1d(sobel(x), x[1]) - correlate1d(laplace(x), x[1])",
       ndimage::convolve1d(ndimage::sobel(x), line) -
           ndimage::correlate1d(ndimage::laplace(x), line)},
      {"binary_dilation(binary_erosion(x > 1))",
       ndimage::binary_dilation(ndimage::binary_erosion(x > 1))},
      {"s = butter(2, 0.3, output='sos'); sosfilt(s, sosfiltfilt(s, x), 0)",
       signal::sosfilt(sos, signal::sosfiltfilt(sos, x), 0)},
      {"welch(x, 2, nperseg=4)[1]", signal::welch(x, {.fs = 2, .nperseg = 4}).power},
      {"spectrogram(x, nperseg=4)[2]", signal::spectrogram(x, {.nperseg = 4}).power},
      {"resample_poly(x, 3, 2)[:, :7] * firwin(7, 0.2)",
       signal::resample_poly(x, 3, 2)(Slice{}, Slice{0, 7}) * signal::firwin(7, {0.2})},
      {"take_along_axis(x, argsort(x)) + searchsorted(sort(x[1]), x)",
       take_along_axis(x, argsort(x)) + searchsorted(sort(line), x)},
      {"median(x, 0) + quantile(x, 0.3) * percentile(x, 80)",
       median(x, {.axis = 0}) + quantile(x, 0.3) * percentile(x, 80)},
      {"v, n = unique(x, return_counts=True); v - 2 * n", unique(x).values - 2 * unique(x).counts},
      {"x[1:, x[1] > 4] + take(x, k)[0] + nonzero(x)[1][3]",
       subscript(x, {Slice{1}, line > 4}) + take(x, k)(0) + nonzero(x)[1](3)},
      {"x[x > 3] = 0; x", assigned(x, {x > 3}, 0)},
      {"interp(x, arange(12), x[1]) * isin(x, k) + digitize(x, [2, 5])",
       interp(x, arange(12), line) * isin(x, k) + digitize(x, array({2, 5}))},
      {"histogram(x, 4, (0, 8))[0] * histogram2d(x[0], x[1], [3, 4])[0]",
       histogram(x, {4, {{0, 8}}}).counts * histogram2d(x(0), line, {3}, {4}).counts},
      {"bincount(k) * average(x, 0, k)[0] + ptp(x)",
       bincount(k) * average(x, k, {.axis = 0})(0) + ptp(x)},
      {"stack([group_sum(x, k), group_mean(x, k), group_min(x, k), group_max(x, k), group_std(x, "
       "k), group_count(x, k)])",
       stack({group_sum(x, k), group_mean(x, k), group_min(x, k), group_max(x, k), group_std(x, k),
              group_count(x, k)})}};
  for (const auto& pair : pairs) {
    INFO(pair.first);
    const auto wanted = Program(pair.first, {.inputs = {{"x", x}, {"k", k}}})["result"];
    CHECK(pair.second.shape() == wanted.shape());
    CHECK(pair.second.to_vector<double>() == wanted.to_vector<double>());
  }
}

TEST_CASE("imaging is in C++") {
  const auto x = reshape(arange(12) % 5 > 1, {3, 4});
  const auto found = ndimage::label(x);
  CHECK(found[1].item<int>() == 2);
  CHECK(imaging::regionprops_table(found[0], {}, {"label", "area"})[1].to_vector<int>() ==
        std::vector{3, 3});
  CHECK(ndimage::shift(arange(4.0), 1, {}, 1).to_vector<int>() == std::vector{0, 0, 1, 2});
}

TEST_CASE("a length is found by the engine that is named, and an estimated one cannot be run") {
  Engine engine({.device = "cpu"});
  int runs = 0;
  const auto x = arange(10);
  const auto count = [&](const Report& /*report*/) { ++runs; };
  CHECK(subscript(x, {x > 6}, {.engine = &engine, .on_report = count}).shape() == Shape{3});
  CHECK(runs > 0);

  runs = 0;
  const auto guessed = subscript(x, {x > 6}, {.on_report = count, .estimate = true});
  CHECK(guessed.shape() == Shape{10});
  CHECK(runs == 0);
  CHECK_THROWS_AS(guessed.to_vector<double>(), Error);
}

}  // namespace
}  // namespace headrace::test
