#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "io/store/file.hpp"

namespace headrace::io {

class Record;

/// Of what has been written to a file, in any order, and no byte twice.
class Checksums {
 public:
  /// Any number of threads may add at once.
  void add(std::int64_t offset, std::span<const std::byte> bytes);

  void transfer(Record& record);
  /// Reads it all again. Throws Cancelled.
  bool hold_for(const File& file, const std::stop_token& stop) const;

 private:
  /// Writes of one size, evenly spaced, as the rows of a tile are.
  struct Run {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    std::int64_t count = 0;
    std::int64_t stride = 0;
    std::uint64_t sum = 0;  ///< Of their hashes, each seeded with its offset.
  };

  std::mutex mutex_;
  std::vector<Run> runs_;
  std::map<std::thread::id, std::size_t> latest_;
};

}  // namespace headrace::io
