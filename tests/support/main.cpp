#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "backends/opencl/backend.hpp"
#include "support/gpu.hpp"

// With --needs-gpu or --needs-opencl, a machine without that ends with the status that CTest
// reports as skipped.
int main(int argc, char** argv) {
  const std::string_view need = argc > 1 ? argv[1] : "";
  std::string reason;
  if (need == "--needs-gpu") reason = headrace::test::why_no_gpu();
  if (need == "--needs-opencl" && headrace::opencl::backend().device_count() == 0)
    reason = "OpenCL has no device";
  if (!reason.empty()) {
    std::printf("skipped: %s\n", reason.c_str());
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
