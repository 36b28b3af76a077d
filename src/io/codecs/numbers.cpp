#include "io/codecs/numbers.hpp"

#include <bit>
#include <cmath>

namespace headrace::io {
namespace {

/// Calls `visit` with a number of that dtype.
template <class... Types, class Visit>
void as_one_of(DType dtype, Visit visit) {
  if (!((dtype == dtype_of<Types>() && (visit(Types{}), true)) || ...))
    throw InputError("its filter has no type of numbers");
}

template <class Visit>
void as_real_number(DType dtype, Visit visit) {
  as_one_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
            std::uint32_t, std::uint64_t, float, double>(dtype, visit);
}

/// Integers wrap around, and a float that no integer is near becomes 0.
template <class To, class From>
To converted(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return std::abs(value) < 0x1p64 ? static_cast<To>(static_cast<__int128_t>(value)) : To{};
  } else {
    return static_cast<To>(value);
  }
}

template <class Wide>
void load_numbers(NumberType type, const std::byte* from, std::span<Wide> to) {
  as_real_number(type.dtype, [&]<class T>(T) {
    std::array<std::byte, sizeof(T)> bytes{};
    for (auto& value : to) {
      std::copy_n(std::exchange(from, from + sizeof(T)), sizeof(T), bytes.begin());
      if (type.is_swapped) std::ranges::reverse(bytes);
      value = converted<Wide>(std::bit_cast<T>(bytes));
    }
  });
}

template <class Wide>
void store_numbers(NumberType type, std::span<Wide> from, std::byte* to) {
  as_real_number(type.dtype, [&]<class T>(T) {
    for (const auto value : from) {
      auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(converted<T>(value));
      if (type.is_swapped) std::ranges::reverse(bytes);
      to = std::ranges::copy(bytes, to).out;
    }
  });
}

/// `change` takes and gives each number in turn, as a `Wide`.
template <class Wide, class Change>
Bytes convert_numbers(const Conversion& conversion, Bytes input, std::span<std::byte> room,
                      Change change) {
  const auto [from, to] =
      std::pair(item_bytes(conversion.stored.dtype), item_bytes(conversion.decoded.dtype));
  if (input.size() % from != 0) throw InputError("it ends in the middle of a number");
  const auto count = input.size() / from;
  const auto result = fitted(room, count * to);
  std::array<Wide, 512> wide{};
  for (std::size_t at = 0; at < count; at += wide.size()) {
    const auto some = std::span<Wide>(wide).first(std::min(wide.size(), count - at));
    load_numbers(conversion.stored, &input[at * from], some);
    for (auto& value : some) value = change(value);
    store_numbers(conversion.decoded, some, &result[at * to]);
  }
  return result;
}

double rounded_as(DType dtype, double value) {
  return dtype == DType::float32 ? static_cast<float>(value) : value;
}

template <bool Sums>
Bytes decode_converted(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const auto conversion = Conversion::of(filter);
  const auto dtype = conversion.decoded.dtype;
  if (is_integer(dtype)) {
    return convert_numbers<std::uint64_t>(conversion, input, room,
                                          [sum = std::uint64_t{0}](std::uint64_t value) mutable {
                                            return Sums ? sum += value : value;
                                          });
  }
  return convert_numbers<double>(
      conversion, input, room, [dtype, sum = -0.0](double value) mutable {
        return Sums ? sum = rounded_as(dtype, sum + rounded_as(dtype, value)) : value;
      });
}

Bytes decode_scaled(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const auto conversion = Conversion::of(filter);
  const auto as_stored = [&](double value) { return rounded_as(conversion.stored.dtype, value); };
  return convert_numbers<double>(conversion, input, room, [&](double value) {
    return as_stored(as_stored(value / as_stored(conversion.scale)) + as_stored(conversion.offset));
  });
}

}  // namespace

Conversion Conversion::of(const Filter& filter) {
  const auto type = [&](std::size_t i) {
    return NumberType{static_cast<DType>(filter.parameter(i) / 2 % dtype_count),
                      filter.parameter(i) % 2 == 1};
  };
  const auto real = [&](std::size_t i) {
    return std::bit_cast<double>(std::array{filter.parameter(i), filter.parameter(i + 1)});
  };
  return {type(0), type(1), real(2), real(4)};
}

std::vector<unsigned> Conversion::parameters() const {
  const auto code = [](NumberType type) {
    return static_cast<unsigned>(type.dtype) * 2 + (type.is_swapped ? 1 : 0);
  };
  const auto reals = std::bit_cast<std::array<unsigned, 4>>(std::array{scale, offset});
  return {code(decoded), code(stored), reals[0], reals[1], reals[2], reals[3]};
}

const Codec astype_codec{"astype", 0.5, decode_converted<false>};
const Codec delta_codec{"delta", 0.7, decode_converted<true>};
const Codec scale_offset_codec{"fixedscaleoffset", 1.0, decode_scaled};

}  // namespace headrace::io
