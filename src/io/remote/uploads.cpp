#include "io/remote/uploads.hpp"

#include <fstream>
#include <pugixml.hpp>
#include <random>
#include <sstream>

#include "core/errors.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::io {
namespace {

constexpr std::size_t most_flying = 96;
/// Each of these holds a descriptor, and its room on the disk.
constexpr std::size_t most_flying_files = 16;
constexpr std::int64_t least_part_bytes = 16 * MiB;
constexpr std::int64_t most_parts = 10000;
constexpr std::int64_t most_part_bytes = 5120 * MiB;
constexpr std::string_view mark_header = "x-amz-meta-headrace-upload";

std::int64_t part_bytes_for(std::int64_t bytes) {
  return std::max(least_part_bytes, round_up(ceil_div(bytes, most_parts), MiB));
}

const http::Response& required(const Service& bucket, const std::string& key,
                               const http::Response& response) {
  if (!response.is_success()) throw ResourceError(bucket.complaint(key, response));
  return response;
}

/// An attempt whose answer was lost may have succeeded, and then makes the next one fail. So each
/// object bears a mark, by which it is known to be ours. Returns its tag.
std::string commit(const Service& bucket, const std::string& key, http::Request request,
                   const std::optional<std::string>& tag, const std::string& mark) {
  if (tag) request.headers.push_back(tag->empty() ? "If-None-Match: *" : "If-Match: " + *tag);
  const auto response = http::perform(std::move(request));
  if (response.is_success()) return response.header("etag");
  if (response.attempts > 1) {
    auto look = bucket.request("GET", key);
    look.headers.emplace_back("Range: bytes=0-0");
    look.most_bytes = 1;
    if (const auto found = http::perform(std::move(look));
        found.header(std::string(mark_header)) == mark)
      return found.header("etag");
  }
  if (tag && (response.status == 412 || bucket.is_absent(response)))
    fail<Conflict>("{} was written by another program meanwhile, and is left as that left it",
                   printable(bucket.place_of(key)));
  if (response.attempts > 1 || response.status / 100 != 4)
    throw Unanswered(bucket.complaint(key, response));
  throw ResourceError(bucket.complaint(key, response));
}

std::string put_object(const Service& bucket, const std::string& key,
                       const std::optional<std::string>& tag, std::string body,
                       http::FilePart file) {
  const auto mark = random_word();
  auto request = bucket.request("PUT", key);
  request.headers.push_back(fmt::format("{}: {}", mark_header, mark));
  request.body = std::move(body);
  request.file = std::move(file);
  return commit(bucket, key, std::move(request), tag, mark);
}

bool has_aborted(const Service& bucket, const std::string& key, const std::string& id) noexcept {
  try {
    const Traffic::Scope patient({}, Traffic::patience());
    const auto response = http::perform(bucket.request("DELETE", key, {{"uploadId", id}}));
    return response.is_success() || response.status == 404;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

std::string random_word() {
  std::random_device dice;
  return fmt::format("{:08x}{:08x}{:08x}", dice(), dice(), dice());
}

std::string put_if(const Service& bucket, const std::string& key, const std::string& tag,
                   std::string body) {
  return put_object(bucket, key, tag, std::move(body), {});
}

void remove_object(const Service& bucket, const std::string& key) {
  const auto response = http::perform(bucket.request("DELETE", key));
  if (!bucket.is_absent(response)) required(bucket, key, response);
}

Uploads::~Uploads() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  const Traffic::Scope briefly({}, [&] {
    if (std::chrono::steady_clock::now() > end) throw Cancelled();
  });
  for (const auto& each : flying_) each->transfer.try_no_more();
  try {
    for (const auto& each : flying_) each->transfer.wait();
  } catch (const Cancelled&) {
    return;
  }
}

std::unique_lock<std::mutex> Uploads::make_room(std::size_t most, std::int64_t most_bytes) {
  permit_.require();
  std::unique_lock lock(mutex_);
  while (true) {
    for (auto each = flying_.begin(); each != flying_.end();) {
      const auto& [key, bytes, transfer] = **each;
      if (!transfer.is_done()) {
        ++each;
        continue;
      }
      if (!transfer.wait().is_success()) permit_.require();  // That would be the cause.
      if (bytes < 0 && transfer.wait().status == 403)
        fail<ResourceError>("{}, when it was to be removed",
                            bucket_->complaint(key, transfer.wait()));
      if (!bucket_->is_absent(transfer.wait()) || bytes >= 0)
        required(*bucket_, key, transfer.wait());
      held_bytes_ -= std::max<std::int64_t>(bytes, 0);
      each = flying_.erase(each);
    }
    if (flying_.empty() || (flying_.size() < most && held_bytes_ <= most_bytes)) return lock;
    const auto oldest = flying_.front();
    lock.unlock();
    permit_.require();
    oldest->transfer.wait();
    lock.lock();
  }
}

http::Request Uploads::request_for(const char* method, const std::string& key) const {
  auto request = bucket_->request(method, key);
  request.is_allowed = permit_.is_valid();
  return request;
}

void Uploads::put(const std::string& key, std::span<const std::byte> bytes) {
  auto request = request_for("PUT", key);
  const auto lock = make_room(most_flying, Traffic::current()->for_uploads() - std::ssize(bytes));
  request.body.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  flying_.push_back(std::make_shared<const Flying>(key, std::ssize(bytes), std::move(request)));
  held_bytes_ += std::ssize(bytes);
}

void Uploads::put(const std::string& key, const std::shared_ptr<const File>& file) {
  if (file->status().st_size > most_part_bytes) {
    FileUpload upload(bucket_, key, file);
    permit_.require();
    return upload.complete({});
  }
  auto request = request_for("PUT", key);
  request.file = {file, 0, file->status().st_size};
  const auto lock = make_room(most_flying_files, INT64_MAX);
  flying_.push_back(std::make_shared<const Flying>(key, 0, std::move(request)));
}

void Uploads::remove(const std::string& key) {
  auto request = request_for("DELETE", key);
  const auto lock = make_room(most_flying, INT64_MAX);
  flying_.push_back(std::make_shared<const Flying>(key, -1, std::move(request)));
}

FileUpload::FileUpload(ServicePtr bucket, std::string key, std::shared_ptr<const File> file,
                       std::filesystem::path note)
    : bucket_(std::move(bucket)),
      key_(std::move(key)),
      whole_{std::move(file)},
      note_(std::move(note)),
      mark_(random_word()) {
  whole_.bytes = whole_.file->status().st_size;
  if (whole_.bytes <= least_part_bytes) return;
  auto request = bucket_->request("POST", key_, {{"uploads", ""}});
  request.headers.push_back(fmt::format("{}: {}", mark_header, mark_));
  id_ = text_in_xml(required(*bucket_, key_, http::perform(std::move(request))).body, "UploadId");
  if (id_.empty())
    fail<ResourceError>("{}: the server has begun no upload", printable(bucket_->place_of(key_)));
  try {
    if (!note_.empty()) std::ofstream(note_) << id_;
    send_parts();
  } catch (...) {
    abort();
    throw;
  }
}

void FileUpload::send_parts() {
  const auto each = part_bytes_for(whole_.bytes);
  std::deque<http::Transfer> flying;
  for (std::int64_t at = 0; at < whole_.bytes || !flying.empty(); flying.pop_front()) {
    for (; at < whole_.bytes && flying.size() < 2 * most_flying_files; at += each) {
      auto request = bucket_->request(
          "PUT", key_, {{"partNumber", std::to_string(at / each + 1)}, {"uploadId", id_}});
      request.file = {whole_.file, at, std::min(each, whole_.bytes - at)};
      flying.emplace_back(std::move(request));
    }
    tags_.push_back(required(*bucket_, key_, flying.front().wait()).header("etag"));
  }
}

void FileUpload::complete(const std::optional<std::string>& tag) {
  if (id_.empty()) {
    put_object(*bucket_, key_, tag, {}, whole_);
    return;
  }
  pugi::xml_document document;
  auto list = document.append_child("CompleteMultipartUpload");
  for (std::size_t i = 0; i < tags_.size(); ++i) {
    auto part = list.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = tags_[i].c_str();
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  auto request = bucket_->request("POST", key_, {{"uploadId", id_}});
  request.body = text.str();
  commit(*bucket_, key_, std::move(request), tag, mark_);
  id_.clear();
  std::error_code absent;
  std::filesystem::remove(note_, absent);
}

void FileUpload::abort() noexcept {
  if (std::error_code absent; !id_.empty() && has_aborted(*bucket_, key_, id_))
    std::filesystem::remove(note_, absent);
}

void FileUpload::abort_noted(const Service& bucket, const std::string& key,
                             const std::filesystem::path& note) noexcept {
  std::string id;
  if (std::error_code absent; std::ifstream(note) >> id && has_aborted(bucket, key, id))
    std::filesystem::remove(note, absent);
}

std::int64_t FileUpload::requests_for(std::int64_t bytes) {
  return bytes <= least_part_bytes ? 1 : 2 + ceil_div(bytes, part_bytes_for(bytes));
}

}  // namespace headrace::io
