// Changes to a bucket. These throw ResourceError, which names the object.
#pragma once

#include <deque>
#include <headrace/error.hpp>
#include <mutex>

#include <chrono>
#include "io/remote/service.hpp"

namespace headrace::io {

/// Someone else has made or changed the object.
class Conflict : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

/// The write may or may not have happened, or may yet.
class Unanswered : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

/// A right to write that lapses unless it is renewed, as it does while its process is suspended.
class Permit {
 public:
  virtual ~Permit() = default;

  /// Renews it if it is getting old, and throws if it has been lost. Any thread may call it.
  void require() {
    if (!is_valid()()) renew();
  }
  /// It outlasts this.
  std::function<bool()> is_valid() const {
    return [renewed = renewed_] { return Clock::now() - renewed->load() < trusted; };
  }

 protected:
  using Clock = std::chrono::system_clock;  ///< Which goes on while a machine sleeps.
  static constexpr std::chrono::seconds trusted{45};

  virtual void renew() = 0;

  std::shared_ptr<std::atomic<Clock::time_point>> renewed_ =
      std::make_shared<std::atomic<Clock::time_point>>();
};

/// Writes an object if it has this ETag, or with an empty one if there is none. Returns its new
/// one.
std::string put_if(const Service& bucket, const std::string& key, const std::string& tag,
                   std::string body);
void remove_object(const Service& bucket, const std::string& key);

/// Many requests at once, as far as the current traffic's room allows. Any number of threads may
/// add some, and a failure is thrown by a later call.
class Uploads {
 public:
  Uploads(ServicePtr bucket, Permit& permit) : bucket_(std::move(bucket)), permit_(permit) {}
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  /// Lets those that are under way end, so that none arrives after a clearing up.
  ~Uploads();

  void put(const std::string& key, std::span<const std::byte> bytes);
  void put(const std::string& key, const std::shared_ptr<const File>& file);
  void remove(const std::string& key);
  /// Until all have succeeded.
  void drain() { make_room(0, 0); }

 private:
  struct Flying {
    Flying(std::string of, std::int64_t size, http::Request request)
        : key(std::move(of)), bytes(size), transfer(std::move(request)) {}

    std::string key;
    std::int64_t bytes;  ///< That it holds in memory, or -1 for a removal.
    http::Transfer transfer;
  };

  std::unique_lock<std::mutex> make_room(std::size_t most, std::int64_t most_bytes);

  http::Request request_for(const char* method, const std::string& key) const;

  ServicePtr bucket_;
  Permit& permit_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const Flying>> flying_;
  std::int64_t held_bytes_ = 0;
};

/// One file, in parts if it is large. No reader sees any of it before `complete`.
class FileUpload {
 public:
  /// Sends the parts. Until it ends, a `note` names the upload, for `abort_noted` after a kill.
  FileUpload(ServicePtr bucket, std::string key, std::shared_ptr<const File> file,
             std::filesystem::path note = {});
  FileUpload(const FileUpload&) = delete;
  FileUpload& operator=(const FileUpload&) = delete;
  ~FileUpload() { abort(); }

  /// With a tag, as `put_if`.
  void complete(const std::optional<std::string>& tag);
  static void abort_noted(const Service& bucket, const std::string& key,
                          const std::filesystem::path& note) noexcept;
  static std::int64_t requests_for(std::int64_t bytes);

 private:
  void send_parts();
  void abort() noexcept;

  ServicePtr bucket_;
  std::string key_;
  http::FilePart whole_;
  std::filesystem::path note_;
  std::string mark_;
  std::string id_;  ///< Empty if it is in one piece, or has ended.
  std::vector<std::string> tags_;
};

/// For names that no other run has.
std::string random_word();

}  // namespace headrace::io
