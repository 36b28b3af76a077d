// CF's auxiliary coordinates are variables beside a result, which names them in an attribute.
#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/outputs/output_plan.hpp"
#include "graph/inputs.hpp"
#include "io/formats/hdf5/read/input.hpp"

namespace headrace {
namespace {

PlannedDataset plan_auxiliary(const Coordinate& coordinate, const PlannedDataset& result) {
  SaveOptions options{.dims = coordinate.dims};
  std::ranges::copy_if(result.options.coords, std::back_inserter(options.coords), labels_an_axis);
  const auto path = group_of(result.dataset.path) + coordinate.name;
  if (const auto* values = std::get_if<Array>(&coordinate.values))
    return {plan_result(graph::as_stored(node_of(*values)), path, {.dims = options.dims}).dataset,
            graph::as_stored(node_of(*values)), options};
  const auto& texts = std::get<Attribute>(coordinate.values);
  return {{.path = path, .shape = texts.shape, .texts = texts_of(coordinate)}, nullptr, options};
}

bool holds_the_same(const PlannedDataset& a, const graph::NodePtr& node, const Texts& texts) {
  if (a.dataset.texts) return texts && *texts == *a.dataset.texts;
  return node && node->shape == a.node->shape && same_values(node, a.node);
}

bool is_in_file(const PlannedDataset& auxiliary, const std::filesystem::path& file) {
  const auto& path = auxiliary.dataset.path;
  try {
    if (auxiliary.dataset.texts)
      return holds_the_same(auxiliary, nullptr, io::hdf5::open_texts(file, path));
    return holds_the_same(auxiliary, graph::raw_input(io::hdf5::open_datasets({file}, path, {})),
                          nullptr);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

bool labels_an_axis(const Coordinate& coordinate) {
  return coordinate.dims == std::vector{coordinate.name};
}

Texts texts_of(const Coordinate& coordinate) {
  const auto* attribute = std::get_if<Attribute>(&coordinate.values);
  const auto* texts =
      attribute != nullptr ? std::get_if<std::vector<std::string>>(&attribute->values) : nullptr;
  return texts != nullptr ? std::make_shared<const std::vector<std::string>>(*texts) : nullptr;
}

void check_coordinate(const Coordinate& coordinate, const std::vector<std::string>& dims,
                      const Shape& shape) {
  Shape wanted;
  for (const auto& name : coordinate.dims) {
    const auto axis = std::ranges::find(dims, name);
    wanted.push_back(axis == dims.end() ? -1 : shape[axis - dims.begin()]);
  }
  const auto* values = std::get_if<Array>(&coordinate.values);
  const auto texts = texts_of(coordinate);
  if (!is_dimension_name(coordinate.name) ||
      (values != nullptr ? values->shape() : std::get<Attribute>(coordinate.values).shape) !=
          wanted ||
      (values == nullptr && (!texts || std::ssize(*texts) != element_count(wanted)))) {
    fail<ProgramError>(
        "'{}', along ({}), cannot be a coordinate of an output of shape {} along ({})",
        printable(coordinate.name), listed(coordinate.dims), to_string(shape), listed(dims));
  }
}

void add_auxiliaries(std::vector<PlannedDataset>& datasets, const std::filesystem::path& file,
                     const io::hdf5::ExistingFile* old) {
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
        if (is_free || (planned != datasets.end()
                            ? holds_the_same(auxiliary, planned->node, planned->dataset.texts)
                            : is_in_file(auxiliary, file)))
          break;
      }
      names.push_back(path.substr(group_of(path).size()));
    }
    if (!names.empty())
      datasets[i].dataset.attributes.insert_or_assign("coordinates",
                                                      fmt::format("{}", fmt::join(names, " ")));
  }
}

}  // namespace headrace
