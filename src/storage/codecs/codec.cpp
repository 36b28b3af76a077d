#include "storage/codecs/codec.hpp"

namespace headrace::storage {

const Codec* find_codec(int id) {
  for (const auto* codec : {&deflate_codec, &fletcher32_codec, &shuffle_codec}) {
    if (codec->id == id) return codec;
  }
  return nullptr;
}

}  // namespace headrace::storage
