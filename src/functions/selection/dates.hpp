#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

enum class DatePart : std::uint8_t { year, month, day, dayofyear, hour };

/// Of times that have `units` and perhaps a `calendar`, as int64. A missing time gives -1.
NodePtr date_part(DatePart part, const NodePtr& times);

/// These int64 indices, with a hazard where a missing time makes one negative, since that would
/// pick an element from the end.
NodePtr without_missing_dates(const NodePtr& indices);

}  // namespace headrace::fn
