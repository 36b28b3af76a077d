// The small named values that a file keeps beside a dataset or a group.
#pragma once

#include <headrace/types.hpp>
#include <map>

#pragma GCC visibility push(default)
namespace headrace {

struct Attribute {
  /// In C order. Booleans count as signed integers.
  using Values = std::variant<std::vector<std::string>, std::vector<std::int64_t>,
                              std::vector<std::uint64_t>, std::vector<double>>;

  Attribute(std::string text) : values(std::vector{std::move(text)}) {}
  Attribute(const char* text) : Attribute(std::string(text)) {}
  template <Element T>
  requires std::is_arithmetic_v<T> Attribute(T number) : dtype(dtype_of<T>()) {
    if constexpr (std::is_floating_point_v<T>) {
      values = std::vector<double>{number};
    } else if constexpr (std::is_signed_v<T> || std::is_same_v<T, bool>) {
      values = std::vector<std::int64_t>{number};
    } else {
      values = std::vector<std::uint64_t>{number};
    }
  }
  Attribute(Values all, Shape extents, DType stored)
      : values(std::move(all)), shape(std::move(extents)), dtype(stored) {}
  /// Numbers are stored as they are given.
  Attribute(Values all, Shape extents) : values(std::move(all)), shape(std::move(extents)) {
    if (std::holds_alternative<std::vector<std::int64_t>>(values)) dtype = DType::int64;
    if (std::holds_alternative<std::vector<std::uint64_t>>(values)) dtype = DType::uint64;
  }

  /// Null unless it is one string.
  const std::string* text() const {
    const auto* texts = std::get_if<std::vector<std::string>>(&values);
    return texts != nullptr && texts->size() == 1 ? texts->data() : nullptr;
  }

  Values values;
  Shape shape;
  DType dtype = DType::float64;  ///< What numbers are stored as.
  /// Whether a Zarr store gets it exactly as JSON had it: a string as the object that it spells,
  /// and a list of one item as a list.
  bool is_json = false;
};

/// Its values, nested as its shape says. NaN and infinity become strings.
std::string to_json(const Attribute& attribute);

using Attributes = std::map<std::string, Attribute, std::less<>>;

/// Those that hold for an array's values. The ones that decoding has applied are not among them.
struct ArrayAttributes : Attributes {
  /// Throws ProgramError for one that was applied, and std::out_of_range for any other that is not
  /// there.
  const Attribute& at(const std::string& name) const;

  std::vector<std::string> applied{};
};

}  // namespace headrace
#pragma GCC visibility pop
