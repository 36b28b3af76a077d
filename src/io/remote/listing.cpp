#include "io/remote/listing.hpp"

#include <fnmatch.h>

#include <pugixml.hpp>
#include <utility>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

void add_matches(const Service& bucket, const std::string& folder, const std::string& pattern,
                 std::vector<std::string>& keys) {
  const auto wild = std::min(pattern.find_first_of("*?[\\"), pattern.size());
  const auto start = pattern.rfind('/', wild) + 1;
  const auto end = std::min(pattern.find('/', start), pattern.size());
  const auto inner = folder + pattern.substr(0, start);
  const auto name = pattern.substr(start, end - start);
  list_keys(bucket, folder + pattern.substr(0, wild), Reach::one_level, [&](const Listed& each) {
    auto own = each.key.substr(inner.size());
    const bool is_folder = own.ends_with('/');
    if (is_folder) own.pop_back();
    if (own.empty() || ::fnmatch(name.c_str(), own.c_str(), FNM_PERIOD) != 0) return true;
    if (end == pattern.size()) keys.push_back(each.key);
    if (end < pattern.size() && is_folder)
      add_matches(bucket, each.key, pattern.substr(end + 1), keys);
    return true;
  });
}

}  // namespace

void list_keys(const Service& bucket, const std::string& prefix, Reach reach,
               const std::function<bool(const Listed&)>& visit) {
  Service::Query query{{"list-type", "2"}, {"prefix", prefix}};
  if (reach == Reach::one_level) query["delimiter"] = "/";
  const auto refuse = [&](std::string_view cause) {
    fail<InputError>("{}: its listing {}", printable(bucket.place_of(prefix)), cause);
  };
  while (true) {
    const auto response = http::perform(bucket.request("GET", {}, query));
    if (!response.is_success())
      fail<InputError>("{}, and so cannot be listed", bucket.complaint(prefix, response));
    pugi::xml_document document;
    const bool is_sound = document.load_buffer(response.body.data(), response.body.size());
    const auto page = document.child("ListBucketResult");
    if (!is_sound || page.empty()) refuse("is damaged");
    for (const auto entry : page) {
      const std::string_view kind = entry.name();
      if (kind != "Contents" && kind != "CommonPrefixes") continue;
      const Listed each{entry.child_value(kind == "Contents" ? "Key" : "Prefix"),
                        entry.child("Size").text().as_llong(), entry.child_value("ETag")};
      if (!each.key.starts_with(prefix)) refuse("has keys that were not asked for");
      if (!visit(each)) return;
    }
    if (!page.child("IsTruncated").text().as_bool()) return;
    const std::string token = page.child_value("NextContinuationToken");
    if (token.empty() || std::exchange(query["continuation-token"], token) == token)
      refuse("breaks off");
  }
}

std::vector<std::string> keys_matching(const Service& bucket, const std::string& pattern) {
  std::vector<std::string> keys;
  add_matches(bucket, {}, pattern, keys);
  return keys;
}

}  // namespace headrace::io
