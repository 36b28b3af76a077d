#include "io/remote/service.hpp"

#include <fmt/ranges.h>

#include <mutex>
#include <pugixml.hpp>

#include "core/errors.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::io {
namespace {

/// What a path or a query that a user has typed may hold as it is.
constexpr std::string_view typed_signs = "%/:@!$&'()*+,;=";

/// Of the buckets that have said that they are elsewhere. With a region, it notes that.
std::string region_of(const std::string& bucket, const std::string& region) {
  static auto& mutex = *new std::mutex();
  static auto& regions = *new std::map<std::string, std::string>();
  const std::scoped_lock lock(mutex);
  if (!region.empty()) regions[bucket] = region;
  return regions.contains(bucket) ? regions[bucket] : "";
}

/// `rest` is the key and the query.
void address(http::Request& request, const aws::Settings& aws, const std::string& bucket,
             const std::string& rest) {
  const auto known = region_of(aws.endpoint + bucket, {});
  const auto& region = known.empty() ? aws.region : known;
  auto base = !aws.endpoint.empty() ? aws.endpoint
                                    : fmt::format("https://s3.{}.amazonaws.com{}", region,
                                                  region.starts_with("cn-") ? ".cn" : "");
  // No certificate covers a name with more dots in it.
  if (aws.has_virtual_hosts && bucket.find('.') == std::string::npos) {
    base.insert(base.find("://") + 3, bucket + '.');
  } else {
    base += '/' + bucket;
  }
  request.url = fmt::format("{}/{}", base, rest);
  if (!request.user.empty()) request.signing = fmt::format("aws:amz:{}:s3", region);
}

std::string certificates_for_https() {
  for (const auto* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const char* file = std::getenv(name); file != nullptr && *file != 0) return file;
  }
  return {};
}

}  // namespace

Service::Service(const std::filesystem::path& place) : url_(place) {
  if (is_s3()) aws_ = aws::Settings::load();
  if (aws_.certificates.empty()) aws_.certificates = certificates_for_https();
}

std::string Service::key_in(const std::string& folder, const std::string& name) const {
  return folder + (folder.empty() || folder.ends_with('/') ? "" : "/") +
         (is_s3() ? name : percent_encoded(name, "/"));
}

std::string Service::identity_of(const std::string& key) const {
  return fmt::format("{} {}", place_of(key), aws_.endpoint);
}

http::Request Service::request(std::string method, const std::string& key,
                               const Query& query) const {
  http::Request request{std::move(method)};
  request.certificates = aws_.certificates;
  if (!is_s3()) {
    const auto base = fmt::format("{}://{}/", url_.scheme, url_.host);
    request.url = base + percent_encoded(key, typed_signs) + (url_.query.empty() ? "" : "?") +
                  percent_encoded(url_.query, fmt::format("{}?", typed_signs));
    request.user = url_.user;
    request.redirect = [base](http::Request& again, const http::Response& response) {
      auto location = response.header("location");
      if (location.starts_with('/') && !location.starts_with("//")) location.replace(0, 1, base);
      again.url = location.starts_with(base) ? location : again.url;
      return response.status / 100 == 3 && location.starts_with(base);
    };
    return request;
  }
  // Older versions of libcurl sign the query as it is, so it must be in order and encoded.
  auto rest = percent_encoded(key, "/");
  for (const auto& [name, value] : query)
    rest += fmt::format("{}{}={}", name == query.begin()->first ? '?' : '&', name,
                        percent_encoded(value));
  if (const auto [id, secret, token] = aws_.credentials(); !id.empty()) {
    request.user = fmt::format("{}:{}", id, secret);
    request.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!token.empty()) request.headers.push_back("x-amz-security-token: " + token);
  }
  address(request, aws_, url_.host, rest);
  request.redirect = [aws = aws_, bucket = url_.host, rest](http::Request& again,
                                                            const http::Response& response) {
    const auto region = response.header("x-amz-bucket-region");
    if ((response.status != 301 && response.status != 400) || !aws::is_region(region)) return false;
    region_of(aws.endpoint + bucket, region);
    const auto before = again.url + again.signing;
    address(again, aws, bucket, rest);
    return again.url + again.signing != before;
  };
  return request;
}

bool Service::is_absent(const http::Response& response) const {
  if (response.status != 404 || !response.failure.empty()) return false;
  return !is_s3() || text_in_xml(response.body, "Code") == "NoSuchKey";
}

std::string Service::complaint(const std::string& key, const http::Response& response) const {
  Traffic::current()->has_failed = true;
  auto cause = response.failure;
  if (cause.empty()) {
    // The rest of a refusal may repeat the request, with its secrets.
    const auto code = text_in_xml(response.body, "Code").substr(0, 60);
    cause = fmt::format("the server answered {}{}{}", response.status, code.empty() ? "" : " ",
                        printable(code));
    const auto location = response.header("location");
    if (response.status / 100 == 3 && !location.empty())
      cause += fmt::format(", and leads to {}, which is followed only if you name it",
                           printable(location.substr(0, location.find('?'))));
    if (is_s3() && response.status == 403) {
      cause +=
          aws_.fixed.key.empty() && aws_.process.empty() ? "; no AWS credentials were found" : "";
      if (code == "AccessDenied")
        cause += "; without the right to list, S3 says so of a missing key too";
    }
  }
  return fmt::format(
      "{}: {}{}", printable(place_of(key)), cause,
      response.attempts > 1 ? fmt::format(", after {} attempts", response.attempts) : "");
}

std::string text_in_xml(const std::string& xml, const char* name) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  return document.first_child().child_value(name);
}

}  // namespace headrace::io
