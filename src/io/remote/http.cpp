#include "io/remote/http.hpp"

#include <charconv>
#include <csignal>
#include <deque>
#include <random>
#include <thread>

#include <unistd.h>
#include "core/errors.hpp"
#include "io/remote/attempt.hpp"
#include "platform/host.hpp"

namespace headrace::io::http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_connections = 128;
constexpr int most_redirects = 5;
constexpr std::chrono::milliseconds tick{10};

/// One thread, and the requests that it serves.
class Loop {
 public:
  explicit Loop(std::size_t connections) : most_(connections) {
    if (multi_ == nullptr) throw std::bad_alloc();
    curl_.set_multi(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_));
    std::thread([this] { serve(); }).detach();
  }

  void submit(std::shared_ptr<Exchange> exchange) {
    {
      const std::scoped_lock lock(mutex_);
      (exchange->request.is_ahead ? ahead_ : awaited_).push_back(std::move(exchange));
    }
    curl_.curl_multi_wakeup(multi_);
  }

 private:
  [[noreturn]] void serve() {
    // Signals are for the program's own threads.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    while (true) {
      while (auto exchange = next()) start(std::move(exchange));
      watch();  // First, since the process may have been suspended.
      int count = 0;
      curl_.curl_multi_perform(multi_, &count);
      const auto before = active_.size();
      while (const auto* message = curl_.curl_multi_info_read(multi_, &count))
        end(message->easy_handle, message->data.result);
      const bool is_idle = active_.empty() && resting_.empty();
      if (active_.size() == before)
        curl_.curl_multi_poll(multi_, nullptr, 0, is_idle ? 60000 : static_cast<int>(tick.count()),
                              nullptr);
    }
  }

  /// A quarter of the connections is kept for requests that somebody waits for.
  std::shared_ptr<Exchange> next() {
    if (active_.size() >= std::min(allowed_, most_)) return nullptr;
    if (!resting_.empty() && resting_.begin()->first <= Clock::now())
      return std::move(resting_.extract(resting_.begin()).mapped());
    const std::scoped_lock lock(mutex_);
    auto& queue = awaited_.empty() && active_.size() < most_ / 4 * 3 ? ahead_ : awaited_;
    if (queue.empty()) return nullptr;
    auto exchange = std::move(queue.front());
    queue.pop_front();
    return exchange;
  }

  void start(std::shared_ptr<Exchange> exchange) {
    if (exchange->is_abandoned || !exchange->may_try) {
      exchange->response.failure = "it was given up";
      return complete(*exchange);
    }
    auto attempt = std::make_unique<Attempt>(std::move(exchange));
    auto* handle = attempt->handle();
    const auto code = curl_.curl_multi_add_handle(multi_, handle);
    active_[handle] = std::move(attempt);
    if (code != CURLM_OK) end(handle, CURLE_OUT_OF_MEMORY);
  }

  void watch() {
    if (Clock::now() >= next_growth_ && active_.size() >= allowed_) {
      next_growth_ = Clock::now() + tick;
      ++allowed_;
    }
    std::vector<CURL*> over;
    for (const auto& [handle, attempt] : active_) {
      const auto& is_allowed = attempt->exchange->request.is_allowed;
      if (attempt->exchange->is_abandoned || attempt->has_stalled() ||
          (is_allowed && !is_allowed()))
        over.push_back(handle);
    }
    for (auto* handle : over) end(handle, CURLE_OPERATION_TIMEDOUT);
  }

  void end(CURL* handle, CURLcode code) {
    curl_.curl_multi_remove_handle(multi_, handle);
    const auto attempt = std::move(active_.extract(handle).mapped());
    const bool may_pass = attempt->end(code);
    auto& exchange = *attempt->exchange;
    auto& request = exchange.request;
    auto& response = exchange.response;
    allowed_ = std::min(allowed_ + 1, most_);
    if (response.failure.empty() && response.status >= 300 && request.redirect &&
        exchange.redirects < most_redirects && request.redirect(request, response)) {
      ++exchange.redirects;
      --response.attempts;
      resting_.emplace(Clock::now(), attempt->exchange);
    } else if (may_pass && response.attempts < exchange.most_attempts && exchange.may_try) {
      resting_.emplace(Clock::now() + pause_after(response), attempt->exchange);
    } else {
      complete(exchange);
    }
  }

  /// It doubles with each attempt. Its jitter keeps many requests from coming back together.
  std::chrono::milliseconds pause_after(const Response& response) {
    const auto longest = std::min(50 << std::min(response.attempts - 1, 7), 5000);
    const auto asked =
        std::clamp(std::strtol(response.header("retry-after").c_str(), nullptr, 10), 0L, 30L);
    return std::chrono::milliseconds(1000 * asked +
                                     std::uniform_int_distribution(longest / 2, longest)(dice_));
  }

  static void complete(Exchange& exchange) {
    exchange.request.body = std::string();
    exchange.request.file = {};
    const std::scoped_lock lock(exchange.mutex);
    exchange.is_done = true;
    exchange.ended.notify_all();
  }

  const Curl& curl_ = Curl::get();
  CURLM* multi_ = curl_.curl_multi_init();
  std::size_t most_;
  std::size_t allowed_ = 8;  ///< It grows, since a server may drop a burst of new connections.
  std::map<CURL*, std::unique_ptr<Attempt>> active_;
  std::multimap<Clock::time_point, std::shared_ptr<Exchange>> resting_;
  Clock::time_point next_growth_;
  std::minstd_rand dice_{std::random_device()()};

  std::mutex mutex_;  ///< For the queues.
  std::deque<std::shared_ptr<Exchange>> awaited_;
  std::deque<std::shared_ptr<Exchange>> ahead_;
};

