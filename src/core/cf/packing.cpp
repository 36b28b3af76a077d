#include "core/cf/packing.hpp"

#include <algorithm>
#include <cmath>

#include "core/cf/calendar.hpp"
#include "core/errors.hpp"
#include "core/overloaded.hpp"

namespace headrace {
namespace {

const Attribute* find(const Attributes& attributes, std::string_view name) {
  const auto entry = attributes.find(name);
  return entry == attributes.end() ? nullptr : &entry->second;
}

/// Nothing if it is text.
std::optional<std::vector<long double>> numbers_of(const Attribute* attribute) {
  using Numbers = std::optional<std::vector<long double>>;
  if (attribute == nullptr) return Numbers(std::in_place);
  return std::visit(
      Overloaded{[](const std::vector<std::string>&) { return Numbers(); },
                 [](const auto& all) { return Numbers(std::in_place, all.begin(), all.end()); }},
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

/// xarray stores booleans as int8, with this mark.
bool marks_booleans(const Attributes& attributes) { return text_of(attributes, "dtype") == "bool"; }

}  // namespace

bool are_equal(const Attribute& a, const Attribute& b) {
  const auto* x = std::get_if<std::vector<double>>(&a.values);
  const auto* y = std::get_if<std::vector<double>>(&b.values);
  if (x == nullptr || y == nullptr) return a.values == b.values;
  return std::ranges::equal(
      *x, *y, [](double p, double q) { return p == q || (std::isnan(p) && std::isnan(q)); });
}

std::string_view text_of(const Attributes& attributes, std::string_view name) {
  const auto* attribute = find(attributes, name);
  return attribute != nullptr && attribute->text() != nullptr ? *attribute->text()
                                                              : std::string_view();
}

Packing::Packing(const Attributes& attributes, DType stored_, Conventions conventions)
    : stored(stored_),
      units(text_of(attributes, "units")),
      calendar(calendar_name(text_of(attributes, "calendar"))) {
  const auto sign = lower_case(text_of(attributes, "_Unsigned"));
  if (is_integer(stored) && attributes.contains("_Unsigned") && sign != "true" && sign != "false")
    malformed = "its _Unsigned is neither 'true' nor 'false'";
  reinterpreted = with_sign(stored, sign);

  const auto range = std::ldexp(1.0L, static_cast<int>(8 * item_bytes(stored)));
  const bool is_unsigned = kind_of(reinterpreted) == Kind::unsigned_integer;
  for (const auto* name : {"_FillValue", "missing_value"}) {
    const auto numbers = numbers_of(find(attributes, name));
    if (!numbers) malformed = fmt::format("its {} is text, and no number", name);
    for (auto value : numbers.value_or(std::vector<long double>())) {
      if (reinterpreted != stored && (is_unsigned ? value < 0 : value >= range / 2))
        value += is_unsigned ? range : -range;
      if (stored == DType::float32) value = static_cast<float>(value);
      if (!std::isnan(value)) missing.push_back(value);
    }
  }
  if (conventions == Conventions::netcdf && !attributes.contains("_FillValue") &&
      (stored == DType::float32 || stored == DType::float64))
    missing.push_back(netcdf_float_fill);
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());

  const auto factor = [&](std::string_view name, double& value) {
    const auto* attribute = find(attributes, name);
    if (const auto numbers = numbers_of(attribute); numbers && numbers->size() == 1) {
      value = static_cast<double>(numbers->front());
    } else if (attribute != nullptr) {
      malformed = fmt::format("its {} is not one number", name);
    }
    return attribute;
  };
  decoded = decoded_dtype(reinterpreted, factor("scale_factor", scale),
                          factor("add_offset", offset), !missing.empty());
  if (is_integer(decoded) && marks_booleans(attributes)) decoded = DType::boolean;
}

bool Packing::changes_values() const {
  return decoded != stored || !missing.empty() || scale != 1 || offset != 0 || !malformed.empty();
}

std::string_view Packing::difference(const Packing& other) const {
  if (scale != other.scale) return "scale_factor";
  if (offset != other.offset) return "add_offset";
  if (missing != other.missing) return "_FillValue or missing_value";
  if ((reinterpreted != stored || other.reinterpreted != other.stored) &&
      (reinterpreted != other.reinterpreted || stored != other.stored))
    return "_Unsigned";
  if (malformed != other.malformed || (stored == other.stored && decoded != other.decoded))
    return "packing";
  return units != other.units ? "units" : "";
}

Attribute default_fill_attribute(DType dtype) {
  if (!is_integer(dtype)) return {std::vector{netcdf_float_fill}, {}, dtype};
  // Those of 64 bits are one nearer to zero than the pattern of the others.
  const std::uint64_t highest = ~0ULL >> (64 - 8 * item_bytes(dtype));
  const std::uint64_t nearer = item_bytes(dtype) == 8 ? 1 : 0;
  if (kind_of(dtype) == Kind::unsigned_integer) return {std::vector{highest - nearer}, {}, dtype};
  return {std::vector{-static_cast<std::int64_t>(highest / 2 - nearer)}, {}, dtype};
}

bool must_be_numbers(std::string_view name) {
  constexpr std::array names{"_FillValue", "add_offset", "missing_value", "scale_factor",
                             "valid_max",  "valid_min",  "valid_range"};
  return std::ranges::count(names, name) != 0;
}

ArrayAttributes unpacked(const Attributes& attributes) {
  ArrayAttributes rest{attributes};
  const auto apply = [&](std::string_view name) {
    if (rest.erase(std::string(name)) != 0) rest.applied.emplace_back(name);
  };
  if (rest.contains("scale_factor") || rest.contains("add_offset") || rest.contains("_Unsigned")) {
    // These are in stored units.
    for (const auto* name : {"valid_min", "valid_max", "valid_range"}) apply(name);
  }
  std::ranges::for_each(packing_attributes, apply);
  if (marks_booleans(rest)) apply("dtype");
  return rest;
}

const Attribute& ArrayAttributes::at(const std::string& name) const {
  if (std::ranges::count(applied, name) != 0) {
    fail<ProgramError>(
        "the attribute '{}' has been applied to the values already; raw(x) has it, with the stored "
        "numbers",
        name);
  }
  return Attributes::at(name);
}

}  // namespace headrace
