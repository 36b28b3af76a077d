// CF's auxiliary coordinates are variables beside a result, which names them in an attribute.
#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "io/formats/hdf5/labels/planned_dataset.hpp"
#include "io/formats/hdf5/read/input.hpp"
#include "io/formats/open.hpp"

namespace headrace::io::hdf5 {
namespace {

PlannedDataset plan_auxiliary(const OutputCoordinate& coordinate, const PlannedDataset& result) {
  StorageOptions options{.dims = coordinate.dims};
  std::ranges::copy_if(result.options.coords, std::back_inserter(options.coords), labels_an_axis);
  const auto path = group_of(result.dataset.path) + coordinate.name;
  if (coordinate.numbers) {
    const auto stored = graph::as_stored(coordinate.numbers);
    return {plan_result(stored, path, {.dims = options.dims}).dataset, stored, options};
  }
  return plan_texts({coordinate.shape, coordinate.texts}, path, options);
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

void add_auxiliaries(std::vector<PlannedDataset>& datasets, const std::filesystem::path& file,
                     const ExistingFile* old, graph::Compute compute) {
  for (std::size_t i = 0, results = datasets.size(); i < results; ++i) {
    std::vector<std::string> names;
    for (const auto& coordinate : std::vector(datasets[i].options.coords)) {
      if (labels_an_axis(coordinate)) continue;
      auto auxiliary = plan_auxiliary(coordinate, datasets[i]);
      auto& path = auxiliary.dataset.path;
      for (int number = 1;;
           path = fmt::format("{}{}_{}", group_of(path), coordinate.name, number++)) {
        const auto planned =
            std::ranges::find(datasets, path, [](auto& each) { return each.dataset.path; });
        const bool is_free = planned == datasets.end() && (old == nullptr || !old->occupant(path));
        if (is_free) datasets.push_back(auxiliary);
        if (is_free || (planned != datasets.end() ? holds_the_same(auxiliary, planned->node,
                                                                   planned->dataset.texts, compute)
                                                  : is_in_file(auxiliary, file, compute)))
          break;
      }
      names.push_back(path.substr(group_of(path).size()));
    }
    if (!names.empty())
      datasets[i].dataset.attributes.insert_or_assign("coordinates",
                                                      fmt::format("{}", fmt::join(names, " ")));
  }
}

}  // namespace headrace::io::hdf5
