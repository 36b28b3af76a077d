#include "backends/cuda/codecs/sources.hpp"

#include <fmt/format.h>

#include "core/types/dtype.hpp"

namespace headrace::cuda {
namespace {

// clang-format off
constexpr std::string_view decoder_text =
#include "generated/packet.inc.text"
#include "generated/inflate_kernel.inc.text"
#include "generated/lz4_check.inc.text"
#include "generated/decode_kernel.inc.text"
    ;
constexpr std::string_view encoder_text =
#include "generated/deflate_kernel.inc.text"
#include "generated/lz4_kernel.inc.text"
#include "generated/encode_kernel.inc.text"
    ;
constexpr std::string_view shared_text =
#include "generated/coding_kernel.inc.text"
#include "generated/zlib_format.inc.text"
    ;
// clang-format on

codegen::Source source_with(const Coding& coding, std::string_view text) {
  return {fmt::format(
      "constexpr u32 WIDTH = {}, SWAP = {};\n"
      "constexpr bool IS_BOOL = {}, BYTES_SHUFFLED = {}, BITS_SHUFFLED = {};\n"
      "#define IS_DEFLATE {:d}\n#define IS_LZ4 {:d}\nconstexpr bool IS_ZSTD = {};\n{}{}",
      width(coding.dtype), coding.swapped ? width(real_dtype(coding.dtype)) : 1,
      coding.dtype == DType::boolean, coding.shuffle == Coding::Shuffle::bytes,
      coding.shuffle == Coding::Shuffle::bits, coding.compression == Coding::Compression::deflate,
      coding.compression == Coding::Compression::lz4,
      coding.compression == Coding::Compression::zstd, shared_text, text)};
}

}  // namespace

codegen::Source decoder_source(const Coding& coding) { return source_with(coding, decoder_text); }
codegen::Source encoder_source(const Coding& coding) { return source_with(coding, encoder_text); }

}  // namespace headrace::cuda
