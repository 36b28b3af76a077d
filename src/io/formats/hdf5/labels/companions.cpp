// A result's companions are variables beside it, which it names in attributes.
#include <algorithm>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "io/formats/hdf5/labels/planned_dataset.hpp"
#include "io/formats/hdf5/read/input.hpp"
#include "io/formats/open.hpp"
#include "io/formats/results/surroundings.hpp"

namespace headrace::io::hdf5 {
namespace {

PlannedDataset plan_companion(const graph::Companion& companion, const OutputDataset& result) {
  PlannedDataset planned{{{.path = group_of(result.path) + companion.name, .shape = {}}}};
  auto& dataset = planned.dataset;
  dataset.role = Role::companion;
  dataset.texts = companion.texts;
  for (const auto axis : companion.axes) {
    dataset.shape.push_back(result.shape[axis]);
    if (!result.scales.empty()) dataset.scales.push_back(result.scales[axis]);
  }
  if (!companion.values) return planned;
  planned.node = graph::as_stored(companion.values);
  dataset.dtype = planned.node->dtype;
  dataset.shape = planned.node->shape;
  dataset.attributes = inherited_attributes(*planned.node);
  dataset.has_netcdf_fill = has_netcdf_fill(*planned.node);
  return planned;
}

bool holds_the_same(const PlannedDataset& a, const graph::NodePtr& node, const Texts& texts,
                    graph::Compute compute) {
  if (a.dataset.texts) return texts && *texts == *a.dataset.texts;
  return node && node->shape == a.node->shape && same_values(node, a.node, compute);
}

bool is_in_file(const PlannedDataset& auxiliary, const std::filesystem::path& file,
                graph::Compute compute) {
  const auto& path = auxiliary.dataset.path;
  try {
    if (auxiliary.dataset.texts)
      return holds_the_same(auxiliary, nullptr, open_texts(file, path), compute);
    return holds_the_same(auxiliary, graph::raw_input(open_arrays({file}, path, {})), nullptr,
                          compute);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void add_companions(std::vector<PlannedDataset>& datasets, std::size_t result,
                    const std::filesystem::path& file, const ExistingFile* old, Model model,
                    graph::Compute compute, const DimensionFor& dimension_for) {
  const auto planned_at = [&](const std::string& path) {
    return std::ranges::find(datasets, path, [](auto& each) { return each.dataset.path; });
  };
  const auto group = group_of(datasets[result].dataset.path);
  CompanionLinks links(datasets[result].dataset.shape.size());
  std::map<std::string, std::string> paths;
  for (const auto& companion : std::vector(datasets[result].options.companions)) {
    if (companion.texts && model == Model::classic) continue;
    auto wanted = plan_companion(companion, datasets[result].dataset);
    auto& path = wanted.dataset.path;
    // Bounds go only with a coordinate that this run adds for the sake of a result.
    std::string bounded;
    if (companion.kind == graph::Companion::Kind::bounds) {
      if (wanted.dataset.scales.size() != companion.axes.size()) continue;
      bounded = companion.of.empty() ? wanted.dataset.scales[0] : paths[companion.of];
      const auto owner = planned_at(bounded);
      if (owner == datasets.end() || owner->dataset.is_result() ||
          owner->dataset.attributes.contains("bounds"))
        continue;
      wanted.dataset.scales.push_back(dimension_for(companion.sides, wanted.dataset.shape.back()));
    }
    for (int number = 1;; path = fmt::format("{}{}_{}", group, companion.name, number++)) {
      const auto planned = planned_at(path);
      const bool is_free = planned == datasets.end() && (old == nullptr || !old->occupant(path));
      if (is_free) datasets.push_back(wanted);
      if (is_free || (planned != datasets.end()
                          ? holds_the_same(wanted, planned->node, planned->dataset.texts, compute)
                          : is_in_file(wanted, file, compute)))
        break;
    }
    paths[companion.name] = path;
    if (bounded.empty()) {
      links.add(companion, path.substr(group.size()), datasets[result].dataset.attributes);
    } else {
      planned_at(bounded)->dataset.attributes.emplace("bounds", path.substr(group.size()));
    }
  }
  datasets[result].dataset.nexus_axes = links.nexus_axes();
}

}  // namespace headrace::io::hdf5
