#include "io/remote/download.hpp"

#include <algorithm>
#include <set>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

/// A connection carries about 100 MB/s, so longer requests would leave too few in flight.
constexpr std::int64_t longest_request_bytes = 4 * MiB;
/// From a server that ignores ranges, an object of up to this size is taken whole.
constexpr std::int64_t most_whole_bytes = 8 * MiB;
/// Fetching this much costs less than another request.
constexpr std::int64_t bridged_bytes = 32 * KiB;

http::Request range_request(const Service& service, const std::string& key, ByteRange range,
                            bool is_ahead) {
  auto request = service.request("GET", key);
  request.headers.push_back(range.offset < 0 ? fmt::format("Range: bytes=-{}", range.bytes)
                                             : fmt::format("Range: bytes={}-{}", range.offset,
                                                           range.offset + range.bytes - 1));
  request.most_bytes = range.bytes;
  request.is_ahead = is_ahead;
  return request;
}

http::Request range_request(const Object& object, ByteRange range, bool is_ahead,
                            std::span<std::byte> into) {
  auto request = range_request(*object.service, object.key, range, is_ahead);
  // A weak tag matches nothing.
  if (object.version.tag.starts_with('"'))
    request.headers.push_back("If-Match: " + object.version.tag);
  request.into = into;
  return request;
}

http::Request first_request(const Service& service, const std::string& key, ByteRange range,
                            bool is_ahead) {
  auto request = range_request(service, key, range, is_ahead);
  request.most_bytes = std::max(range.bytes, most_whole_bytes);
  return request;
}

/// Forgets those that nobody holds any more, at a cost that does not grow with their number.
template <class Map>
void tidy(Map& held, std::size_t& at) {
  if (held.size() < at) return;
  std::erase_if(held, [](const auto& entry) { return entry.second.expired(); });
  at = 2 * held.size() + 64;
}

struct Ordered {
  std::mutex mutex;
  std::map<std::pair<std::string, std::int64_t>, std::weak_ptr<const Download>> by_start;
  std::size_t tidy_at = 0;
};

Ordered& all_ordered() {
  static auto& all = *new Ordered();
  return all;
}

struct Merged {
  ObjectPtr object;
  std::int64_t offset = 0;
  std::int64_t end = 0;
  std::vector<Needs*> users{};
  std::size_t first_user = 0;
};

/// In the order in which they will be read.
std::vector<Merged> merged(std::span<Needs* const> batch, std::int64_t longest) {
  std::vector<Merged> wanted;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    for (const auto& [object, range] : batch[i]->ranges) {
      const auto end = std::min(range.offset + range.bytes, object->version.bytes);
      for (auto at = range.offset; at < end;) {
        if (const auto known = ordered(*object, at)) {
          batch[i]->held.push_back(known);
          at = known->range().offset + known->range().bytes;
          continue;
        }
        wanted.push_back({object, at, std::min(end, at + longest), {batch[i]}, i});
        at = wanted.back().end;
      }
    }
  }
  std::ranges::sort(
      wanted, {}, [](const Merged& each) { return std::tie(each.object->identity, each.offset); });
  std::vector<Merged> all;
  for (auto& each : wanted) {
    auto* last = all.empty() ? nullptr : &all.back();
    if (last == nullptr || last->object->identity != each.object->identity ||
        each.offset > last->end + bridged_bytes || each.end - last->offset > longest) {
      all.push_back(std::move(each));
      continue;
    }
    last->end = std::max(last->end, each.end);
    last->first_user = std::min(last->first_user, each.first_user);
    if (last->users.back() != each.users[0]) last->users.push_back(each.users[0]);
  }
  std::ranges::stable_sort(all, {}, &Merged::first_user);
  return all;
}

std::int64_t longest_for(const Traffic& traffic) {
  return std::clamp(traffic.for_downloads() / 16, 64 * KiB, longest_request_bytes);
}

}  // namespace

Version::Version(const http::Response& response)
    : bytes(response.status == 416
                ? 0
                : response.range().value_or(std::array{0L, 0L, response.bytes})[2]),
      tag(response.header("etag")),
      modified(tag.empty() ? response.header("last-modified") : "") {}

Download::Download(ServicePtr service, std::string key, ByteRange range, bool is_ahead)
    : service_(std::move(service)),
      key_(std::move(key)),
      range_(range),
      payer_(is_ahead ? Traffic::current() : nullptr),
      transfer_(first_request(*service_, key_, range, is_ahead)) {
  if (payer_) payer_->downloading += range.bytes;
}

Download::Download(const Object& object, ByteRange range, bool is_ahead, std::span<std::byte> into)
    : service_(object.service),
      key_(object.key),
      range_(range),
      expected_(object.version),
      payer_(is_ahead ? Traffic::current() : nullptr),
      transfer_(range_request(object, range, is_ahead, into)) {
  if (payer_) payer_->downloading += range.bytes;
}

