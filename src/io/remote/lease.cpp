#include "io/remote/lease.hpp"

#include <condition_variable>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::io {
namespace {

constexpr std::chrono::seconds renewal{15};
constexpr std::chrono::seconds lapse{120};

/// A lease as it is now. Its holder is empty if it is free.
struct LeaseState {
  LeaseState(const Service& bucket, const std::string& key) {
    const auto found = http::perform(bucket.request("GET", key));
    if (bucket.is_absent(found)) return;
    if (!found.is_success()) throw ResourceError(bucket.complaint(key, found));
    tag = found.header("etag");
    age = std::chrono::seconds(http::time_in(found.header("date")) -
                               http::time_in(found.header("last-modified")));
    try {
      const auto json = nlohmann::json::parse(found.body);
      holder = json.value("holder", "");
      unfinished = json.value("unfinished", unfinished);
    } catch (const nlohmann::json::exception&) {
      fail<ResourceError>("{} is damaged; remove it", printable(bucket.place_of(key)));
    }
  }

  std::string holder;
  std::string tag;
  std::vector<std::string> unfinished;
  std::chrono::seconds age{};
};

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
    const Traffic::Scope briefly({}, [&, since = std::optional<Clock::time_point>()]() mutable {
      if (stop.stop_requested() && !since) since = Clock::now();
      if (since && Clock::now() - *since > std::chrono::seconds(2)) throw Cancelled();
    });
    std::unique_lock lock(mutex_);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, renewal, [&] { return stop.stop_requested(); })) {
      try {
        write();
      } catch (const Conflict&) {
        *renewed_ = Clock::time_point();
      } catch (const std::exception&) {
        continue;  // `require` reports it, if it lasts.
      }
    }
  });
}

bool Lease::try_to_take() {
  const LeaseState found(*bucket_, key_);
  if (!found.holder.empty() && found.holder != holder_ && found.age < lapse) return false;
  unfinished_ = found.unfinished;
  tag_ = found.tag;
  try {
    const Traffic::Scope patient({}, Traffic::patience());
    write();
    return true;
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
  const auto began = Clock::now();
  tag_ = put_if(*bucket_, key_, tag_, text());
  *renewed_ = began;
}

Lease::~Lease() {
  renewing_ = {};
  try {
    const Traffic::Scope patient({}, Traffic::patience());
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
  const Traffic::Scope patient({}, Traffic::patience());
  unfinished_ = std::move(list);
  if (!unfinished_.empty()) write();
}

void Lease::renew() {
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

void SharedLease::renew() {
  const std::scoped_lock lock(mutex_);
  // Its holder may have been suspended too, and then renews it in a moment.
  for (int look = 0; look < 30; ++look, std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const auto began = Clock::now();
    const LeaseState found(*bucket_, key_);
    if (holder_.empty()) holder_ = found.holder;
    if (found.holder.empty() || found.holder != holder_) break;
    if (found.age + trusted + renewal > lapse) continue;
    *renewed_ = began;
    return;
  }
  fail<ResourceError>("{} is no longer held by this run", printable(bucket_->place_of(key_)));
}

}  // namespace headrace::io
