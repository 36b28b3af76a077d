// HDF5's zfp filter. The parameters after the first are zfp's header, and a chunk is its stream
// alone.
#include <cstring>
#include <memory>

#include "io/codecs/codec.hpp"
#include "platform/library.hpp"

namespace headrace::io {
namespace {

/// Few systems have its headers, and these calls take only opaque pointers.
struct Zfp {
  template <class Result, class... Arguments>
  struct Function {
    Function(const platform::Library& library, const char* name)
        : call(reinterpret_cast<decltype(call)>(library.symbol(name))) {}
    Result operator()(Arguments... arguments) const { return call(arguments...); }
    Result (*call)(Arguments...);
  };

  platform::Library library{{"libzfp.so.1"},
                            "libzfp is not installed, so such chunks need HDF5's plugin"};
  Function<void*, void*, std::size_t> open_bits{library, "stream_open"};
  Function<void, void*> close_bits{library, "stream_close"};
  Function<void*, void*> open_stream{library, "zfp_stream_open"};
  Function<void, void*> close_stream{library, "zfp_stream_close"};
  Function<void, void*, void*> set_bits{library, "zfp_stream_set_bit_stream"};
  Function<std::size_t, const void*, const void*> most_bytes{library, "zfp_stream_maximum_size"};
  Function<void*> new_field{library, "zfp_field_alloc"};
  Function<void, void*> free_field{library, "zfp_field_free"};
  Function<std::size_t, const void*, std::size_t*> field_size{library, "zfp_field_size"};
  Function<unsigned, const void*> field_bits{library, "zfp_field_precision"};
  Function<void, void*, void*> set_values{library, "zfp_field_set_pointer"};
  Function<std::size_t, void*, void*, unsigned> read_header{library, "zfp_read_header"};
  Function<std::size_t, void*, void*> decompress{library, "zfp_decompress"};
};

const Zfp& zfp() {
  static const Zfp loaded;
  return loaded;
}

std::unique_ptr<void, void (*)(void*)> owned(void* object,
                                             const Zfp::Function<void, void*>& release) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release.call};
}

Bytes decode_zfp(const Filter& filter, Bytes input, std::span<std::byte> room) {
  constexpr unsigned whole_header = 7;
  const auto& api = zfp();
  alignas(8) std::array<unsigned, 8> header{};
  for (std::size_t i = 0; i < header.size(); ++i) header.at(i) = filter.parameter(i + 1);
  const auto header_bits = owned(api.open_bits(header.data(), sizeof header), api.close_bits);
  const auto stream = owned(api.open_stream(header_bits.get()), api.close_stream);
  const auto field = owned(api.new_field(), api.free_field);
  if (api.read_header(stream.get(), field.get(), whole_header) == 0)
    throw InputError("its zfp header is damaged, or of another version");
  const auto result =
      fitted(room, api.field_size(field.get(), nullptr) * (api.field_bits(field.get()) / 8));
  // The decoder knows no end of its input, so that is as long as any stream can be. Ones make a
  // stream that is cut short run far past its end, where zeros would pass for empty blocks.
  std::vector<std::uint64_t> words(
      std::max(api.most_bytes(stream.get(), field.get()), input.size()) / 8 + 2, UINT64_MAX);
  std::ranges::copy(input, reinterpret_cast<std::byte*>(words.data()));
  const auto bits = owned(api.open_bits(words.data(), 8 * words.size()), api.close_bits);
  api.set_bits(stream.get(), bits.get());
  api.set_values(field.get(), result.data());
  const auto used = api.decompress(stream.get(), field.get());
  if (used == 0 || (used + 7) / 8 != (input.size() + 7) / 8)
    throw InputError("its zfp stream is damaged");
  return result;
}

}  // namespace

const Codec zfp_codec{
    "zfp", 4.0, decode_zfp, 0, nullptr, nullptr, [] { return zfp().library.path(); }};

}  // namespace headrace::io
