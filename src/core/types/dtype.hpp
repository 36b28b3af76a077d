#pragma once

#include <headrace/types.hpp>
#include <optional>
#include <string_view>

namespace headrace {

constexpr int dtype_count = static_cast<int>(DType::complex128) + 1;

/// In the order of promotion.
enum class Kind : std::uint8_t { boolean, unsigned_integer, signed_integer, floating, complex };

Kind kind_of(DType dtype);
std::optional<DType> make_dtype(Kind kind, std::size_t bytes);

inline bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::signed_integer || kind_of(dtype) == Kind::unsigned_integer;
}
inline bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::floating; }
inline bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }

/// The dtype of one part of a complex number; any other dtype is its own.
DType real_dtype(DType dtype);

/// Whether every value of one dtype is a value of the other.
bool converts_exactly(DType from, DType to);

/// From a name ("float32", "double") or a code ("f4", "<u2").
std::optional<DType> find_dtype(std::string_view name);

/// A dtype as a file has it.
struct NumberType {
  DType dtype = DType::float64;
  bool is_swapped = false;  ///< Whether the bytes are in the other order than this machine's.
};

/// The same, with a byte order, as in ">u2".
std::optional<NumberType> find_number_type(std::string_view name);
/// NumPy's, such as "<f4", in this machine's byte order.
std::string type_code(DType dtype);

}  // namespace headrace
