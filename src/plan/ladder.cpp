#include "plan/ladder.hpp"

#include <algorithm>
#include <numeric>

namespace headrace::plan {
namespace {

/// The least common multiple, or `limit` if that is less.
std::int64_t common_period(std::int64_t a, std::int64_t b, std::int64_t limit) {
  const auto factor = b / std::gcd(a, b);
  return factor > limit / a ? limit : a * factor;
}

void add_multiples(Ladder& ladder, Cuts cuts, std::int64_t extent) {
  for (; cuts.cells(extent) > 1; cuts.period *= 2) ladder.push_back(cuts);
}

void add_fractions(Ladder& ladder, const Cuts& chunks) {
  for (auto period = chunks.period; period > 2 * chunks.step;) {
    period = ceil_div(period, 2);
    ladder.push_back({period, chunks.phase % period, chunks.step});
  }
}

Ladder ladder_for(std::size_t axis, std::int64_t extent, const std::vector<Flow>& flows) {
  std::int64_t written = 1;
  std::vector<Cuts> read;
  for (const auto& flow : flows) {
    if (flow.layout->chunks.empty() || !flow.operand->varying[axis]) continue;
    const auto& cuts = flow.chunks[axis];
    if (flow.operand->role == Role::write) {
      written = common_period(written, cuts.period, extent);
    } else if (std::ranges::find(read, cuts) == read.end()) {
      read.push_back(cuts);
    }
  }
  Ladder ladder;
  add_multiples(ladder, {.period = written}, extent);
  for (const auto& cuts : read) {
    if (written > 1) {
      add_multiples(ladder, {.period = common_period(written, cuts.longest(extent), extent)},
                    extent);
      continue;
    }
    add_fractions(ladder, cuts);
    add_multiples(ladder, cuts, extent);
    for (const auto& other : read) {
      if (other.step != cuts.step) continue;
      const auto period = common_period(cuts.period, other.period, cuts.phase + extent * cuts.step);
      add_multiples(ladder, {period, cuts.phase, cuts.step}, extent);
    }
  }
  ladder.push_back({.period = extent});
  std::ranges::sort(ladder, {}, [&](const Cuts& cuts) {
    return std::tuple(cuts.longest(extent), -cuts.cells(extent), cuts.step, cuts.period,
                      cuts.phase);
  });
  ladder.erase(std::unique(ladder.begin(), ladder.end()), ladder.end());
  return ladder;
}

}  // namespace

std::vector<Ladder> ladders(const Shape& domain, const std::vector<Flow>& flows) {
  std::vector<Ladder> result;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    result.push_back(ladder_for(axis, domain[axis], flows));
  }
  return result;
}

}  // namespace headrace::plan
