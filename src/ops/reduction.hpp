// The table of reductions, as data, and what the host does with their state.
#pragma once

#include <span>
#include <string_view>

#include "core/types/dtype.hpp"

namespace headrace::ops {

enum class Family : std::uint8_t {
  total,     ///< Takes `dtype`.
  spread,    ///< Takes `dtype` and `ddof`.
  extreme,   ///< Needs at least one element.
  position,  ///< Needs at least one element, and takes one axis or all.
  truth,     ///< Reduces the elements' truth values.
};

/// A reduction for one dtype. Each function works on `count` adjacent states.
struct Reducer {
  std::int64_t state_bytes = 0;
  DType result = DType::float64;
  void (*init)(std::byte* states, std::int64_t count) = nullptr;
  void (*merge)(std::byte* states, const std::byte* others, std::int64_t count) = nullptr;
  /// Updates the state that each of `places` numbers with an element, unless that is negative. Only
  /// the rows that groups use have it.
  void (*scatter)(std::byte* states, const std::int64_t* places, const std::byte* elements,
                  std::int64_t count) = nullptr;
  /// Overwrites the states, each of `reduced` elements, with adjacent results.
  void (*finish)(std::byte* states, std::int64_t count, double reduced, double ddof) = nullptr;
};

struct Reduction {
  std::string_view name;
  Family family;
  std::string_view plain;
  std::string_view type;  ///< The reducer, as source text.
  std::string_view summary;
  Reducer (*reducer)(DType dtype);
};

/// Whether builders ever ask for this row with such elements; back ends compile no others.
constexpr bool is_needed(Family family, bool skips_nan, bool boolean, bool exact) {
  return family == Family::truth ? boolean : !(skips_nan && exact);
}

/// In the order of the rows.
std::span<const Reduction> reductions();
/// By name, or null.
const Reduction* find_reduction(std::string_view name);

}  // namespace headrace::ops
