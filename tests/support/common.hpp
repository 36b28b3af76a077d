// Small things that many tests use.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <random>

#include "core/geometry/shape.hpp"
#include "platform/work_folder.hpp"

namespace headrace::test {

struct TemporaryFolder : platform::WorkFolder {
  TemporaryFolder() : WorkFolder(std::filesystem::temp_directory_path(), "set TMPDIR") {}
  bool empty() const { return std::filesystem::is_empty(path()); }
};

/// How many trials of a long property test to make. Sanitizers slow each of them many times.
constexpr int sampled(int trials) { return HEADRACE_SANITIZED ? trials / 10 : trials; }

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t n) { return between(1, n) == 1; }
  /// From 1 to the extent on each axis.
  Shape within(Shape shape) {
    for (auto& extent : shape) extent = between(1, extent);
    return shape;
  }

 private:
  std::mt19937_64 engine_;
};

/// The message of the E that `action` throws.
template <class E, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace headrace::test
