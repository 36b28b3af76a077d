#include "codegen/source.hpp"

#include "codegen/scalars.hpp"

namespace headrace::codegen {

std::string Source::identity() const {
  auto all = text;
  for (const auto& entry : entries) all += entry.name + ' ' + entry.function + '\n';
  for (const auto& user : users) all += user.source->definition(user.space);
  return all;
}

std::string_view kernel_prelude() {
  // clang-format off
  static const auto text = std::string(scalar_source()) +
#include "generated/random.inc.text"
#include "generated/reducers.inc.text"
#include "generated/edges.inc.text"
      "HR_INLINE u64 thread_number() { return u64(block_index()) * block_threads() + thread_index(); }\n"
      "HR_INLINE u64 thread_count() { return u64(block_count()) * block_threads(); }\n";
  // clang-format on
  return text;
}

}  // namespace headrace::codegen
