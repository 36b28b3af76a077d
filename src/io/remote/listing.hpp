// The keys of a bucket. These throw InputError.
#pragma once

#include "io/remote/service.hpp"

namespace headrace::io {

struct Listed {
  std::string key;  ///< That of a folder ends in a slash.
  std::int64_t bytes = 0;
  std::string tag{};
};

enum class Reach : std::uint8_t { one_level, all_levels };

/// Page by page, until `visit` returns false.
void list_keys(const Service& bucket, const std::string& prefix, Reach reach,
               const std::function<bool(const Listed&)>& visit);

/// The objects and folders that match a shell's pattern, in any order.
std::vector<std::string> keys_matching(const Service& bucket, const std::string& pattern);

}  // namespace headrace::io
