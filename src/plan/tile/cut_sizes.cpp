#include "plan/tile/cut_sizes.hpp"

#include <algorithm>
#include <numeric>

namespace headrace::plan {
namespace {

/// The least common multiple, or `limit` if that is less.
std::int64_t common_period(std::int64_t a, std::int64_t b, std::int64_t limit) {
  const auto factor = b / std::gcd(a, b);
  return factor > limit / a ? limit : a * factor;
}

void add_multiples(CutSizes& sizes, Cuts cuts, std::int64_t extent) {
  for (; cuts.cells(extent) > 1; cuts.period *= 2) sizes.push_back(cuts);
}

void add_fractions(CutSizes& sizes, const Cuts& chunks) {
  for (auto period = chunks.period; period > 2 * chunks.step;) {
    period = ceil_div(period, 2);
    sizes.push_back({period, chunks.phase % period, chunks.step});
  }
}

CutSizes cut_sizes_for(std::size_t axis, std::int64_t extent, const std::vector<Flow>& flows) {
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
  CutSizes sizes;
  add_multiples(sizes, {.period = written}, extent);
  for (const auto& cuts : read) {
    if (written > 1) {
      add_multiples(sizes, {.period = common_period(written, cuts.longest(extent), extent)},
                    extent);
      continue;
    }
    add_fractions(sizes, cuts);
    add_multiples(sizes, cuts, extent);
    for (const auto& other : read) {
      if (other.step != cuts.step) continue;
      const auto period = common_period(cuts.period, other.period, cuts.phase + extent * cuts.step);
      add_multiples(sizes, {period, cuts.phase, cuts.step}, extent);
    }
  }
  sizes.push_back({.period = extent});
  std::ranges::sort(sizes, {}, [&](const Cuts& cuts) {
    return std::tuple(cuts.longest(extent), -cuts.cells(extent), cuts.step, cuts.period,
                      cuts.phase);
  });
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

}  // namespace

std::vector<CutSizes> cut_sizes(const Shape& domain, const std::vector<Flow>& flows) {
  std::vector<CutSizes> result;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    result.push_back(cut_sizes_for(axis, domain[axis], flows));
  }
  return result;
}

}  // namespace headrace::plan
