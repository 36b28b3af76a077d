#include "storage/hdf5/types.hpp"

#include <algorithm>
#include <bit>

namespace headrace::storage::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

Handle number_type(DType dtype, H5T_order_t order) {
  const auto bytes = item_bytes(dtype);
  Handle type(H5Tcopy(!is_inexact(dtype) ? H5T_STD_I64LE
                      : bytes == 8       ? H5T_IEEE_F64LE
                                         : H5T_IEEE_F32LE));
  if (dtype == DType::float16) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_ebias(type, 15);
  }
  H5Tset_size(type, bytes);
  if (kind_of(dtype) == Kind::unsigned_integer) H5Tset_sign(type, H5T_SGN_NONE);
  H5Tset_order(type, order);
  return type;
}

Handle pair_type(DType dtype, H5T_order_t order) {
  const auto part = number_type(real_dtype(dtype), order);
  Handle type(H5Tcreate(H5T_COMPOUND, item_bytes(dtype)));
  H5Tinsert(type, "r", 0, part);
  H5Tinsert(type, "i", item_bytes(dtype) / 2, part);
  return type;
}

std::vector<std::string> member_names(hid_t type) {
  std::vector<std::string> names;
  for (int i = 0; i < H5Tget_nmembers(type); ++i) {
    char* name = H5Tget_member_name(type, i);
    names.emplace_back(name == nullptr ? "" : name);
    H5free_memory(name);
  }
  return names;
}

template <class Make>
std::optional<ElementType> matched(hid_t type, std::optional<DType> dtype, Make make) {
  if (!dtype) return std::nullopt;
  auto native = make(*dtype, H5T_ORDER_LE);
  const auto encoding = H5Tequal(type, native) > 0                       ? Encoding::native
                        : H5Tequal(type, make(*dtype, H5T_ORDER_BE)) > 0 ? Encoding::swapped
                                                                         : Encoding::other;
  return ElementType{*dtype, encoding, std::move(native)};
}

/// The smallest IEEE format with room for the type's size, exponent and mantissa.
std::optional<DType> float_dtype(hid_t type) {
  std::size_t ignored = 0;
  std::size_t exponent = 0;
  std::size_t mantissa = 0;
  H5Tget_fields(type, &ignored, &ignored, &exponent, &ignored, &mantissa);
  const auto bytes = H5Tget_size(type);
  if (bytes <= 2 && exponent <= 5 && mantissa <= 10) return DType::float16;
  if (bytes <= 4 && exponent <= 8 && mantissa <= 23) return DType::float32;
  if (bytes <= 8 && exponent <= 11 && mantissa <= 52) return DType::float64;
  return std::nullopt;
}

std::optional<ElementType> enum_type(hid_t type) {
  auto element = element_type(Handle(H5Tget_super(type)));
  if (!element) return std::nullopt;
  element->in_memory = Handle(H5Tget_native_type(type, H5T_DIR_ASCEND));
  auto names = member_names(type);
  std::ranges::sort(names);
  if (item_bytes(element->dtype) == 1 && names == std::vector<std::string>{"FALSE", "TRUE"}) {
    std::uint8_t no = 1;
    H5Tenum_valueof(type, "FALSE", &no);
    if (no == 0) element->dtype = DType::boolean;
  }
  return element;
}

std::optional<ElementType> complex_type(hid_t type) {
  if (member_names(type) != std::vector<std::string>{"r", "i"}) return std::nullopt;
  const Handle real(H5Tget_member_type(type, 0));
  if (H5Tget_class(real) != H5T_FLOAT || H5Tequal(real, Handle(H5Tget_member_type(type, 1))) <= 0) {
    return std::nullopt;
  }
  return matched(type, make_dtype(Kind::complex, 2 * H5Tget_size(real)), pair_type);
}

}  // namespace

std::optional<ElementType> element_type(hid_t type) {
  const auto bytes = std::bit_ceil(H5Tget_size(type));
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: {
      const auto kind =
          H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer;
      return matched(type, make_dtype(kind, bytes), number_type);
    }
    case H5T_BITFIELD:
      return matched(type, make_dtype(Kind::unsigned_integer, bytes),
                     [](DType dtype, H5T_order_t order) {
                       Handle bits(H5Tcopy(H5T_STD_B64LE));
                       H5Tset_size(bits, item_bytes(dtype));
                       H5Tset_order(bits, order);
                       return bits;
                     });
    case H5T_FLOAT: return matched(type, float_dtype(type), number_type);
    case H5T_ENUM: return enum_type(type);
    case H5T_COMPOUND: return complex_type(type);
    default: return std::nullopt;
  }
}

std::string type_name(hid_t type) {
  if (const auto element = element_type(type)) return std::string(to_string(element->dtype));
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return fmt::format("int{}", 8 * H5Tget_size(type));
    case H5T_FLOAT: return fmt::format("float{}", 8 * H5Tget_size(type));
    case H5T_STRING: return "string";
    case H5T_COMPOUND: return "compound";
    case H5T_REFERENCE: return "reference";
    case H5T_VLEN: return "variable-length";
    case H5T_ARRAY: return "array";
    default: return "opaque";
  }
}

Handle type_for(DType dtype) {
  if (is_complex(dtype)) return pair_type(dtype, H5T_ORDER_LE);
  if (dtype != DType::boolean) return number_type(dtype, H5T_ORDER_LE);
  Handle type(H5Tenum_create(H5T_STD_I8LE));
  for (const std::int8_t value : {0, 1})
    H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value);
  return type;
}

}  // namespace headrace::storage::hdf5
