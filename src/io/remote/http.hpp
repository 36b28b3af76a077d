// HTTP through libcurl, which is loaded on first use. A few threads serve all requests, keep their
// connections, and try again after passing faults.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "io/store/file.hpp"

namespace headrace::io::http {

struct Response {
  /// By its name in lower case, or "".
  std::string header(const std::string& name) const;
  bool is_success() const { return failure.empty() && status / 100 == 2; }
  /// The first byte, the number of bytes and the object's size, if it is partial.
  std::optional<std::array<std::int64_t, 3>> range() const;

  int status = 0;
  std::map<std::string, std::string> headers{};
  std::string body{};
  std::int64_t bytes = 0;  ///< Of the body, wherever it went.
  std::string failure{};   ///< Why there is no whole answer.
  bool is_too_long = false;
  int attempts = 0;
};

/// Some of a file.
struct FilePart {
  std::shared_ptr<const File> file{};
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

struct Request {
  std::string method = "GET";
  std::string url{};
  std::vector<std::string> headers{};
  std::string user{};          ///< With its password.
  std::string signing{};       ///< libcurl's words for AWS's signature, if it is to have one.
  std::string certificates{};  ///< A file of those to trust, in the place of the system's.
  std::string body{};
  FilePart file{};                     ///< In the place of `body`.
  std::int64_t most_bytes = 16 << 20;  ///< Of the answer.
  std::span<std::byte> into{};         ///< If not empty, a successful answer goes there.
  bool is_ahead = false;               ///< Whether nobody waits for it yet.
  /// While this says no, nothing of the request is sent.
  std::function<bool()> is_allowed{};
  /// Given a refusal, it may change the request. True if that is to be sent.
  std::function<bool(Request&, const Response&)> redirect{};
};

struct Exchange;

/// A request under way, which counts in the current `Traffic`. Destroying it gives it up.
class Transfer {
 public:
  /// Throws ResourceError if there is no libcurl.
  explicit Transfer(Request request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  bool is_done() const;
  /// Throws only what `Traffic::check_stop` does.
  const Response& wait() const;
  /// It makes no attempt that it has not begun.
  void try_no_more() const;

 private:
  std::shared_ptr<Exchange> exchange_;
};

Response perform(Request request);

/// Seconds since 1970, or -1.
std::int64_t time_in(const std::string& date);
std::string library_version();

}  // namespace headrace::io::http
