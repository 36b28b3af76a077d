#include "io/formats/zarr/json.hpp"

#include <bit>
#include <cmath>

#include "core/cf/packing.hpp"
#include "core/errors.hpp"
#include "core/geometry/shape.hpp"
#include "ops/scalar.hpp"

namespace headrace::io::zarr {
namespace {

constexpr int deepest_json = 100;
constexpr const char* types_key = "_nczarr_attr";
constexpr std::array<std::string_view, 3> bare_words{"NaN", "Infinity", "-Infinity"};
constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// A string that stands for a bare word.
std::string marked(std::string_view word) { return fmt::format(R"("\u0000{}")", word); }
bool is_bare_word(const Json& json) { return text_in(json).starts_with('\0') && real_in(json); }

/// Gathers the items of lists that nest regularly. False if they do not.
bool flatten(const Json& json, std::span<const std::int64_t> shape,
             std::vector<const Json*>& items) {
  if (shape.empty()) {
    items.push_back(&json);
    return json.is_primitive() && !json.is_null();
  }
  return json.is_array() && std::ssize(json) == shape[0] &&
         std::all_of(json.begin(), json.end(),
                     [&](const Json& item) { return flatten(item, shape.subspan(1), items); });
}

template <class T, class Convert>
std::vector<T> each_as(const std::vector<const Json*>& items, Convert convert) {
  std::vector<T> values(items.size());
  std::ranges::transform(items, values.begin(), [&](const Json* item) { return convert(*item); });
  return values;
}

std::optional<Attribute> regular_attribute(const std::string& name, const Json& json,
                                           std::optional<DType> noted) {
  Shape shape;
  for (const auto* inner = &json; inner->is_array();
       inner = inner->empty() ? &member(json, "") : &inner->front())
    shape.push_back(std::ssize(*inner));
  std::vector<const Json*> items;
  if (shape.size() > max_rank || !flatten(json, shape, items)) return std::nullopt;
  const auto all = [&](auto is) {
    return !items.empty() &&
           std::ranges::all_of(items, [&](const Json* item) { return is(*item); });
  };
  const auto is_signed = [](const Json& item) {
    return item.is_number_integer() &&
           (!item.is_number_unsigned() || item.get<std::uint64_t>() >> 63 == 0);
  };
  // A note may be older than the value.
  const auto integers = [&]<class T>(T, DType widest) {
    auto values = each_as<T>(items, [](const Json& item) { return item.get<T>(); });
    const auto fits = [&](T value) { return ops::fits(ops::Integer{value}, *noted); };
    const bool is_noted = noted && is_integer(*noted) && std::ranges::all_of(values, fits);
    return Attribute(std::move(values), shape, is_noted ? *noted : widest);
  };
  if (all([](const Json& item) { return item.is_boolean(); }))
    return Attribute(
        each_as<std::int64_t>(items, [](const Json& item) { return item.get<bool>(); }), shape,
        DType::boolean);
  if (all(is_signed) && !(noted && kind_of(*noted) == Kind::unsigned_integer))
    return integers(std::int64_t{}, DType::int64);
  if (all([](const Json& item) { return item.is_number_unsigned(); }))
    return integers(std::uint64_t{}, DType::uint64);
  const bool takes_words = must_be_numbers(name) || (noted && is_inexact(*noted));
  if (items.empty() || all([&](const Json& item) {
        return item.is_number() || is_bare_word(item) || (takes_words && real_in(item));
      })) {
    auto values = each_as<double>(items, [](const Json& item) { return *real_in(item); });
    const bool is_single = noted == DType::float32 && std::ranges::all_of(values, [](double value) {
                             return static_cast<float>(value) == value || std::isnan(value);
                           });
    return Attribute(std::move(values), shape, is_single ? DType::float32 : DType::float64);
  }
  if (all([](const Json& item) { return item.is_string() && !is_bare_word(item); }))
    return Attribute(each_as<std::string>(items, text_in), shape);
  return std::nullopt;
}

template <class Next>
Json nested_json(std::span<const std::int64_t> shape, Next& next) {
  if (shape.empty()) return next();
  auto list = Json::array();
  while (std::ssize(list) < shape[0]) list.push_back(nested_json(shape.subspan(1), next));
  return list;
}

}  // namespace

Json parse_json(std::string_view text) {
  std::string strict;
  bool in_string = false;
  for (int depth = 0; !text.empty();) {
    const auto* word = std::ranges::find_if(
        bare_words, [&](auto each) { return !in_string && text.starts_with(each); });
    const auto taken = text.substr(0, word != bare_words.end() ? word->size()
                                      : text[0] == '\\'        ? 2
                                                               : 1);
    strict += word != bare_words.end() ? marked(taken) : std::string(taken);
    text.remove_prefix(taken.size());
    if (taken == "\"") in_string = !in_string;
    if (!in_string)
      depth += taken == "[" || taken == "{" ? 1 : taken == "]" || taken == "}" ? -1 : 0;
    if (depth > deepest_json) throw InputError("its JSON is nested impossibly deep");
  }
  try {
    return Json::parse(strict);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail<InputError>("its JSON is damaged: {}", printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

std::string json_text(const Json& json, int indent) {
  auto text = json.dump(indent, ' ', true, Json::error_handler_t::replace);
  for (const auto word : bare_words) {
    const auto mark = marked(word);
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      if (at == 0 || text[at - 1] != '\\') text.replace(at, mark.size(), word);
    }
  }
  return text;
}

const Json& member(const Json& object, const char* name) {
  static const Json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

std::string text_in(const Json& json) { return json.is_string() ? json.get<std::string>() : ""; }

std::optional<double> real_in(const Json& json) {
  if (json.is_number()) return json.get<double>();
  auto word = text_in(json);
  if (word.starts_with('\0')) word.erase(0, 1);
  if (word == "NaN") return NAN;
  if (word == "Infinity" || word == "-Infinity") return word[0] == '-' ? -INFINITY : INFINITY;
  return std::nullopt;
}

Json real_json(double value) {
  return std::isfinite(value) ? Json(value)
                              : Json(bare_words.at(std::isnan(value) ? 0
                                                   : value > 0       ? 1
                                                                     : 2));
}

bool is_utf8(const std::string& text) {
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

Attributes attributes_from(const Json& object) {
  Attributes attributes;
  if (!object.is_object()) return attributes;
  const auto& types = member(member(object, types_key), "types");
  for (const auto& entry : object.items()) {
    if (lower_case(entry.key()).starts_with("_nczarr_")) continue;
    const auto noted = find_number_type(text_in(member(types, entry.key().c_str())));
    auto attribute = regular_attribute(entry.key(), entry.value(),
                                       noted ? std::optional(noted->dtype) : std::nullopt);
    if (!attribute) attribute.emplace(json_text(entry.value(), -1)).is_json = true;
    attribute->is_json |= attribute->shape == Shape{1};
    attributes.emplace(entry.key(), std::move(*attribute));
  }
  return attributes;
}

Json attributes_json(const Attributes& attributes, int version) {
  auto object = Json::object();
  for (const auto& entry : attributes) {
    const auto& attribute = entry.second;
    if (attribute.is_json && attribute.shape.empty() && attribute.text() != nullptr) {
      object[entry.first] = parse_json(*attribute.text());
      continue;
    }
    std::visit(
        [&]<class T>(const std::vector<T>& values) {
          auto next = [&, i = std::size_t{0}]() mutable -> Json {
            const auto& value = values.at(i++);
            if constexpr (std::is_integral_v<T>) {
              if (attribute.dtype == DType::boolean) return value != 0;
            }
            if constexpr (std::is_floating_point_v<T>) return real_json(value);
            return value;
          };
          // netCDF gives every number an axis, and its readers take that off again.
          object[entry.first] = nested_json(
              attribute.shape == Shape{1} && !attribute.is_json ? Shape() : attribute.shape, next);
          bool is_usual = version == 3 || attribute.dtype == DType::int64 ||
                          attribute.dtype == DType::float64 || attribute.dtype == DType::boolean;
          if constexpr (std::is_floating_point_v<T>)
            is_usual &= (version == 3 && must_be_numbers(entry.first)) ||
                        std::ranges::all_of(values, [](T value) { return std::isfinite(value); });
          if (std::is_arithmetic_v<T> && !is_usual)
            object[types_key]["types"][entry.first] = type_code(attribute.dtype);
        },
        attribute.values);
  }
  return object;
}

std::string base64_of(double value) {
  const auto bits = static_cast<__uint128_t>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)))
                    << 2;
  std::string text;
  for (int shift = 60; shift >= 0; shift -= 6) text += base64_digits[bits >> shift & 63];
  return text + '=';
}

std::optional<double> real_from_base64(std::string_view text) {
  if (text.size() != 12 || text.find_first_not_of(base64_digits) != 11) return std::nullopt;
  __uint128_t bits = 0;
  for (const char digit : text.substr(0, 11)) bits = bits << 6 | base64_digits.find(digit);
  return std::bit_cast<double>(__builtin_bswap64(static_cast<std::uint64_t>(bits >> 2)));
}

}  // namespace headrace::io::zarr
