// One attempt at a request, as a handle of libcurl's.
#pragma once

#include <curl/curl.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "io/remote/http.hpp"
#include "io/remote/traffic.hpp"
#include "platform/library.hpp"

namespace headrace::io::http {

struct Curl {
  /// Throws ResourceError.
  static const Curl& get();

  platform::Library library{{"libcurl.so.4", "libcurl-gnutls.so.4"},
                            "URLs need libcurl, which is not installed"};
  HR_LOADED(curl_global_init);
  HR_LOADED(curl_version);
  HR_LOADED(curl_getdate);
  HR_LOADED(curl_easy_init);
  HR_LOADED(curl_easy_cleanup);
  HR_LOADED(curl_easy_strerror);
  HR_LOADED(curl_slist_append);
  HR_LOADED(curl_slist_free_all);
  HR_LOADED(curl_multi_init);
  HR_LOADED(curl_multi_add_handle);
  HR_LOADED(curl_multi_remove_handle);
  HR_LOADED(curl_multi_perform);
  HR_LOADED(curl_multi_poll);
  HR_LOADED(curl_multi_wakeup);
  HR_LOADED(curl_multi_info_read);
  // The header hides these behind macros.
  using SetEasy = CURLcode(CURL*, CURLoption, ...);
  using SetMulti = CURLMcode(CURLM*, CURLMoption, ...);
  SetEasy* set = reinterpret_cast<SetEasy*>(library.symbol("curl_easy_setopt"));
  SetMulti* set_multi = reinterpret_cast<SetMulti*>(library.symbol("curl_multi_setopt"));
};

/// What a caller and the thread that serves it share.
struct Exchange {
  Request request;
  std::shared_ptr<Traffic> traffic = Traffic::current();
  int most_attempts = 0;
  int timeout_seconds = 0;
  int redirects = 0;
  Response response{};

  std::mutex mutex{};  ///< Held to write to the caller's memory, and to set these two.
  std::atomic<bool> is_done = false;
  std::atomic<bool> is_abandoned = false;
  std::atomic<bool> may_try = true;
  std::condition_variable ended{};
};

class Attempt {
 public:
  explicit Attempt(std::shared_ptr<Exchange> of);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  CURL* handle() const { return handle_.get(); }
  /// libcurl's own test for that goes by an average, and so takes seconds longer.
  bool has_stalled() const;
  /// Completes the response. Returns whether its fault, if any, may pass.
  bool end(CURLcode code);

  const std::shared_ptr<Exchange> exchange;

 private:
  static std::size_t on_header(char* data, std::size_t size, std::size_t count, void* self);
  static std::size_t on_body(char* data, std::size_t size, std::size_t count, void* self);
  static std::size_t on_upload(char* to, std::size_t size, std::size_t count, void* self);
  static int on_seek(void* self, curl_off_t offset, int origin);
  std::int64_t bytes_to_send() const;

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
  std::int64_t sent_ = 0;
  std::chrono::steady_clock::time_point last_news_ = std::chrono::steady_clock::now();
};

}  // namespace headrace::io::http
