#include "jobs/json.hpp"

#include <headrace/attribute.hpp>

namespace headrace {

std::string to_json(const Attribute& attribute) {
  using jobs::item_json, jobs::Json, jobs::nested;
  if (attribute.is_json && attribute.shape.empty() && attribute.text() != nullptr &&
      Json::accept(*attribute.text()))
    return *attribute.text();
  const auto json = std::visit(
      [&]<class T>(const std::vector<T>& values) {
        auto next = [&, i = std::size_t{0}]() mutable -> Json {
          const auto& value = values[i++];
          if constexpr (std::is_same_v<T, std::int64_t>) {
            if (attribute.dtype == DType::boolean) return value != 0;
          } else if constexpr (std::is_same_v<T, double>) {
            // 0.1 rather than 0.10000000149011612.
            if (attribute.dtype == DType::float32)
              return item_json(
                  std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr));
          }
          return item_json(value);
        };
        return values.empty() ? Json::array() : nested(attribute.shape, next);
      },
      attribute.values);
  return jobs::json_line(json);
}

}  // namespace headrace
