#include "plan/lower/group.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace headrace::plan {
namespace {

/// Large targets take only every so many levels, and small ones those between. So the small work
/// that one waits for, such as a mask, does not keep it out of the pass of the others.
constexpr std::int64_t levels_per_large = 1 << 20;
constexpr std::int64_t least_times_smaller = 64;

/// One or more targets, and what they read.
struct Cluster {
  Group targets;
  Shape domain;
  std::int64_t level = 0;     ///< Above that of every target that must come first.
  bool needed_later = false;  ///< Whether another target reads its result.
  std::set<std::pair<std::size_t, std::optional<View>>> loads;  ///< Of inputs, and of windows.
  std::set<Shape> chunkings;
  std::set<std::size_t>
      sums;  ///< The windows of kernels that have a depth. A pass can run only one.

  bool shares_a_load(const Cluster& other) const {
    return std::ranges::any_of(loads, [&](const auto& load) { return other.loads.contains(load); });
  }

  /// Fusing saves a read, or at least does not set different chunks against each other.
  bool goes_with(const Cluster& other) const {
    return level == other.level && domain == other.domain && sums == other.sums &&
           (chunkings == other.chunkings || shares_a_load(other));
  }
};

std::vector<Cluster> single_targets(const Lowered& lowered) {
  std::vector<Cluster> clusters;
  std::map<std::size_t, std::size_t> producer;
  std::int64_t largest = 0;
  for (const auto& target : lowered.targets)
    largest = std::max(largest, element_count(target.domain));
  for (std::size_t number = 0; number < lowered.targets.size(); ++number) {
    const auto& target = lowered.targets[number];
    if (lowered.is_stage(target)) continue;
    Cluster cluster;
    cluster.targets = {number};
    cluster.domain = target.domain;
    for (const auto& load : lowered.loads_for(cluster.targets)) {
      const auto& store = lowered.stores[load.store];
      if (store.place == Place::input) {
        cluster.loads.emplace(load.store, load.view);
        if (!store.layout.chunks.empty()) cluster.chunkings.insert(store.layout.chunks);
      } else if (store.place == Place::window && store.origin && store.origin->is_windowed()) {
        cluster.loads.emplace(load.store, std::nullopt);
        const auto* kernel = kernel_of(*store.origin);
        if (kernel != nullptr && kernel->depth > 0) cluster.sums.insert(load.store);
      } else if (store.is_intermediate()) {
        auto& earlier = clusters[producer.at(load.store)];
        earlier.needed_later = true;
        cluster.level = std::max(cluster.level, earlier.level + 1);
      }
    }
    if (element_count(target.domain) > largest / least_times_smaller)
      cluster.level = round_up(cluster.level + 1, levels_per_large) - 1;
    for (const auto store : target.stores) producer[store] = clusters.size();
    clusters.push_back(std::move(cluster));
  }
  return clusters;
}

/// A result that nothing waits for joins the last pass that reads its inputs anyway.
void postpone(std::vector<Cluster>& clusters) {
  for (auto& cluster : clusters) {
    if (cluster.needed_later) continue;
    const auto at_its_level = [&](const Cluster& other) {
      return other.needed_later && other.level == cluster.level && other.shares_a_load(cluster);
    };
    if (std::ranges::any_of(clusters, at_its_level)) continue;
    for (const auto& other : clusters) {
      if (other.level > cluster.level && other.shares_a_load(cluster)) cluster.level = other.level;
    }
  }
}

}  // namespace

std::vector<Group> group_targets(const Lowered& lowered) {
  auto singles = single_targets(lowered);
  postpone(singles);
  std::vector<Cluster> clusters;
  for (auto& cluster : singles) {
    const auto joins = [&](const Cluster& other) { return cluster.goes_with(other); };
    for (auto other = std::ranges::find_if(clusters, joins); other != clusters.end();
         other = std::ranges::find_if(clusters, joins)) {
      cluster.targets.insert(cluster.targets.end(), other->targets.begin(), other->targets.end());
      cluster.loads.merge(other->loads);
      cluster.chunkings.merge(other->chunkings);
      clusters.erase(other);
    }
    clusters.push_back(std::move(cluster));
  }
  std::ranges::stable_sort(clusters, {}, &Cluster::level);

  std::vector<Group> groups;
  for (auto& cluster : clusters) {
    std::ranges::stable_sort(cluster.targets, {}, [&](std::size_t number) {
      const auto& reduce = lowered.targets[number].reduce;
      return reduce ? reduce->axes.to_ullong() : 0;
    });
    groups.push_back(std::move(cluster.targets));
  }
  return groups;
}

}  // namespace headrace::plan
