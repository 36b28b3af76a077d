#include "storage/codecs/codec.hpp"

namespace headrace::storage {

const Codec* find_codec(int id) {
  for (const auto* codec : {&bitshuffle_codec, &blosc_codec, &deflate_codec, &fletcher32_codec,
                            &lz4_codec, &lzf_codec, &shuffle_codec, &zstd_codec}) {
    if (codec->id == id) return codec;
  }
  return nullptr;
}

}  // namespace headrace::storage
