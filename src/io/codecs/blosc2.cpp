// HDF5's Blosc2 filter. A chunk is a frame that holds one Blosc2 chunk, or an array in blocks. The
// fourth parameter is its decoded size.
#include <memory>

#include "io/codecs/framing.hpp"
#include "platform/library.hpp"

namespace headrace::io {
namespace {

/// Few systems have its headers, and these calls take only opaque pointers.
struct Blosc2 {
  Blosc2() { function<void()>("blosc2_init")(); }

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(library.symbol(name));
  }

  platform::Library library{
      {"libblosc2.so", "libblosc2.so.9", "libblosc2.so.8", "libblosc2.so.7", "libblosc2.so.6",
       "libblosc2.so.5", "libblosc2.so.4", "libblosc2.so.3", "libblosc2.so.2"},
      "libblosc2 is not installed, so such chunks need HDF5's plugin"};
  using Free = int(void*);
  Free* free_frame = function<Free>("blosc2_schunk_free");
  Free* free_array = function<Free>("b2nd_free");
  void* (*open_frame)(const void*, std::int64_t, bool) =
      function<void*(const void*, std::int64_t, bool)>("blosc2_schunk_from_buffer");
  int (*decode_chunk)(void*, std::int64_t, void*, std::int32_t) =
      function<int(void*, std::int64_t, void*, std::int32_t)>("blosc2_schunk_decompress_chunk");
  int (*open_array)(const void*, std::int64_t, bool, void**) =
      function<int(const void*, std::int64_t, bool, void**)>("b2nd_from_cframe");
  int (*decode_array)(const void*, void*, std::int64_t) =
      function<int(const void*, void*, std::int64_t)>("b2nd_to_cbuffer");
};

const Blosc2& blosc2() {
  static const Blosc2 loaded;
  return loaded;
}

/// The frame's header names its layers of metadata.
bool holds_an_array(Bytes frame) {
  FrameReader reader(frame);
  reader.take(11);
  const auto header = FrameReader(frame).take(reader.number(4));
  const std::string_view text(reinterpret_cast<const char*>(header.data()), header.size());
  return text.find("\244b2nd") != std::string_view::npos ||
         text.find("\247caterva") != std::string_view::npos;
}

Bytes decode_blosc2(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const auto& api = blosc2();
  if (holds_an_array(input)) {
    const auto result = fitted(room, filter.parameter(3));
    void* opened = nullptr;
    if (api.open_array(input.data(), std::ssize(input), false, &opened) < 0)
      throw InputError("its Blosc2 frame is damaged");
    const std::unique_ptr<void, Blosc2::Free*> array(opened, api.free_array);
    if (api.decode_array(array.get(), result.data(), std::ssize(result)) < 0)
      throw InputError("one of its Blosc2 blocks is damaged");
    return result;
  }
  const std::unique_ptr<void, Blosc2::Free*> frame(
      api.open_frame(input.data(), std::ssize(input), false), api.free_frame);
  const auto most = static_cast<std::int32_t>(std::min<std::size_t>(room.size(), INT32_MAX));
  const int made = frame ? api.decode_chunk(frame.get(), 0, room.data(), most) : -1;
  if (made < 0) throw InputError("its Blosc2 frame is damaged");
  return room.first(made);
}

}  // namespace

const Codec blosc2_codec{
    "blosc2", 0.6, decode_blosc2, 0, nullptr, nullptr, [] { return blosc2().library.path(); }};

}  // namespace headrace::io
