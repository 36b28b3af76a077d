// All that the search decides, as a plain record. A plan is a pure function of the graph and this
// record, so a checkpoint that stores it resumes under a planner that would now choose otherwise.
//
// That holds only while the meaning of each field stays as it is. So a rewrite that changes gets a
// new name, and a new kind of choice gets a default that stands for how plans were built without
// it.
#pragma once

#include <map>
#include <set>

#include "core/geometry/grid.hpp"
#include "graph/kernel.hpp"

namespace headrace::plan {

enum class Place : std::uint8_t {
  input,
  output,
  host,
  device,
  scratch,
  window,   ///< Only a part exists at a time: see sweep/window.hpp.
  derived,  ///< Nowhere: reading it reads its bases.
  alarm,    ///< Writing true to it fails the run.
};

/// How a pass, or one of its stages, is cut up. `Pass` has the fields of these names.
struct TileChoices {
  std::vector<Cuts> pieces{};
  std::vector<Cuts> tiles{};
  std::vector<Cuts> tasks{};
  std::vector<std::size_t> order{};
  std::int64_t fronts = 1;
  std::int64_t front_tasks = 1;
  int workers = 1;
  int slots = 1;
  int partials = 1;
  // These go by the numbers of operands.
  std::map<std::size_t, std::vector<std::size_t>> inside_out{};
  /// The chunks in a packet and the packets in a tile, where the device decodes.
  std::map<std::size_t, std::pair<std::int64_t, std::int64_t>> decoded{};
  std::set<std::size_t> encoded{};  ///< By the device.
};

/// `Sweep` has the fields of these names.
struct SweepChoices {
  std::vector<Cuts> blocks{};
  std::vector<std::size_t> order{};
  bool backwards = false;
  bool whole_chunks = true;
  bool overlaps = false;
  bool folds = false;
};

struct PassChoices {
  std::vector<std::size_t> targets{};  ///< Those of the lowered graph that it computes.
  std::size_t device = 0;
  SweepChoices sweep{};              ///< If it has stages.
  std::vector<TileChoices> parts{};  ///< For each stage, and then for the pass.
};

struct Choices {
  std::vector<std::string> rewrites{};  ///< The names of those that are applied, in order.
  std::vector<graph::Limits> limits{};  ///< What they keep within, on each device.
  std::int64_t resident_bytes = 0;      ///< For broadcast operands that are loaded once.
  // Nodes go by their numbers in the dependency order of the rewritten graph.
  std::map<std::size_t, Shape> stored{};  ///< With the chunks that each has in scratch.
  std::set<std::size_t> shared{};         ///< Inputs that all their readers take from one window.
  std::vector<Place> places{};            ///< Of each store.
  std::vector<PassChoices> passes{};
};

std::string to_json(const Choices& choices);
/// Throws Error if the text is no such record.
Choices choices_from_json(std::string_view text);

}  // namespace headrace::plan
