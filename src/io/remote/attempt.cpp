#include "io/remote/attempt.hpp"

#include <algorithm>
#include <cstring>

#include "core/errors.hpp"

namespace headrace::io::http {
namespace {

constexpr std::size_t most_headers = 256;
/// Enough of a refusal to find its cause in.
constexpr std::int64_t most_refusal_bytes = 16 * KiB;

bool may_pass(CURLcode code) {
  constexpr std::array all{CURLE_COULDNT_CONNECT,    CURLE_COULDNT_RESOLVE_HOST,
                           CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
                           CURLE_RECV_ERROR,         CURLE_SEND_ERROR,
                           CURLE_GOT_NOTHING,        CURLE_HTTP2,
                           CURLE_HTTP2_STREAM,       CURLE_SSL_CONNECT_ERROR,
                           CURLE_WEIRD_SERVER_REPLY};
  return std::ranges::count(all, code) != 0;
}

bool may_pass(const Response& response) {
  const auto has_code = [&](std::string_view code) {
    return response.body.find(fmt::format("<Code>{}</Code>", code)) != std::string::npos;
  };
  const auto status = response.status;
  return status == 408 || status == 429 || (status >= 500 && status != 501) ||
         (status >= 400 && (has_code("RequestTimeout") || has_code("ConditionalRequestConflict")));
}

}  // namespace

const Curl& Curl::get() {
  static const auto& loaded = []() -> const Curl& {
    const auto& curl = *new Curl();
    if (curl.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
      throw ResourceError("libcurl cannot start");
    return curl;
  }();
  return loaded;
}

Attempt::Attempt(std::shared_ptr<Exchange> of)
    : exchange(std::move(of)),
      headers_(nullptr, Curl::get().curl_slist_free_all),
      handle_(Curl::get().curl_easy_init(), Curl::get().curl_easy_cleanup) {
  const auto& curl = Curl::get();
  const auto& request = exchange->request;
  exchange->response = {.attempts = exchange->response.attempts + 1};
  ++exchange->traffic->requests;
  const auto set = [&](CURLoption option, auto value) { curl.set(handle(), option, value); };
  for (const auto& header : request.headers)
    headers_.reset(curl.curl_slist_append(headers_.release(), header.c_str()));
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_USERAGENT, "headrace");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});  // One connection is slower than many.
  set(CURLOPT_BUFFERSIZE, long{128 * KiB});
  set(CURLOPT_EXPECT_100_TIMEOUT_MS, 1L);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  if (!request.user.empty()) set(CURLOPT_USERPWD, request.user.c_str());
  if (!request.signing.empty()) set(CURLOPT_AWS_SIGV4, request.signing.c_str());
  if (!request.certificates.empty()) set(CURLOPT_CAINFO, request.certificates.c_str());
  if (request.method != "GET") set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method != "PUT" && request.method != "POST") return;
  set(CURLOPT_UPLOAD, 1L);
  set(CURLOPT_INFILESIZE_LARGE, curl_off_t{bytes_to_send()});
  set(CURLOPT_READFUNCTION, on_upload);
  set(CURLOPT_READDATA, this);
  set(CURLOPT_SEEKFUNCTION, on_seek);
  set(CURLOPT_SEEKDATA, this);
}

std::int64_t Attempt::bytes_to_send() const {
  const auto& request = exchange->request;
  return request.file.file ? request.file.bytes : std::ssize(request.body);
}

bool Attempt::has_stalled() const {
  return std::chrono::steady_clock::now() - last_news_ >
         std::chrono::seconds(exchange->timeout_seconds);
}

std::size_t Attempt::on_header(char* data, std::size_t size, std::size_t count, void* self) {
  auto& response = static_cast<Attempt*>(self)->exchange->response;
  static_cast<Attempt*>(self)->last_news_ = std::chrono::steady_clock::now();
  std::string line(data, size * count);
  line.erase(line.find_last_not_of(" \t\r\n") + 1);
  const auto colon = line.find(':');
  if (line.starts_with("HTTP/")) {
    response.headers.clear();
    response.status = static_cast<int>(std::strtol(line.c_str() + line.find(' ') + 1, nullptr, 10));
  } else if (colon != std::string::npos && response.headers.size() < most_headers) {
    response.headers[lower_case(line.substr(0, colon))] =
        line.substr(std::min(line.find_first_not_of(" \t", colon + 1), line.size()));
  }
  return size * count;
}

