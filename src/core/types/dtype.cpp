#include "core/types/dtype.hpp"

#include <array>
#include <bit>

namespace headrace {
namespace {

struct Row {
  std::string_view name;
  std::string_view code;
  std::string_view alias;
  Kind kind;
  std::size_t bytes;
};

constexpr std::array<Row, dtype_count> rows{{
    {"bool", "?", "bool_", Kind::boolean, 1},
    {"int8", "i1", "byte", Kind::signed_integer, 1},
    {"int16", "i2", "short", Kind::signed_integer, 2},
    {"int32", "i4", "intc", Kind::signed_integer, 4},
    {"int64", "i8", "intp", Kind::signed_integer, 8},
    {"uint8", "u1", "ubyte", Kind::unsigned_integer, 1},
    {"uint16", "u2", "ushort", Kind::unsigned_integer, 2},
    {"uint32", "u4", "uintc", Kind::unsigned_integer, 4},
    {"uint64", "u8", "uintp", Kind::unsigned_integer, 8},
    {"float16", "f2", "half", Kind::floating, 2},
    {"float32", "f4", "single", Kind::floating, 4},
    {"float64", "f8", "double", Kind::floating, 8},
    {"complex64", "c8", "csingle", Kind::complex, 8},
    {"complex128", "c16", "cdouble", Kind::complex, 16},
}};

const Row& row(DType dtype) { return rows.at(static_cast<std::size_t>(dtype)); }

template <class Match>
std::optional<DType> find_row(Match match) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (match(rows[i])) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(DType dtype) { return row(dtype).name; }
std::size_t item_bytes(DType dtype) { return row(dtype).bytes; }
Kind kind_of(DType dtype) { return row(dtype).kind; }

std::optional<DType> make_dtype(Kind kind, std::size_t bytes) {
  return find_row([&](const Row& r) { return r.kind == kind && r.bytes == bytes; });
}

DType real_dtype(DType dtype) {
  return is_complex(dtype) ? *make_dtype(Kind::floating, item_bytes(dtype) / 2) : dtype;
}

bool converts_exactly(DType from, DType to) {
  const auto [has, room] = std::pair(item_bytes(real_dtype(from)), item_bytes(real_dtype(to)));
  const bool needs_more = is_integer(from) && kind_of(from) != kind_of(to);
  return kind_of(from) <= kind_of(to) && (needs_more ? has < room : has <= room);
}

std::optional<DType> find_dtype(std::string_view name) {
  if (name == "int") return DType::int64;
  if (name == "float") return DType::float64;
  if (name == "complex") return DType::complex128;
  const auto code = name.substr(name.find_first_of("<=|") == 0 ? 1 : 0);
  return find_row(
      [&](const Row& r) { return r.name == name || r.alias == name || r.code == code; });
}

constexpr char own_byte_order = std::endian::native == std::endian::little ? '<' : '>';

std::optional<NumberType> find_number_type(std::string_view name) {
  const bool has_order = name.find_first_of("<>") == 0;
  const auto code = name.substr(name.find_first_of("<>=|") == 0 ? 1 : 0);
  const auto dtype = code == "b1" ? DType::boolean : find_dtype(code);
  if (!dtype) return std::nullopt;
  return NumberType{*dtype, has_order && name[0] != own_byte_order && item_bytes(*dtype) > 1};
}

std::string type_code(DType dtype) {
  return (item_bytes(dtype) == 1 ? '|' : own_byte_order) +
         std::string(dtype == DType::boolean ? "b1" : row(dtype).code);
}

}  // namespace headrace
