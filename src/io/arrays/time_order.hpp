#pragma once

#include "core/types/stored.hpp"

namespace headrace::io {

/// If each has a coordinate of times along its first axis, puts them in the order of those, which
/// is backwards if the times fall within the files. Throws InputError if the times of two overlap.
void sort_by_time(std::vector<Stored>& parts);

/// All its numbers, as stored. Of complex ones, both parts.
std::vector<long double> numbers_of(const Stored& stored);

}  // namespace headrace::io