/// Encryption keeps a core busy at about 1 GB/s. They are never destroyed, as their threads never
/// end.
Loop& some_loop() {
  static auto& mutex = *new std::mutex();
  static std::deque<Loop>* loops = nullptr;
  static pid_t owner = 0;
  static std::size_t turn = 0;
  const std::scoped_lock lock(mutex);
  // A forked child has none of its parent's threads.
  if (owner != ::getpid()) {
    loops = new std::deque<Loop>();
    const auto count = std::clamp(std::thread::hardware_concurrency() / 4, 2U, 4U);
    const auto connections = std::min(most_connections, platform::descriptor_limit() / 4);
    while (loops->size() < count)
      loops->emplace_back(std::max<std::size_t>(connections / count, 4));
    owner = ::getpid();
  }
  return (*loops)[turn++ % loops->size()];
}

int count_from(const char* variable, int usual) {
  const char* given = std::getenv(variable);
  const std::string_view text = given != nullptr ? given : "";
  if (!text.empty() &&
      (std::from_chars(text.begin(), text.end(), usual).ptr != text.end() || usual < 1))
    fail<ProgramError>("{} must be a whole number above 0, not '{}'", variable, printable(text));
  return usual;
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

std::optional<std::array<std::int64_t, 3>> Response::range() const {
  const auto text = header("content-range");
  std::array<std::int64_t, 3> numbers{};
  std::string_view rest = text;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::string_view before = std::array{"bytes ", "-", "/"}.at(i);
    if (!rest.starts_with(before)) return std::nullopt;
    const auto [end, error] =
        std::from_chars(rest.begin() + before.size(), rest.end(), numbers.at(i));
    if (error != std::errc()) return std::nullopt;
    rest = {end, rest.end()};
  }
  const auto [first, last, size] = numbers;
  if (first < 0 || last < first || size <= last || size > std::int64_t{1} << 60)
    return std::nullopt;
  return std::array{first, last - first + 1, size};
}

Transfer::Transfer(Request request) : exchange_(std::make_shared<Exchange>()) {
  if (!request.into.empty()) request.most_bytes = std::ssize(request.into);
  exchange_->request = std::move(request);
  exchange_->most_attempts = count_from("HEADRACE_ATTEMPTS", 9);
  exchange_->timeout_seconds = count_from("HEADRACE_TIMEOUT", 30);
  some_loop().submit(exchange_);
}

Transfer::~Transfer() {
  const std::scoped_lock lock(exchange_->mutex);
  exchange_->is_abandoned = true;
}

bool Transfer::is_done() const { return exchange_->is_done; }

const Response& Transfer::wait() const {
  while (!is_done()) {
    Traffic::check_stop();
    std::unique_lock lock(exchange_->mutex);
    exchange_->ended.wait_for(lock, 5 * tick, [&] { return is_done(); });
  }
  return exchange_->response;
}

void Transfer::try_no_more() const { exchange_->may_try = false; }

Response perform(Request request) { return Transfer(std::move(request)).wait(); }

std::int64_t time_in(const std::string& date) {
  return Curl::get().curl_getdate(date.c_str(), nullptr);
}

std::string library_version() {
  const std::string all = Curl::get().curl_version();
  return all.substr(0, all.find(' ', all.find(' ') + 1));
}

}  // namespace headrace::io::http
