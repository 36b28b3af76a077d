// One small case of each skeleton, few enough for Oclgrind to look for races and bad accesses.
#include <headrace/headrace.hpp>

#include "backends/cpu/device.hpp"
#include "opencl/devices.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("each skeleton agrees with the CPU" * doctest::test_suite("opencl-kernels")) {
  const auto host = cpu::make_device();
  const std::string inputs =
      "x = reshape(arange(6 * 20 * 33) * 7919 % 1009, (6, 20, 33)); v = ravel(x); ";
  for (const auto& impose : {as_small_card, as_it_is}) {
    const auto device = opencl_with(impose)(0);
    for (const std::string program : {
             "x * 3 + x[0]",
             "sum(x) + argmax(x) + min(x)",
             "sum(x, axis=0) + argmin(x, axis=0)",
             "max(x, axis=2)",
             "sum(reshape(v, (-1, 3)), axis=0)",
             "bincount(v % 7)",
             "group_max(x, arange(6) % 2)",
             "group_sum(float64(v), v % 5)",
             "searchsorted(arange(0, 1000, 9), v)",
             "median_filter(x, (1, 3, 3))",
             "maximum_filter(x[:2, :2], (1, 1, 1500))",
             "median_filter(x[:2], (1, 9, 15))",
             "rint(convolve1d(float32(v[:2000]), arange(600) % 3))",
             "ndimage.convolve(x, reshape(arange(9), (1, 3, 3)))",
             "cumsum(v)",
             "cumsum(x, axis=1)",
             "sort(x)",
             "sort(v)",
             "argsort(float64(v))",
             "rint(irfft(rfft(x[0, :3, :16]))) + 0.0",
             "rotate(x[0], 30, order=1, mode='mirror')",
             "label(x > 500)[0]",
             "distance_transform_edt(x[0] > 50)",
             "project(x[:1, :9, :9], [0, 1])",
         }) {
      INFO(program);
      const std::vector result{Program(inputs + program)["result"]};
      const Setup setup{.threads = 1, .streams = 1};
      CHECK((compute(result, *device, setup) == compute(result, *host, setup)));
    }
  }
}

}  // namespace
}  // namespace headrace::test
