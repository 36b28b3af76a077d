#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "support/gpu.hpp"

// With --needs-gpu, a machine without one ends with the status that CTest reports as skipped.
int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "--needs-gpu") {
    if (const auto reason = headrace::test::why_no_gpu(); !reason.empty()) {
      std::printf("skipped: %s\n", reason.c_str());
      return 77;
    }
  }
  return doctest::Context(argc, argv).run();
}
