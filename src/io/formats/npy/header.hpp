// The start of a .npy file: a signature, a version, a length, and a Python literal of that length
// such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
#pragma once

#include <headrace/attribute.hpp>

#include "core/geometry/shape.hpp"

namespace headrace::io::npy {

constexpr std::string_view signature = "\x93NUMPY";
/// NumPy itself reads no more than 10,000 unless it is told to.
constexpr std::int64_t most_header_bytes = 64 * KiB;

struct Header {
  DType dtype = DType::float64;
  Shape shape{};
  bool is_swapped = false;
  bool is_fortran = false;
  /// A job's stamp has no other place, so it follows the literal as a comment: # NAME=TEXT.
  Attributes stamps{};
  std::int64_t bytes = 0;  ///< Where the values start.
};

/// Takes the file's first bytes. Throws InputError with the cause alone.
Header parse_header(std::string_view start);

/// For values in C order, and in this machine's byte order.
std::string header_text(DType dtype, const Shape& shape, const Attributes& stamps);

}  // namespace headrace::io::npy
