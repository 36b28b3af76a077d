// What the JSON of results, logs and attributes has in common.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <nlohmann/json.hpp>
#include <span>

namespace headrace::jobs {

using Json = nlohmann::ordered_json;

/// On one line, in ASCII.
inline std::string json_line(const Json& object) {
  return object.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}
template <class T>
Json item_json(const T& value) {
  if constexpr (std::is_same_v<T, std::complex<double>>) {
    return {{"real", item_json(value.real())}, {"imag", item_json(value.imag())}};
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(value) ? Json(value)
                                : Json(std::isnan(value) ? "nan"
                                       : value > 0       ? "inf"
                                                         : "-inf");
  } else {
    return value;
  }
}

/// Lists within lists, of what `next` returns each time.
template <class Next>
Json nested(std::span<const std::int64_t> shape, Next& next) {
  if (shape.empty()) return next();
  auto list = Json::array();
  for (std::int64_t i = 0; i < shape[0]; ++i) list.push_back(nested(shape.subspan(1), next));
  return list;
}

}  // namespace headrace::jobs
