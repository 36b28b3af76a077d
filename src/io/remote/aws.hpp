// Credentials, region and endpoint, as the AWS tools find them. No server is ever asked for any.
// These throw ProgramError, whose message holds no secret.
#pragma once

#include <map>
#include <string>

namespace headrace::io::aws {

struct Credentials {
  std::string key{};  ///< Empty for requests that are not signed.
  std::string secret{};
  std::string token{};
};

struct Settings {
  /// From the environment, and then from the profile.
  static Settings load();
  /// Those of a process are kept until shortly before they expire.
  Credentials credentials() const;

  std::string region;
  std::string endpoint;  ///< Empty for AWS's own.
  std::string certificates;
  bool has_virtual_hosts = false;  ///< Whether a bucket is a part of the endpoint's name.
  Credentials fixed;
  std::string process;
};

/// The settings of each section. Those that are nested in another are "outer.inner".
using Sections = std::map<std::string, std::map<std::string, std::string>>;
Sections parse_sections(std::string_view text);

bool is_region(std::string_view name);

}  // namespace headrace::io::aws
