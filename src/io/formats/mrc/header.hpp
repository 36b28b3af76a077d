// The 1,024 bytes with which an MRC file starts, as MRC2014 has them.
#pragma once

#include <array>
#include <headrace/attribute.hpp>

#include "core/geometry/shape.hpp"
#include "core/types/dtype.hpp"

namespace headrace::io::mrc {

constexpr std::int64_t header_bytes = 1024;
/// Where the least, greatest and mean value and the standard deviation lie, as float32.
constexpr std::array<std::int64_t, 4> statistics_offsets{76, 80, 84, 216};

struct Header {
  NumberType type{};
  bool has_nibbles = false;  ///< Whether a value is four bits, and each row starts a new byte.
  Shape shape{};             ///< An image, a volume or a stack of images, or a stack of volumes.
  bool is_image_stack = false;
  std::array<int, 3> axes{0, 1,
                          2};  ///< Which of x, y and z the columns, rows and sections run along.
  std::array<double, 3> voxel_size{};  ///< Along x, y and z, in angstroms. 0 if it is not known.
  std::array<double, 3> origin{};
  Attributes stamps{};         ///< They are labels of the form NAME=TEXT.
  bool has_a_crystal = false;  ///< Whether it names a space group, or angles that are not right.
  std::int64_t data_offset = header_bytes;

  std::int64_t row_bytes() const {
    return has_nibbles ? ceil_div(shape.back(), 2) : shape.back() * width(type.dtype);
  }
  std::int64_t data_bytes() const { return element_count(shape) / shape.back() * row_bytes(); }
};

bool recognises(std::string_view start);
bool has_mode(DType dtype);

/// Throws InputError with the cause alone.
Header parse_header(std::string_view start);
/// In this machine's byte order, and with statistics that say that they are not known.
std::string header_text(const Header& header);

}  // namespace headrace::io::mrc
