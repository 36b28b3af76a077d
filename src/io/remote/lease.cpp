#include "io/remote/lease.hpp"

#include <condition_variable>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::io {
namespace {

constexpr std::chrono::seconds renewal{15};
/// After this, its holder changes nothing until it has renewed it.
constexpr std::chrono::seconds trusted{45};
constexpr std::chrono::seconds lapse{120};

}  // namespace

Lease::Lease(ServicePtr bucket, std::string key, std::filesystem::path name_file,
             const std::function<void()>& wait)
    : bucket_(std::move(bucket)), key_(std::move(key)), name_file_(std::move(name_file)) {
  if (!(std::ifstream(name_file_) >> holder_))
    std::ofstream(name_file_) << (holder_ = random_word());
  while (!try_to_take()) {
    for (const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
         std::chrono::steady_clock::now() < end;)
      wait();
  }
  renewing_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, renewal, [&] { return stop.stop_requested(); })) {
      try {
        write();
      } catch (const Conflict&) {
        renewed_ = std::chrono::system_clock::time_point();
      } catch (const std::exception&) {
        continue;  // `require` reports it, if it lasts.
      }
    }
  });
}

bool Lease::try_to_take() {
  const auto found = http::perform(bucket_->request("GET", key_));
  if (!found.is_success() && !bucket_->is_absent(found))
    throw ResourceError(bucket_->complaint(key_, found));
  const auto json = nlohmann::json::parse(found.is_success() ? found.body : "{}", nullptr, false);
  try {
    const auto holder = json.value("holder", "");
    const auto age =
        http::time_in(found.header("date")) - http::time_in(found.header("last-modified"));
    if (!holder.empty() && holder != holder_ && age < lapse.count()) return false;
    unfinished_ = json.value("unfinished", std::vector<std::string>());
    tag_ = found.is_success() ? found.header("etag") : "";
    const Traffic::Scope unstoppable;
    write();
    return true;
  } catch (const nlohmann::json::exception&) {
    fail<ResourceError>("{} is damaged; remove it", printable(bucket_->place_of(key_)));
  } catch (const Conflict&) {
    return false;
  }
}

/// No two are alike, so neither are their tags.
std::string Lease::text() {
  return nlohmann::json{
      {"holder", holder_}, {"unfinished", unfinished_}, {"renewal", random_word()}}
      .dump();
}

void Lease::write() {
  const auto began = std::chrono::system_clock::now();
  tag_ = put_if(*bucket_, key_, tag_, text());
  renewed_ = began;
}

Lease::~Lease() {
  renewing_ = {};
  try {
    const Traffic::Scope unstoppable;
    require();
    holder_.clear();
    unfinished_.empty() ? remove_object(*bucket_, key_) : write();
    std::filesystem::remove(name_file_);
  } catch (const std::exception&) {
    return;  // It lapses.
  }
}

std::vector<std::string> Lease::unfinished() const {
  const std::scoped_lock lock(mutex_);
  return unfinished_;
}

void Lease::set_unfinished(std::vector<std::string> list) {
  const std::scoped_lock lock(mutex_);
  const Traffic::Scope unstoppable;
  unfinished_ = std::move(list);
  if (!unfinished_.empty()) write();
}

void Lease::require() {
  if (std::chrono::system_clock::now() - renewed_.load() < trusted) return;
  const std::scoped_lock lock(mutex_);
  write();
}

bool Lease::is_enforced() {
  const std::scoped_lock lock(mutex_);
  try {
    tag_ = put_if(*bucket_, key_, R"("00000000000000000000000000000000")", text());
    return false;
  } catch (const Conflict&) {
    return true;
  }
}

}  // namespace headrace::io
