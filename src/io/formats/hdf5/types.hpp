// HDF5 datatypes and dtypes, paired as h5py pairs them. The lock must be held.
#pragma once

#include <optional>
#include <span>

#include "core/types/dtype.hpp"
#include "io/formats/hdf5/library.hpp"

namespace headrace::io::hdf5 {

enum class Encoding : std::uint8_t {
  native,
  swapped,  ///< As in memory, but for the byte order.
  other,    ///< Only libhdf5 can convert it.
};

/// What is read of each stored element: all of it, or a member of it. Either may be an array.
struct Field {
  std::optional<DType> dtype{};  ///< Nothing if it is no number that a dtype holds.
  std::string type_name{};       ///< The dtype's name, or else "string", "compound" and the like.
  std::vector<std::string> members{};
  Encoding encoding = Encoding::other;
  Handle in_memory{};  ///< What libhdf5 must convert to, to give just these numbers, packed.

  bool swapped_in_memory = false;  ///< Whether that type is big-endian.
  Shape inner{};                   ///< Its own axes.
  Shape inner_pitches{};           ///< In bytes, as are the rest.
  std::int64_t offset = 0;
  std::int64_t record_bytes = 0;  ///< Of the whole stored element.
};

/// `members` is a path through nested compound types. Throws InputError with the cause alone.
Field field_of(hid_t type, std::span<const std::string> members = {});

Handle type_for(DType dtype);
/// UTF-8 of any length.
Handle text_type();

}  // namespace headrace::io::hdf5
