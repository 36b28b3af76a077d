#include "backends/cuda/kernels/decode_source.hpp"

#include <fmt/format.h>

#include "core/types/dtype.hpp"

namespace headrace::cuda {
namespace {

// clang-format off
constexpr std::string_view decoder_text =
#include "generated/packet.inc.text"
#include "generated/decode_kernel.inc.text"
    ;
// clang-format on

}  // namespace

codegen::Source decoder_source(const Coding& coding) {
  return {
      fmt::format("constexpr u32 WIDTH = {}, SWAP = {};\n"
                  "constexpr bool IS_BOOL = {}, BYTES_SHUFFLED = {}, BITS_SHUFFLED = {};\n{}",
                  width(coding.dtype), coding.swapped ? width(real_dtype(coding.dtype)) : 1,
                  coding.dtype == DType::boolean, coding.shuffle == Coding::Shuffle::bytes,
                  coding.shuffle == Coding::Shuffle::bits, decoder_text)};
}

}  // namespace headrace::cuda
