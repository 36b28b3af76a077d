// The places that are no files: s3://bucket/key, https://host/path and http://host/path.
//
// A URL's query and its password may be secrets. So they are taken out where it comes in, and
// everything else sees only a word in their place, as in https://query@host/run.h5.
#pragma once

#include <filesystem>
#include <string>

namespace headrace::io {

bool is_url(const std::filesystem::path& place);
bool is_s3(const std::filesystem::path& place);

/// Any other place stays as it is, and so does one that this has given before. Throws ProgramError.
std::filesystem::path without_secrets(const std::filesystem::path& place);

struct Url {
  /// Takes what `without_secrets` gives.
  explicit Url(const std::filesystem::path& place);

  std::string scheme;
  std::string host;    ///< Or the bucket.
  std::string origin;  ///< All of the place up to its path.
  std::string path;    ///< Without its first slash.
  std::string user{};  ///< With its password.
  std::string query{};
};

/// A name that a local file gives for another stays that of a file, whatever it looks like.
std::filesystem::path as_local(const std::filesystem::path& name);
bool is_same_place(const std::filesystem::path& a, const std::filesystem::path& b);
/// A URL counts as absolute.
std::filesystem::path absolute_place(const std::filesystem::path& place);
std::filesystem::path place_in(const std::filesystem::path& folder,
                               const std::filesystem::path& place);

/// All but letters, digits, "-._~" and those that are `kept` become %XX.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

}  // namespace headrace::io
