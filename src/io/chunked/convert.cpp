#include "io/chunked/convert.hpp"
#include "core/types/dtype.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace headrace::io {
namespace {

template <std::int64_t Bytes, class Change>
void change_loops(std::byte* at, std::span<const Stride> loops, Change change) {
  const auto [count, step, unused] = loops[0];
  if (loops.size() == 1 && step == 1) {
    for (std::int64_t i = 0; i < count; ++i) change(at + i * Bytes);
  } else if (loops.size() == 1) {
    for (std::int64_t i = 0; i < count; ++i) change(at + i * step * Bytes);
  } else {
    for (std::int64_t i = 0; i < count; ++i)
      change_loops<Bytes>(at + i * step * Bytes, loops.subspan(1), change);
  }
}

/// Replaces each element, taken as a From, by the To that `change` makes of it.
template <class From, class To, class Change>
void change_each(std::span<const Part> parts, std::byte* buffer, Change change) {
  for (const auto& part : parts) {
    auto first = part.offset;
    std::vector<Stride> loops;
    for (const auto& run : part.runs) {
      first += std::min<std::int64_t>(0, (run.count - 1) * run.stride);
      loops.push_back({run.count, std::abs(run.stride), std::abs(run.stride)});
    }
    change_loops<sizeof(To)>(buffer + first * sizeof(To), simplify(loops), [&](std::byte* item) {
      From value{};
      std::memcpy(&value, item, sizeof value);
      const To result = change(value);
      std::memcpy(item, &result, sizeof result);
    });
  }
}

std::uint16_t swapped(std::uint16_t word) { return __builtin_bswap16(word); }
std::uint32_t swapped(std::uint32_t word) { return __builtin_bswap32(word); }
std::uint64_t swapped(std::uint64_t word) { return __builtin_bswap64(word); }

template <class Word, std::size_t Count = 1>
void swap_words(std::span<const Part> parts, std::byte* buffer) {
  using Item = std::array<Word, Count>;
  change_each<Item, Item>(parts, buffer, [](Item item) {
    for (auto& word : item) word = swapped(word);
    return item;
  });
}

template <class... Types, class Visit>
void with_type(DType dtype, Visit visit) {
  ((dtype == dtype_of<Types>() ? visit(Types{}) : void()), ...);
}

template <class Visit>
void with_number(DType dtype, Visit visit) {
  with_type<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
            std::uint32_t, std::uint64_t, float, double, std::complex<float>, std::complex<double>>(
      dtype == DType::boolean ? DType::uint8 : dtype, visit);
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

}  // namespace

void swap_bytes(std::span<const Part> parts, std::byte* buffer, DType dtype) {
  if (dtype == DType::complex64) return swap_words<std::uint32_t, 2>(parts, buffer);
  if (dtype == DType::complex128) return swap_words<std::uint64_t, 2>(parts, buffer);
  if (width(dtype) == 2) swap_words<std::uint16_t>(parts, buffer);
  if (width(dtype) == 4) swap_words<std::uint32_t>(parts, buffer);
  if (width(dtype) == 8) swap_words<std::uint64_t>(parts, buffer);
}

void normalise_booleans(std::span<const Part> parts, std::byte* buffer) {
  change_each<std::uint8_t, bool>(parts, buffer, [](std::uint8_t byte) { return byte != 0; });
}

std::optional<DType> common_exact_dtype(DType a, DType b) {
  if (a == b) return a;
  for (const auto kind :
       {Kind::unsigned_integer, Kind::signed_integer, Kind::floating, Kind::complex}) {
    for (const std::size_t bytes : {1, 2, 4, 8, 16}) {
      const auto dtype = make_dtype(kind, bytes);
      if (dtype && dtype != DType::float16 && converts_exactly(a, *dtype) &&
          converts_exactly(b, *dtype))
        return dtype;
    }
  }
  return std::nullopt;
}

bool can_widen(DType from, DType to) {
  return to != DType::float16 &&
         (converts_exactly(from, to) || (is_integer(from) && to == DType::float64));
}

void widen(std::span<const Part> parts, std::byte* buffer, DType from, DType to) {
  with_number(to, [&]<class To>(To) {
    if constexpr (sizeof(To) >= sizeof(float)) {
      if (from == DType::float16)
        change_each<std::uint16_t, To>(parts, buffer,
                                       [](auto bits) { return To(from_half(bits)); });
    }
    with_number(from, [&]<class From>(From) {
      if constexpr (sizeof(From) <= sizeof(To) && std::is_constructible_v<To, From> &&
                    (sizeof(From) < sizeof(To) || std::is_same_v<To, double>))
        change_each<From, To>(parts, buffer, [](From value) { return static_cast<To>(value); });
    });
  });
}

}  // namespace headrace::io