std::size_t Attempt::on_body(char* data, std::size_t size, std::size_t count, void* self) {
  auto& exchange = *static_cast<Attempt*>(self)->exchange;
  static_cast<Attempt*>(self)->last_news_ = std::chrono::steady_clock::now();
  auto& response = exchange.response;
  const auto& request = exchange.request;
  const auto bytes = static_cast<std::int64_t>(size * count);
  const auto at = std::exchange(response.bytes, response.bytes + bytes);
  const bool is_wanted = response.status / 100 == 2;
  exchange.traffic->bytes_received += bytes;
  response.is_too_long = response.bytes > (is_wanted ? request.most_bytes : most_refusal_bytes);
  if (response.is_too_long) return 0;
  if (is_wanted && !request.into.empty()) {
    const std::scoped_lock lock(exchange.mutex);
    if (!exchange.is_abandoned) std::memcpy(&request.into[at], data, bytes);
    return bytes;
  }
  try {
    if (at == 0 && is_wanted)
      response.body.reserve(std::clamp<std::int64_t>(
          std::strtoll(response.header("content-length").c_str(), nullptr, 10), 0,
          request.most_bytes));
    response.body.append(data, bytes);
  } catch (const std::bad_alloc&) {
    response.failure = "the host ran out of memory";
    return 0;
  }
  return bytes;
}

std::size_t Attempt::on_upload(char* to, std::size_t size, std::size_t count, void* self) {
  auto& attempt = *static_cast<Attempt*>(self);
  attempt.last_news_ = std::chrono::steady_clock::now();
  const auto& request = attempt.exchange->request;
  const auto bytes = std::min<std::size_t>(size * count, attempt.bytes_to_send() - attempt.sent_);
  try {
    if (request.file.file) {
      request.file.file->read(request.file.offset + attempt.sent_,
                              std::as_writable_bytes(std::span(to, bytes)));
    } else {
      request.body.copy(to, bytes, attempt.sent_);
    }
  } catch (const Error& error) {
    attempt.exchange->response.failure = error.what();
    return CURL_READFUNC_ABORT;
  }
  attempt.sent_ += static_cast<std::int64_t>(bytes);
  attempt.exchange->traffic->bytes_sent += static_cast<std::int64_t>(bytes);
  return bytes;
}

int Attempt::on_seek(void* self, curl_off_t offset, int /*origin*/) {
  static_cast<Attempt*>(self)->sent_ = offset;
  return CURL_SEEKFUNC_OK;
}

bool Attempt::end(CURLcode code) {
  auto& response = exchange->response;
  if (!response.failure.empty()) return false;
  if (response.is_too_long && response.status / 100 == 2) {
    response.failure = "its answer is longer than it should be";
    return false;
  }
  if (code != CURLE_OK && !response.is_too_long) {
    response.failure =
        code == CURLE_OPERATION_TIMEDOUT
            ? fmt::format("nothing came for {} s", exchange->timeout_seconds)
            : printable(error_[0] != 0 ? error_.data() : Curl::get().curl_easy_strerror(code));
    return may_pass(code);
  }
  const auto range = response.range();
  // Without a length, only the range shows that a connection has broken.
  const bool is_short = response.status == 206 && range && (*range)[1] != response.bytes;
  // S3 begins its answer before it knows whether it can join the parts of an upload.
  const bool is_late_refusal = exchange->request.method == "POST" && response.is_success() &&
                               response.body.find("<Error>") != std::string::npos;
  if (is_short) response.failure = "its answer ended early";
  if (is_late_refusal) response.status = 500;
  return is_short || may_pass(response);
}

}  // namespace headrace::io::http
