#include "io/formats/hdf5/types.hpp"

#include <algorithm>
#include <bit>

namespace headrace::io::hdf5 {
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

Handle pair_type(DType dtype, H5T_order_t order, const char* real = "r",
                 const char* imaginary = "i") {
  const auto part = number_type(real_dtype(dtype), order);
  Handle type(H5Tcreate(H5T_COMPOUND, item_bytes(dtype)));
  H5Tinsert(type, real, 0, part);
  H5Tinsert(type, imaginary, item_bytes(dtype) / 2, part);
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

void require_within(hid_t type, __int128_t bytes) {
  if (bytes > H5Tget_size(type)) throw InputError("its datatype is damaged");
}

/// libhdf5 converts a number by where its type says that its bits are.
void require_bits_within(hid_t type) {
  auto end = H5Tget_offset(type) + H5Tget_precision(type);
  if (H5Tget_class(type) == H5T_FLOAT) {
    std::size_t sign = 0;
    std::array<std::size_t, 2> exponent{};  // Its first bit, and how many.
    std::array<std::size_t, 2> mantissa{};
    H5Tget_fields(type, &sign, exponent.data(), &exponent[1], mantissa.data(), &mantissa[1]);
    end = std::max({end, sign + 1, exponent[0] + exponent[1], mantissa[0] + mantissa[1]});
  }
  require_within(type, (end + 7) / 8);
}

template <class Make>
Field matched(hid_t type, std::optional<DType> dtype, Make make) {
  if (!dtype) return {};
  auto native = make(*dtype, H5T_ORDER_LE);
  const auto encoding = H5Tequal(type, native) > 0                       ? Encoding::native
                        : H5Tequal(type, make(*dtype, H5T_ORDER_BE)) > 0 ? Encoding::swapped
                                                                         : Encoding::other;
  // Between integers of one size and opposite orders, libhdf5 only swaps the bytes, whatever their
  // precisions. So it is left the conversion alone, which extends the sign and clears the padding.
  if (encoding == Encoding::other && is_integer(*dtype) && H5Tget_order(type) == H5T_ORDER_BE)
    return {.dtype = dtype, .in_memory = make(*dtype, H5T_ORDER_BE), .swapped_in_memory = true};
  return {.dtype = dtype, .encoding = encoding, .in_memory = std::move(native)};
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

Handle bits_type(DType dtype, H5T_order_t order) {
  Handle bits(H5Tcopy(H5T_STD_B64LE));
  H5Tset_size(bits, item_bytes(dtype));
  H5Tset_order(bits, order);
  return bits;
}

Field enum_field(hid_t type) {
  auto field = field_of(Handle(H5Tget_super(type)));
  if (!field.dtype) return {};
  field.in_memory = Handle(H5Tget_native_type(type, H5T_DIR_ASCEND));
  field.swapped_in_memory = false;
  auto names = member_names(type);
  std::ranges::sort(names);
  if (H5Tget_size(type) == 1 && names == std::vector<std::string>{"FALSE", "TRUE"}) {
    std::uint8_t no = 1;
    H5Tenum_valueof(type, "FALSE", &no);
    if (no == 0) field.dtype = DType::boolean;
  }
  return field;
}

/// Two floats are a complex number under h5py's names, or MATLAB's.
Field compound_field(hid_t type) {
  const auto names = member_names(type);
  Field field;
  if (names == std::vector<std::string>{"r", "i"} ||
      names == std::vector<std::string>{"real", "imag"}) {
    const Handle real(H5Tget_member_type(type, 0));
    if (H5Tget_class(real) == H5T_FLOAT &&
        H5Tequal(real, Handle(H5Tget_member_type(type, 1))) > 0) {
      field = matched(type, make_dtype(Kind::complex, 2 * H5Tget_size(real)),
                      [&](DType dtype, H5T_order_t order) {
                        return pair_type(dtype, order, names[0].c_str(), names[1].c_str());
                      });
    }
  }
  field.members = names;
  return field;
}

Field whole_field(hid_t type) {
  const auto bytes = std::bit_ceil(H5Tget_size(type));
  const auto category = H5Tget_class(type);
  if (category == H5T_INTEGER || category == H5T_BITFIELD || category == H5T_FLOAT)
    require_bits_within(type);
  switch (category) {
    case H5T_INTEGER: {
      const auto kind =
          H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer;
      return matched(type, make_dtype(kind, bytes), number_type);
    }
    case H5T_BITFIELD: return matched(type, make_dtype(Kind::unsigned_integer, bytes), bits_type);
    case H5T_FLOAT: return matched(type, float_dtype(type), number_type);
    case H5T_ENUM: return enum_field(type);
    case H5T_COMPOUND: return compound_field(type);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
      return matched(type, make_dtype(Kind::complex, std::max<std::size_t>(bytes, 8)),
                     [](DType dtype, H5T_order_t order) {
                       return Handle(H5Tcomplex_create(number_type(real_dtype(dtype), order)));
                     });
#endif
    default: return {};
  }
}

std::string class_name(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return fmt::format("int{}", 8 * H5Tget_size(type));
    case H5T_FLOAT: return fmt::format("float{}", 8 * H5Tget_size(type));
    case H5T_STRING: return "string";
    case H5T_COMPOUND: return "compound";
    case H5T_REFERENCE: return "reference";
    case H5T_VLEN: return "variable-length";
    default: return "opaque";
  }
}

/// libhdf5 describes such types as they are in memory, which is not as they are stored.
bool holds_pointers(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE: return true;
    case H5T_STRING: return H5Tis_variable_str(type) != 0;
    case H5T_ARRAY: return holds_pointers(Handle(H5Tget_super(type)));
    case H5T_COMPOUND:
      for (int i = 0; i < H5Tget_nmembers(type); ++i) {
        if (holds_pointers(Handle(H5Tget_member_type(type, i)))) return true;
      }
      return false;
    default: return false;
  }
}

Field array_field(hid_t type, std::span<const std::string> members) {
  std::vector<hsize_t> sizes(check(H5Tget_array_ndims(type), "its datatype"));
  H5Tget_array_dims2(type, sizes.data());
  auto field = field_of(Handle(H5Tget_super(type)), members);
  auto pitch = field.record_bytes;
  for (auto size = sizes.rbegin(); size != sizes.rend(); ++size) {
    require_within(type, __int128_t{pitch} * *size);
    field.inner.insert(field.inner.begin(), static_cast<std::int64_t>(*size));
    field.inner_pitches.insert(field.inner_pitches.begin(), pitch);
    pitch *= field.inner[0];
  }
  if (field.dtype)
    field.in_memory = Handle(H5Tarray_create2(field.in_memory, sizes.size(), sizes.data()));
  return field;
}

Field member_field(hid_t type, std::span<const std::string> members) {
  const int index =
      H5Tget_class(type) == H5T_COMPOUND ? H5Tget_member_index(type, members[0].c_str()) : -1;
  if (index < 0) fail<InputError>("it has no member '{}'", printable(members[0]));
  auto field = field_of(Handle(H5Tget_member_type(type, index)), members.subspan(1));
  require_within(type, __int128_t{field.record_bytes} + H5Tget_member_offset(type, index));
  field.offset += static_cast<std::int64_t>(H5Tget_member_offset(type, index));
  if (!field.dtype) return field;
  if (holds_pointers(type)) field.encoding = Encoding::other;
  Handle alone(H5Tcreate(H5T_COMPOUND, H5Tget_size(field.in_memory)));
  H5Tinsert(alone, members[0].c_str(), 0, field.in_memory);
  field.in_memory = std::move(alone);
  return field;
}

}  // namespace

Field field_of(hid_t type, std::span<const std::string> members) {
  auto field = H5Tget_class(type) == H5T_ARRAY ? array_field(type, members)
               : members.empty()               ? whole_field(type)
                                               : member_field(type, members);
  if (field.dtype) field.type_name = to_string(*field.dtype);
  if (field.type_name.empty()) field.type_name = class_name(type);
  field.record_bytes = static_cast<std::int64_t>(H5Tget_size(type));
  return field;
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

Handle type_for(DType dtype) {
  if (is_complex(dtype)) return pair_type(dtype, H5T_ORDER_LE);
  if (dtype != DType::boolean) return number_type(dtype, H5T_ORDER_LE);
  Handle type(H5Tenum_create(H5T_STD_I8LE));
  for (const std::int8_t value : {0, 1})
    H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value);
  return type;
}

}  // namespace headrace::io::hdf5
