#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace headrace::command {

using Json = nlohmann::ordered_json;

/// On one line, in ASCII.
inline void print_json(const Json& object) {
  fmt::print("{}\n", object.dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace headrace::command
