#include "ops/user_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>

#include <cctype>
#include "core/errors.hpp"

namespace headrace::ops {
namespace {

void require_identifier(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz_0123456789";
  if (name.empty() || name.size() > 100 ||
      lower_case(name).find_first_not_of(allowed) != std::string::npos || name[0] <= '9') {
    fail<ProgramError>("'{}' cannot name a function or its parameter; use letters, digits and _",
                       printable(name));
  }
}

}  // namespace

std::string_view type_name(DType dtype) {
  constexpr std::array<std::string_view, dtype_count> names{"bool", "i8",  "i16", "i32", "i64",
                                                            "u8",   "u16", "u32", "u64", "f16",
                                                            "f32",  "f64", "c64", "c128"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::string UserSource::definition(std::string_view space) const {
  return fmt::format(
      "namespace {} {{\nusing T = {};\n#line 1 \"{}\"\n{}\n\n"
      "#line 1 \"parameters of {}\"\nHR_INLINE {} call(T {}) {{\n#line 1 "
      "\"{}\"\n{}\n\n}}\n}}\n#line 1 \"generated\"\n",
      space, type_name(computed), preamble_name(), preamble, name, type_name(result),
      fmt::join(parameters, ", T "), name, body);
}

const Function& user_function(const UserSource& source) {
  require_identifier(source.name);
  std::ranges::for_each(source.parameters, require_identifier);
  struct Row {
    explicit Row(UserSource given) : source(std::move(given)) {}

    UserSource source;
    Function function{source.name,
                      source.parameters.size(),
                      Rule::common,
                      "bifc",
                      Effort::routine,
                      source.body,
                      true,
                      &source};
  };
  static std::mutex mutex;
  static auto& rows = *new std::map<std::string, std::unique_ptr<Row>>();
  const std::scoped_lock lock(mutex);
  auto& row = rows[source.definition("")];
  if (!row) row = std::make_unique<Row>(source);
  return row->function;
}

}  // namespace headrace::ops
