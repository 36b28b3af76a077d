// HDF5 datatypes and dtypes, paired as h5py pairs them. The lock must be held.
#pragma once

#include <optional>

#include "core/dtype.hpp"
#include "storage/hdf5/library.hpp"

namespace headrace::storage::hdf5 {

enum class Encoding : std::uint8_t {
  native,
  swapped,  ///< As in memory, but for the byte order.
  other,    ///< Only libhdf5 can convert it.
};

struct ElementType {
  DType dtype;
  Encoding encoding;
  Handle in_memory;  ///< What to ask libhdf5 to convert to.
};

/// Nothing if it is no number that a dtype holds.
std::optional<ElementType> element_type(hid_t type);

/// The dtype's name, or what else the type is: "string", "compound".
std::string type_name(hid_t type);

Handle type_for(DType dtype);

}  // namespace headrace::storage::hdf5
