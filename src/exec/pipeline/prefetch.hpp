// What the workers read while a device is still starting: the first pieces that would otherwise
// hold them up, because they come from a disk or must be decoded. A plain copy from the file cache
// is no slower than one from here, so those are left.
#pragma once

#include <map>

#include "exec/monitor.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

class Prefetch {
 public:
  /// Reads pieces of `sketch` until they take `room` bytes, or `is_over` says so. The plan that
  /// runs may differ, and then finds fewer of its pieces here.
  Prefetch(const plan::Plan& sketch, std::int64_t room, Pools& threads, Trace* trace,
           const std::function<bool()>& is_over);

  std::int64_t bytes() const { return bytes_; }
  /// As `Source::read`, or nothing if that region was not read.
  std::optional<std::int64_t> copy(const Source& source, const Region& region, std::byte* to) const;

 private:
  struct Piece {
    Route route = Route::cached;
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    std::optional<std::int64_t> stored_bytes{};  ///< Once it is read.
  };
  using Pieces = std::map<const Source*, std::map<Region, Piece>>;

  struct Wanted {
    const Source* source;
    const Region* region;
    Piece* piece;
  };

  /// Adds the pass's pieces in the order in which it takes them. False once the room is full.
  bool choose(const plan::Plan& plan, const plan::Pass& pass, std::int64_t room,
              std::vector<Wanted>& wanted);

  Pieces pieces_;
  std::int64_t bytes_ = 0;
  Buffer memory_;
};

}  // namespace headrace::exec
