// Strided copies between host buffers. Strides count elements and may be zero or negative.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace headrace {

/// One loop of a copy: `count` steps of `from` in the source and `to` in the destination.
struct Stride {
  std::int64_t count = 1;
  std::int64_t from = 0;
  std::int64_t to = 0;
};

/// The same copy in as few loops as possible, outermost first by their stride in the source. At
/// least one loop remains.
std::vector<Stride> simplify(std::vector<Stride> loops);

/// Runs the loops, outermost first. There must be at least one.
void copy_strided(const std::byte* from, std::byte* to, std::span<const Stride> loops,
                  std::int64_t item_bytes);

/// The same, with the source's strides in bytes.
void copy_from_bytes(const std::byte* from, std::byte* to, std::span<const Stride> loops,
                     std::int64_t item_bytes);

/// What a GPU's driver copies in one call: rows of adjacent bytes. All of it counts bytes.
struct Sheet {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t row_bytes = 0;
  Stride rows{};
};

/// Cuts a copy into sheets. There must be at least one loop.
void for_each_sheet(std::span<const Stride> loops, std::int64_t item_bytes,
                    const std::function<void(const Sheet&)>& visit);

}  // namespace headrace
