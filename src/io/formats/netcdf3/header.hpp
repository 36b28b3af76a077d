// The header of netCDF's classic, 64-bit offset and 64-bit data formats, in which every number is
// big-endian.
#pragma once

#include <headrace/attribute.hpp>

#include "io/chunked/flat.hpp"

namespace headrace::io::netcdf3 {

struct Variable {
  std::string name;
  std::optional<DType> dtype{};  ///< Nothing for characters.
  std::vector<std::string> dims{};
  Shape shape{};
  Attributes attributes{};
  Placement placement{};  ///< In the file, within which all of it lies.
  bool has_records = false;
};

struct Header {
  Attributes attributes;
  std::vector<Variable> variables;
};

bool recognises(std::string_view start);

/// Throws InputError with the cause alone.
Header read_header(const ReadBytes& read, std::int64_t file_bytes);

}  // namespace headrace::io::netcdf3
