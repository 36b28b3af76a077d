// Numbers and dates as the cells of a table.
#pragma once

#include "core/cf/time_units.hpp"
#include "core/types/stored.hpp"

namespace headrace::io::csv {

class NumberCells {
 public:
  /// With attributes that make them times, they are written as dates.
  explicit NumberCells(DType dtype, const Attributes& attributes = {});

  /// The shortest text that gives the same number again.
  void append(std::string& line, const std::byte* item) const;

 private:
  bool append_date(std::string& line, long double count) const;

  DType dtype_;
  std::optional<TimeUnits> units_;
  std::string calendar_;
};

}  // namespace headrace::io::csv
