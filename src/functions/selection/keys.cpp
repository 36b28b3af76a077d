#include "functions/selection/keys.hpp"

#include <cstring>

#include "core/errors.hpp"

namespace headrace::fn {
namespace {

DType ordered_dtype(DType dtype) {
  if (is_complex(dtype))
    fail<ProgramError>("complex numbers are not put in order; take abs(x), x.real or x.imag");
  return dtype == DType::float16 ? DType::float32 : dtype == DType::boolean ? DType::uint8 : dtype;
}

DType same_size(Kind kind, DType dtype) { return make_dtype(kind, item_bytes(dtype)).value(); }

/// Flips the sign bit of `bits`, and the rest too where `test` is negative.
Term flipped(const Term& bits, const Term& test) {
  const auto last = 8 * width(bits->dtype) - 1;
  const auto sign = constant(-(ops::Integer{1} << last), bits->dtype);
  return bits ^ ((test >> last) | sign);
}

}  // namespace

NodePtr to_keys(const NodePtr& x) {
  const auto dtype = ordered_dtype(x->dtype);
  auto values = cast(x, dtype);
  if (kind_of(dtype) == Kind::unsigned_integer) return values;
  const Term bits = reinterpret(values, same_size(Kind::signed_integer, dtype));
  const auto keys = is_integer(dtype) ? flipped(bits, constant(ops::Integer{0}, dtype))
                                      : where(is_nan(values), -1, flipped(bits, bits));
  return reinterpret(keys, same_size(Kind::unsigned_integer, dtype));
}

NodePtr from_keys(const NodePtr& keys, DType dtype) {
  const auto ordered = ordered_dtype(dtype);
  const auto narrow = cast(keys, same_size(Kind::unsigned_integer, ordered));
  if (kind_of(ordered) == Kind::unsigned_integer) return cast(narrow, dtype);
  const Term bits = reinterpret(narrow, same_size(Kind::signed_integer, ordered));
  return cast(
      reinterpret(
          flipped(bits, is_integer(ordered) ? Term(constant(ops::Integer{0}, ordered)) : ~bits),
          ordered),
      dtype);
}

NodePtr to_comparable_keys(const NodePtr& x) {
  return to_keys(kind_of(x->dtype) == Kind::floating ? NodePtr(Term(as_array(x)) + 0) : x);
}

std::uint64_t key_of(double value, DType dtype) {
  const auto ordered = ordered_dtype(dtype);
  std::uint64_t bits = 0;
  const auto rounded = ops::decode(ops::encode(value, dtype).data(), dtype);
  std::memcpy(&bits, ops::encode(rounded, ordered).data(), item_bytes(ordered));
  const auto sign = std::uint64_t{1} << (8 * item_bytes(ordered) - 1);
  const auto all = sign | (sign - 1);
  if (kind_of(ordered) == Kind::unsigned_integer) return bits;
  if (is_integer(ordered)) return bits ^ sign;
  return std::isnan(value) ? all : bits ^ ((bits & sign) != 0 ? all : sign);
}

}  // namespace headrace::fn
