#include "io/codecs/chain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"

namespace headrace::io {
namespace {

/// Which its level 0 stands for too.
constexpr unsigned usual_zstd_level = 3;

/// The half of `spare` that `data` is not in.
std::span<std::byte> other_half(Bytes data, std::span<std::byte> spare) {
  const auto half = spare.size() / 2;
  const bool in_first = std::less_equal<>()(spare.data(), data.data()) &&
                        std::less<>()(data.data(), spare.data() + half);
  return in_first ? spare.last(half) : spare.first(half);
}

template <class T>
T total(const std::vector<Filter>& filters, T Codec::*field) {
  return std::accumulate(filters.begin(), filters.end(), T{},
                         [&](T sum, const Filter& filter) { return sum + filter.codec->*field; });
}

}  // namespace

FilterChain FilterChain::for_output(std::string_view compress, DType dtype) {
  const auto text = lower_case(compress);
  if (text.empty() || text == "none") return {};
  const auto width = static_cast<unsigned>(item_bytes(dtype));
  if (text == "lz4") return FilterChain({Filter{&lz4_codec, {0}}});
  if (text == "bitshuffle-lz4") return FilterChain({{&bitshuffle_codec, {0, 4, width, 0, 2}}});
  for (const auto& [codec, usual, highest] :
       {std::tuple(&deflate_codec, 4U, 9U), {&zstd_codec, usual_zstd_level, 19U}}) {
    for (unsigned level = 1; level <= highest; ++level) {
      if (text == fmt::format("{}:{}", codec->name, level) ||
          (text == codec->name && level == usual)) {
        return FilterChain({{&shuffle_codec, {width}}, {codec, {level}}});
      }
    }
  }
  fail<ProgramError>(
      "cannot compress with '{}'; choose none, gzip:1 to gzip:9, zstd:1 to zstd:19, lz4 or "
      "bitshuffle-lz4",
      printable(compress));
}

std::int64_t FilterChain::room_bytes(std::int64_t chunk_bytes) {
  // Deflate's fixed codes, the worst that an encoder emits, take nine bits for a byte.
  return round_up(chunk_bytes + chunk_bytes / 8 + KiB, 64);
}

std::int64_t FilterChain::decoding_room_bytes(std::int64_t chunk_bytes) const {
  constexpr std::int64_t most_header_bytes = 32;  // A block's length, and a zstd frame around it.
  auto room = room_bytes(chunk_bytes);
  for (const auto& filter : filters_) {
    const std::int64_t block = filter.codec == &bitshuffle_codec
                                   ? std::int64_t{filter.parameter(2)} * filter.parameter(3)
                               : filter.codec == &lz4_codec ? filter.parameter(0)
                                                            : 0;
    if (block > 0 && block < 8 * most_header_bytes)
      room += round_up(ceil_div(chunk_bytes, block) * most_header_bytes, 64);
  }
  return room;
}

std::vector<std::string> FilterChain::names() const {
  std::vector<std::string> names;
  for (const auto& filter : filters_) {
    const auto* codec = filter.codec;
    if ((codec == &deflate_codec || codec == &gzip_file_codec || codec == &zstd_codec) &&
        !filter.parameters.empty()) {
      names.push_back(fmt::format("{}:{}", codec->name, static_cast<int>(filter.parameter(0))));
    } else if (codec == &bitshuffle_codec && filter.parameter(4) != 0) {
      names.emplace_back(filter.parameter(4) == 2 ? "bitshuffle-lz4" : "bitshuffle-zstd");
    } else if (codec != nullptr) {
      names.emplace_back(codec->name);
    } else {
      names.push_back(filter.name);
    }
  }
  return names;
}

const Filter* FilterChain::first_unknown() const {
  const auto unknown = std::ranges::find(filters_, nullptr, &Filter::codec);
  return unknown == filters_.end() ? nullptr : &*unknown;
}

double FilterChain::decode_ns_per_byte() const {
  return total(filters_, &Codec::decode_ns_per_byte);
}
double FilterChain::encode_ns_per_byte() const {
  return total(filters_, &Codec::encode_ns_per_byte);
}
std::int64_t FilterChain::decoder_bytes(std::int64_t chunk_bytes) const {
  return room_bytes(chunk_bytes) * std::ranges::count_if(filters_, [](const Filter& filter) {
           return filter.codec->library != nullptr;
         });
}
std::int64_t FilterChain::encoder_bytes(std::int64_t chunk_bytes) const {
  std::size_t bytes = 0;
  for (const auto& filter : filters_) {
    if (const auto need = filter.codec->encoder_bytes) bytes += need(filter, chunk_bytes);
  }
  return static_cast<std::int64_t>(bytes);
}

Bytes FilterChain::decode(Bytes stored, std::uint32_t skipped, std::span<std::byte> spare,
                          std::span<std::byte> target) const {
  for (auto i = filters_.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    const auto room = i == 0 && !target.empty() ? target : other_half(stored, spare);
    stored = filters_[i].codec->decode(filters_[i], stored, room);
  }
  return stored;
}

std::string FilterChain::form(DType dtype) const {
  // Reading makes booleans 0 or 1.
  if (filters_.empty() || filters_.back().codec->adopt == nullptr || dtype == DType::boolean)
    return {};
  std::string text(to_string(dtype));
  for (auto filter : filters_) {
    if (filter.codec == &zstd_codec && filter.parameter(0) == 0)
      filter.parameters = {usual_zstd_level};
    text += fmt::format(" {}:{}", fmt::ptr(filter.codec), fmt::join(filter.parameters, ","));
  }
  return text;
}

Bytes FilterChain::adopt(std::span<std::byte> room, std::size_t size, std::int64_t chunk_bytes,
                         std::span<std::byte> spare) const {
  const auto last = std::uint32_t{1} << (filters_.size() - 1);
  const auto inner = decode(room.first(size), ~last, spare, {});
  const auto adopted = filters_.back().codec->adopt(room, size, inner);
  return std::ssize(decode(inner, last, spare, {})) == chunk_bytes ? adopted : Bytes();
}

Bytes FilterChain::encode(Bytes chunk, std::span<std::byte> spare) const {
  for (const auto& filter : filters_) {
    chunk = filter.codec->encode(filter, chunk, other_half(chunk, spare));
  }
  return chunk;
}

}  // namespace headrace::io
