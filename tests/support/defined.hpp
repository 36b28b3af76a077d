#pragma once

#include "support/common.hpp"
#include "support/harness.hpp"

namespace headrace::test {

/// Each of these must be true on every device.
inline void check_defined_results(exec::Device& device) {
  for (const std::string file_lock : {
           "int32(array([nan, inf, -inf, 1e30, -2.9])) == [0, 2**31 - 1, -2**31, 2**31 - 1, -2]",
           "uint8(float32([nan, -1, 300, 255.9])) == [0, 0, 255, 255]",
           "int64(float16([nan, inf])) == [0, 2**63 - 1]",
           "uint64(array([1e20, 1e19])) == uint64([2**64 - 1, 10**19])",
           "array([2, 1, -1, -1, 0]) ** array([-1, -5, -3, -2, -1]) == [0, 1, -1, 1, 0]",
           "reciprocal(array([0, 1, -1, 2])) == [0, 1, -1, 0]",
           "(array([1 + 2**-27]) * (1 - 2**-27) - 1) == 0",  // A fused multiply-add gives -2**-54.
           "sum(full(2**25, 0.1, float32)) == float32(0.1) * 2**25",
           "abs(std(1e9 + arange(2**20) % 2 * 2.0) - 1) < 1e-7",
           "std(full((1000, 40), 0.1), axis=0) + std(full(10**5, 0.1)) == 0",
           "sum(full(4097, 2**51 + 1)) == -2**63 + 2**51 + 4097",
           "signbit(array([-0.0, 0.0]) % -3) & signbit(array([-0.0]) // 3) & "
           "~signbit(abs(array([-0.0])))",
       }) {
    CHECK_MESSAGE(
        compute({all(Program(file_lock)["result"])}, device, {})[0] == Bytes{std::byte{1}},
        file_lock);
  }
}

}  // namespace headrace::test
