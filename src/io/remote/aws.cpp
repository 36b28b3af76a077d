#include "io/remote/aws.hpp"

#include <ctime>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/errors.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::aws {
namespace {

std::string trimmed(std::string text) {
  return text.erase(text.find_last_not_of(" \t\r") + 1).erase(0, text.find_first_not_of(" \t"));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? trimmed(value) : "";
}

std::string first_of(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
  return found != choices.end() ? *found : "";
}

Sections read_sections(const char* named_by, const char* usual) {
  auto path = first_of({variable(named_by), fmt::format("~/.aws/{}", usual)});
  if (path.starts_with("~/")) path.replace(0, 1, variable("HOME"));
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return parse_sections(text.str());
}

/// They go into headers.
Credentials checked(Credentials credentials, std::string_view origin) {
  const auto& [key, secret, token] = credentials;
  if (key.empty() != secret.empty())
    fail<ProgramError>("{} has only one of an access key and its secret", origin);
  if (!std::ranges::all_of(key + secret + token,
                           [](char letter) { return letter > ' ' && letter < 127; }))
    fail<ProgramError>("{} has credentials with spaces or unusual characters in them", origin);
  return credentials;
}

/// Of "2026-01-31T12:00:00Z", or with a zone such as +01:00. 0 if it is neither.
std::time_t time_of(const std::string& text) {
  std::tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return 0;
  ::strptime(rest + std::strspn(rest, ".0123456789"), "%z", &parts);
  const auto zone = parts.tm_gmtoff;
  return ::timegm(&parts) - zone;
}

struct Lent {
  Credentials credentials;
  std::time_t until = 0;
};

Lent ask(const std::string& process) {
  // NOLINTNEXTLINE(cert-env33-c): it is a command line that the user has configured.
  auto* pipe = ::popen(process.c_str(), "re");
  if (pipe == nullptr)
    fail<ResourceError>("credential_process cannot be started: {}", system_message(errno));
  const auto json = nlohmann::json::parse(pipe, nullptr, false);
  if (::pclose(pipe) != 0)
    throw ProgramError("the credential_process of the AWS profile has failed");
  const auto text = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  if (text("AccessKeyId").empty())
    throw ProgramError(
        "the credential_process of the AWS profile has printed no JSON with an AccessKeyId");
  const auto now = std::time(nullptr);
  const auto end = text("Expiration").empty() ? now + 24L * 3600 : time_of(text("Expiration"));
  return {checked({text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken")},
                  "credential_process"),
          std::max(end - 600, now + std::max<std::time_t>((end - now) / 2, 1))};
}

}  // namespace

Sections parse_sections(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  Sections sections;
  std::map<std::string, std::string>* section = nullptr;
  std::string outer;
  std::size_t outer_indent = 0;
  std::istringstream lines{std::string(text)};
  for (std::string whole; std::getline(lines, whole);) {
    const auto line = trimmed(whole);
    const auto indent = whole.find_first_not_of(" \t");
    const auto sign = line.find_first_of("=:");
    if (line.starts_with('[')) {
      std::istringstream words(line.substr(1, line.find(']') - 1));
      std::string kind;
      std::getline(words >> kind >> std::ws, outer);
      std::erase(outer, '"');
      section = &sections[trimmed(fmt::format("{} {}", kind, std::exchange(outer, {})))];
    } else if (section != nullptr && sign != std::string::npos && line[0] != '#' &&
               line[0] != ';') {
      const auto key = lower_case(trimmed(line.substr(0, sign)));
      const auto value = trimmed(line.substr(sign + 1));
      const bool is_inner = !outer.empty() && indent > outer_indent;
      (*section)[is_inner ? fmt::format("{}.{}", outer, key) : key] = value;
      if (!is_inner) std::tie(outer, outer_indent) = std::pair(value.empty() ? key : "", indent);
    }
  }
  return sections;
}

bool is_region(std::string_view name) {
  return !name.empty() && percent_encoded(name) == name && name.find('.') == std::string::npos;
}

Settings Settings::load() {
  const auto name = first_of({variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default"});
  auto config = read_sections("AWS_CONFIG_FILE", "config");
  auto secrets = read_sections("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  if (name != "default" && !secrets.contains(name) && !config.contains("profile " + name))
    fail<ProgramError>("there is no AWS profile '{}'", printable(name));
  auto profile = secrets[name];
  profile.merge(config["profile " + name]);
  if (name == "default") profile.merge(config[name]);

  Settings settings;
  settings.region = first_of(
      {variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
  if (!is_region(settings.region))
    fail<ProgramError>("'{}' is no AWS region", printable(settings.region));
  if (lower_case(first_of({variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
                           profile["ignore_configured_endpoint_urls"]})) != "true")
    settings.endpoint = first_of({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"),
                                  config["services " + profile["services"]]["s3.endpoint_url"],
                                  profile["endpoint_url"]});
  if (!settings.endpoint.empty() && (!is_url(settings.endpoint) || is_s3(settings.endpoint)))
    throw ProgramError("the endpoint of S3 must start with https:// or http://");
  settings.endpoint.erase(settings.endpoint.find_last_not_of('/') + 1);
  settings.certificates = first_of({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});
  const auto& style = profile["s3.addressing_style"];
  settings.has_virtual_hosts = style == "virtual" || (settings.endpoint.empty() && style != "path");

  settings.fixed = checked({variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                            variable("AWS_SESSION_TOKEN")},
                           "the environment");
  if (!settings.fixed.key.empty()) return settings;
  const auto origin = fmt::format("the AWS profile '{}'", printable(name));
  if (!(profile["role_arn"] + profile["sso_session"] + profile["sso_start_url"]).empty()) {
    fail<ProgramError>(
        "{} gets its credentials from a server; use another profile that has 'credential_process = "
        "aws configure export-credentials --profile {}'",
        origin, printable(name));
  }
  settings.fixed = checked({profile["aws_access_key_id"], profile["aws_secret_access_key"],
                            profile["aws_session_token"]},
                           origin);
  if (!secrets[name].contains("aws_access_key_id"))
    settings.process = profile["credential_process"];
  return settings;
}

Credentials Settings::credentials() const {
  if (process.empty()) return fixed;
  static std::mutex mutex;
  static std::map<std::string, Lent> all;
  const std::scoped_lock lock(mutex);
  auto& lent = all[process];
  if (lent.until <= std::time(nullptr)) lent = ask(process);
  return lent.credentials;
}

}  // namespace headrace::io::aws