Download::~Download() {
  if (payer_) payer_->downloading -= range_.bytes;
}

const http::Response* Download::answer() const {
  const auto& response = transfer_.wait();
  const auto refuse = [&](std::string_view cause) {
    Traffic::current()->has_failed = true;
    fail<InputError>("{}: {}", printable(service_->place_of(key_)), cause);
  };
  constexpr auto changed = "it has changed since it was opened";
  constexpr auto no_ranges = "the server ignores requests for ranges, so download the file first";
  const bool is_absent = service_->is_absent(response);
  if (expected_ && (is_absent || response.status == 412 || response.status == 416)) refuse(changed);
  if (is_absent) return nullptr;
  if (response.status == 416) return &response;  // An empty object has no range at all.
  if (response.status == 200 && response.is_too_long) refuse(no_ranges);
  if (!response.is_success() || (response.status != 200 && response.status != 206))
    throw InputError(service_->complaint(key_, response));
  if (const auto coding = lower_case(response.header("content-encoding"));
      !coding.empty() && coding != "identity" && coding != "aws-chunked")
    refuse(fmt::format("the server sends it encoded as {}", printable(coding)));
  const Version version(response);
  if (expected_ && version != *expected_) refuse(changed);
  const auto first =
      range_.offset < 0 ? std::max<std::int64_t>(version.bytes - range_.bytes, 0) : range_.offset;
  const std::array wanted{first, std::min(range_.bytes, version.bytes - first), version.bytes};
  if (response.status == 200 ? expected_ && first != 0 : response.range() != wanted)
    refuse(response.status == 200 ? no_ranges
                                  : "the server has sent another range than was asked for");
  return &response;
}

DownloadPtr Openings::find(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = begun_.find(key);
  const auto held = found != begun_.end() ? found->second.lock() : nullptr;
  return held ? *held : nullptr;
}

std::shared_ptr<const void> Openings::begin(const std::string& key, ByteRange range) {
  const std::scoped_lock lock(mutex_);
  tidy(begun_, tidy_at_);
  auto held = begun_[key].lock();
  if (!held)
    held = std::make_shared<const DownloadPtr>(
        std::make_shared<const Download>(service, key, range, true));
  begun_[key] = held;
  return held;
}

std::int64_t Needs::bytes() const {
  std::int64_t sum = 0;
  for (const auto& each : ranges) sum += each.range.bytes;
  for (const auto& each : openings) sum += each.range.bytes;
  return sum;
}

bool Needs::is_complete() const { return std::ranges::none_of(openings, &Opening::is_index); }

void Needs::await_indexes() const {
  for (const auto& opening : openings) {
    if (const auto first = opening.is_index ? opening.among->find(opening.key) : nullptr)
      first->wait();
  }
}

void order(std::span<Needs* const> batch) {
  const auto traffic = Traffic::current();
  const auto fits = [&](std::int64_t bytes) {
    return traffic->downloading + bytes <= traffic->for_downloads();
  };
  for (auto* needs : batch) {
    for (const auto& [among, key, range, is_index] : needs->openings) {
      if (among->find(key) || fits(range.bytes)) needs->held.push_back(among->begin(key, range));
    }
  }
  for (const auto& each : merged(batch, longest_for(*traffic))) {
    if (!fits(each.end - each.offset)) break;
    const auto download = std::make_shared<const Download>(
        *each.object, ByteRange{each.offset, each.end - each.offset}, true);
    for (auto* user : each.users) user->held.push_back(download);
    auto& [mutex, by_start, tidy_at] = all_ordered();
    const std::scoped_lock lock(mutex);
    tidy(by_start, tidy_at);
    by_start[{each.object->identity, each.offset}] = download;
  }
}

Prediction predict(std::span<Needs* const> batch) {
  Prediction sum;
  const auto add = [&](std::int64_t bytes) {
    sum = {sum.requests + 1, sum.bytes + static_cast<double>(bytes)};
  };
  std::set<std::string> opened;
  for (const auto* needs : batch) {
    for (const auto& opening : needs->openings) {
      if (opened.insert(opening.key).second) add(opening.range.bytes);
    }
  }
  for (const auto& each : merged(batch, longest_for(*Traffic::current())))
    add(each.end - each.offset);
  return sum;
}

DownloadPtr ordered(const Object& object, std::int64_t offset) {
  auto& all = all_ordered();
  const std::scoped_lock lock(all.mutex);
  for (auto next = all.by_start.upper_bound({object.identity, offset});
       next != all.by_start.begin();) {
    const auto& [identity, start] = (--next)->first;
    if (identity != object.identity || start + longest_request_bytes <= offset) break;
    auto download = next->second.lock();
    if (download && offset < start + download->range().bytes) return download;
    if (!download) next = all.by_start.erase(next);
  }
  return nullptr;
}

}  // namespace headrace::io
