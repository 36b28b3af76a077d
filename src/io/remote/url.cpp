#include "io/remote/url.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

struct Secrets {
  std::string user;
  std::string query;
  auto operator<=>(const Secrets&) const = default;
};

/// They last as long as the process, since any array may still need them.
struct Vault {
  std::mutex mutex;
  std::map<std::string, Secrets> by_origin;
  std::map<std::string, std::map<Secrets, std::string>> origins_by_host;
};

Vault& vault() {
  static auto& all = *new Vault();
  return all;
}

std::string scheme_of(const std::string& text) {
  const auto scheme = lower_case(text.substr(0, std::min<std::size_t>(text.find("://"), 6)));
  const bool is_known = scheme == "s3" || scheme == "http" || scheme == "https";
  return is_known && text.size() > scheme.size() ? scheme : "";
}

}  // namespace

bool is_url(const std::filesystem::path& place) { return !scheme_of(place.native()).empty(); }
bool is_s3(const std::filesystem::path& place) { return scheme_of(place.native()) == "s3"; }

std::filesystem::path without_secrets(const std::filesystem::path& place) {
  const auto scheme = scheme_of(place.native());
  if (scheme.empty()) return place;
  auto rest = place.native().substr(scheme.size() + 3);
  Secrets secrets;
  if (scheme != "s3") {
    rest = rest.substr(0, rest.find('#'));
    if (const auto mark = rest.find('?'); mark != std::string::npos) {
      secrets.query = rest.substr(mark + 1);
      rest.resize(mark);
    }
  }
  auto host = rest.substr(0, rest.find('/'));
  const auto path = rest.substr(host.size());
  auto origin = fmt::format("{}://{}", scheme, host);
  if (const auto sign = host.rfind('@'); sign != std::string::npos) {
    secrets.user = host.substr(0, sign);
    host.erase(0, sign + 1);
  }
  const auto is_plain = [&](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view(scheme == "s3" ? "-._" : "-._:[]").find(static_cast<char>(letter)) !=
               std::string::npos;
  };
  // A password with a slash in it would pass for a host and its port, so none of this is shown.
  const auto port = host.substr(std::min(host.find(':', host.find(']') + 1), host.size()));
  if (host.empty() || !std::ranges::all_of(host, is_plain) ||
      (scheme == "s3" && !secrets.user.empty()) ||
      port.find_first_not_of("0123456789", 1) != std::string::npos) {
    fail<ProgramError>("a URL that starts with {}:// must go on with the name of a {}", scheme,
                       scheme == "s3" ? "bucket" : "host");
  }
  const std::scoped_lock lock(vault().mutex);
  if (secrets == Secrets() || vault().by_origin.contains(origin)) return origin + path;
  auto& known = vault().origins_by_host[scheme + host];
  if (!known.contains(secrets)) {
    origin = fmt::format("{}://{}{}@{}", scheme, secrets.user.empty() ? "query" : "login",
                         known.empty() ? "" : std::to_string(known.size() + 1), host);
    known[secrets] = origin;
    vault().by_origin[origin] = secrets;
  }
  return known[secrets] + path;
}

Url::Url(const std::filesystem::path& place) : scheme(scheme_of(place.native())) {
  const auto& text = place.native();
  origin = text.substr(0, text.find('/', scheme.size() + 3));
  host = origin.substr(origin.find_last_of("@/") + 1);
  path = text.substr(std::min(origin.size() + 1, text.size()));
  const std::scoped_lock lock(vault().mutex);
  if (const auto found = vault().by_origin.find(origin); found != vault().by_origin.end()) {
    user = found->second.user;
    query = found->second.query;
  }
}

std::filesystem::path as_local(const std::filesystem::path& name) {
  return is_url(name) ? "." / name : name;
}

bool is_same_place(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  return is_url(a) ? a == b : equivalent(a, b, absent);
}

std::filesystem::path absolute_place(const std::filesystem::path& place) {
  return is_url(place) ? place : absolute(place);
}

std::filesystem::path place_in(const std::filesystem::path& folder,
                               const std::filesystem::path& place) {
  return is_url(place) ? place : folder / place;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  constexpr std::string_view plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string result;
  for (const char letter : text) {
    const bool stays =
        plain.find(letter) != std::string::npos || kept.find(letter) != std::string::npos;
    result +=
        stays ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return result;
}

}  // namespace headrace::io
