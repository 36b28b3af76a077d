// A host or a bucket: how its keys become requests, and what its answers mean.
#pragma once

#include <atomic>

#include "io/remote/aws.hpp"
#include "io/remote/http.hpp"
#include "io/remote/url.hpp"

namespace headrace::io {

/// A key is the path of a URL. Any number of threads may use it at once.
class Service {
 public:
  /// Of any of its URLs. Throws ProgramError.
  explicit Service(const std::filesystem::path& place);

  bool is_s3() const { return url_.scheme == "s3"; }
  /// The key of something that has this name in a folder.
  std::string key_in(const std::string& folder, const std::string& name) const;
  std::string place_of(const std::string& key) const { return url_.origin + '/' + key; }
  /// The same, but also different for buckets of one name at two endpoints.
  std::string identity_of(const std::string& key) const;

  using Query = std::map<std::string, std::string>;
  http::Request request(std::string method, const std::string& key, const Query& query = {}) const;

  /// Whether it says that there is no such key, and not that something else is wrong.
  bool is_absent(const http::Response& response) const;
  /// The object's URL, and why this answer is not the one that was wanted.
  std::string complaint(const std::string& key, const http::Response& response) const;

 private:
  Url url_;
  aws::Settings aws_{};
};
using ServicePtr = std::shared_ptr<const Service>;

/// The text of the first element of this name in an answer of S3's.
std::string text_in_xml(const std::string& xml, const char* name);

}  // namespace headrace::io
