#include "plan/choices.hpp"

#include <nlohmann/json.hpp>

#include "core/errors.hpp"

// The names of these fields are part of the format of checkpoints.
namespace headrace {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Cuts, period, phase, step)
namespace graph {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Limits, has_own_memory, threads, tile_bytes,
                                                window_bytes, table_bytes, workspace_bytes)
}  // namespace graph
}  // namespace headrace

namespace headrace::plan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TileChoices, pieces, tiles, tasks, order, fronts,
                                                front_tasks, workers, slots, partials, inside_out,
                                                decoded, encoded)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SweepChoices, blocks, order, backwards,
                                                whole_chunks, overlaps, folds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PassChoices, targets, device, sweep, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Choices, rewrites, limits, resident_bytes, stored,
                                                shared, places, passes)

std::string to_json(const Choices& choices) { return nlohmann::json(choices).dump(); }

Choices choices_from_json(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<Choices>();
  } catch (const nlohmann::json::exception& error) {
    fail<Error>("a record of the planner's choices cannot be read: {}", printable(error.what()));
  }
}

}  // namespace headrace::plan
