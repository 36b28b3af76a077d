// Bytes on their way from the network. They are asked for in batches, before they are read, and a
// read takes them from there for as long as whoever asked holds them.
#pragma once

#include <headrace/error.hpp>
#include <mutex>

#include "io/remote/service.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::io {

/// Some bytes of an object. With an offset below 0, they are its last.
struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// One state of an object.
struct Version {
  Version() = default;
  /// Of a sound answer to a request for a range.
  explicit Version(const http::Response& response);
  bool operator==(const Version&) const = default;

  std::int64_t bytes = 0;
  std::string tag;       ///< Its ETag.
  std::string modified;  ///< Without one, its date.
};

struct Object {
  ServicePtr service;
  std::string key;
  Version version;
  std::string identity = service->identity_of(key) + ' ' + version.tag + version.modified + ' ' +
                         std::to_string(version.bytes);
};
using ObjectPtr = std::shared_ptr<const Object>;

class Download {
 public:
  /// The first, of an object that may not exist. It may give fewer bytes than were asked for, or
  /// with the status 200 all.
  Download(ServicePtr service, std::string key, ByteRange range, bool is_ahead);
  /// Exactly those bytes, which go `into` that memory if there is some.
  Download(const Object& object, ByteRange range, bool is_ahead, std::span<std::byte> into = {});
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  const ByteRange& range() const { return range_; }
  bool is_done() const { return transfer_.is_done(); }
  void wait() const { transfer_.wait(); }
  /// It waits. Null if a first one finds no object. Throws InputError, which names the object.
  const http::Response* answer() const;

 private:
  ServicePtr service_;
  std::string key_;
  ByteRange range_;
  std::optional<Version> expected_;
  std::shared_ptr<Traffic> payer_;  ///< Null unless it is ahead.
  http::Transfer transfer_;
};
using DownloadPtr = std::shared_ptr<const Download>;

/// The first downloads of objects that are about to be opened.
class Openings {
 public:
  explicit Openings(ServicePtr of) : service(std::move(of)) {}

  /// Null unless one has been begun, and is still held.
  DownloadPtr find(const std::string& key) const;
  /// It is found for as long as the result is held.
  std::shared_ptr<const void> begin(const std::string& key, ByteRange range);

  const ServicePtr service;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const DownloadPtr>> begun_;
  std::size_t tidy_at_ = 0;
};

/// What one read will take from the network.
struct Needs {
  struct Range {
    ObjectPtr object;
    ByteRange range;
  };
  struct Opening {
    std::shared_ptr<Openings> among;
    std::string key;
    ByteRange range;
    bool is_index = false;  ///< Whether more needs follow from it.
  };

  std::int64_t bytes() const;
  bool is_complete() const;
  /// Until the indexes that were ordered are there.
  void await_indexes() const;

  std::vector<Range> ranges{};
  std::vector<Opening> openings{};
  std::vector<std::shared_ptr<const void>> held{};  ///< What that read is to find.
};

/// Begins the downloads that are not under way, with neighbours merged, as far as the current
/// traffic's room allows. Each of the needs then holds its own.
void order(std::span<Needs* const> batch);

struct Prediction {
  double requests = 0;
  double bytes = 0;
};
/// What `order` would ask for.
Prediction predict(std::span<Needs* const> batch);

/// One that was ordered, and has this byte. Null if none is held.
DownloadPtr ordered(const Object& object, std::int64_t offset);

}  // namespace headrace::io
