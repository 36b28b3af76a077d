#include "core/packing.hpp"

#include <algorithm>
#include <cmath>

#include "core/calendar.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/overloaded.hpp"

namespace headrace {
namespace {

const Attribute* find(const Attributes& attributes, std::string_view name) {
  const auto entry = attributes.find(name);
  return entry == attributes.end() ? nullptr : &entry->second;
}

std::string text_of(const Attribute* attribute) {
  return attribute != nullptr && attribute->text() != nullptr ? *attribute->text() : "";
}

std::vector<double> numbers_of(const Attribute* attribute) {
  if (attribute == nullptr) return {};
  return std::visit(
      Overloaded{[](const std::vector<std::string>&) { return std::vector<double>(); },
                 [](const auto& all) { return std::vector<double>(all.begin(), all.end()); }},
      attribute->values);
}

DType with_sign(DType stored, const std::string& is_unsigned) {
  if (!is_integer(stored) || (is_unsigned != "true" && is_unsigned != "false")) return stored;
  return *make_dtype(is_unsigned == "true" ? Kind::unsigned_integer : Kind::signed_integer,
                     item_bytes(stored));
}

DType decoded_dtype(DType stored, const Attribute* scale, const Attribute* offset, bool masked) {
  if (is_complex(stored)) return stored;
  if (scale == nullptr && offset == nullptr) {
    if (!masked || is_inexact(stored)) return stored;
    return item_bytes(stored) <= 2 ? DType::float32 : DType::float64;
  }
  const auto is_single = [](const Attribute* a) {
    return a != nullptr && a->dtype == DType::float32;
  };
  const bool too_wide = is_integer(stored) && item_bytes(stored) == 4;
  return is_single(scale) && (offset == nullptr || (is_single(offset) && !too_wide))
             ? DType::float32
             : DType::float64;
}

}  // namespace

Packing::Packing(const Attributes& attributes, DType stored_)
    : stored(stored_),
      reinterpreted(with_sign(stored, lower_case(text_of(find(attributes, "_Unsigned"))))),
      units(text_of(find(attributes, "units"))),
      calendar(calendar_name(text_of(find(attributes, "calendar")))) {
  const double range = std::ldexp(1, static_cast<int>(8 * item_bytes(stored)));
  const bool is_unsigned = kind_of(reinterpreted) == Kind::unsigned_integer;
  for (const auto* name : {"_FillValue", "missing_value"}) {
    for (double value : numbers_of(find(attributes, name))) {
      if (reinterpreted != stored && (is_unsigned ? value < 0 : value >= range / 2))
        value += is_unsigned ? range : -range;
      if (!std::isnan(value) && std::ranges::count(missing, value) == 0) missing.push_back(value);
    }
  }
  std::ranges::sort(missing);

  const auto factor = [&](std::string_view name, double& value) {
    const auto* attribute = find(attributes, name);
    if (const auto numbers = numbers_of(attribute); numbers.size() == 1) {
      value = numbers[0];
    } else if (attribute != nullptr) {
      malformed = name;
    }
    return attribute;
  };
  decoded = decoded_dtype(reinterpreted, factor("scale_factor", scale),
                          factor("add_offset", offset), !missing.empty());
}

bool Packing::changes_values() const {
  return reinterpreted != stored || !missing.empty() || scale != 1 || offset != 0 ||
         !malformed.empty();
}

std::string_view Packing::difference(const Packing& other) const {
  if (scale != other.scale) return "scale_factor";
  if (offset != other.offset) return "add_offset";
  if (missing != other.missing) return "_FillValue or missing_value";
  if (reinterpreted != other.reinterpreted) return "_Unsigned";
  if (malformed != other.malformed) return std::max(malformed, other.malformed);
  return units != other.units ? "units" : "";
}

Attributes unpacked(Attributes attributes) {
  if (attributes.contains("scale_factor") || attributes.contains("add_offset") ||
      attributes.contains("_Unsigned")) {
    // These are in stored units.
    for (const auto* name : {"valid_min", "valid_max", "valid_range"}) attributes.erase(name);
  }
  for (const auto* name :
       {"_FillValue", "missing_value", "_Unsigned", "scale_factor", "add_offset"})
    attributes.erase(name);
  return attributes;
}

}  // namespace headrace
