#pragma once

#include <headrace/error.hpp>

#include "backends/cuda/backend.hpp"

namespace headrace::test {

/// Empty if there is one.
inline std::string why_no_gpu() {
  static const std::string reason = []() -> std::string {
    try {
      cuda::backend().open({})->free_bytes();
      return {};
    } catch (const ResourceError& error) {
      return error.what();
    }
  }();
  return reason;
}

}  // namespace headrace::test
