#include "functions/climate/weights_file.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_weights = 1 << 26;

class WeightsReader {
 public:
  WeightsReader(StoredPtr file, Evaluator& evaluator)
      : file_(std::move(file)), evaluator_(evaluator) {}

  /// By ESMF's name or by SCRIP's. Null if there is neither.
  NodePtr variable(const char* esmf, const char* scrip) const {
    auto found = file_->open_beside(esmf);
    if (!found) found = file_->open_beside(scrip);
    if (found && element_count(found->shape) > most_weights)
      fail<ProgramError>("{} has more than {} entries", found->label, most_weights);
    return found && found->source ? stored_input(found, nullptr) : nullptr;
  }

  StoredGrid grid(const char* dims, const NodePtr& lat, const NodePtr& lon) const {
    StoredGrid found{{}, degrees(lat), degrees(lon)};
    if (const auto lengths = variable(dims, dims)) found.shape = evaluator_.integers(lengths);
    std::ranges::reverse(found.shape);  // They are in Fortran's order.
    if (!is_addressable(found.shape) || found.shape.size() > 2 ||
        element_count(found.shape) > most_weights)
      fail<InputError>("{}: its {} cannot be those of a grid", file_->label, dims);
    if (std::ssize(found.lat) != element_count(found.shape) || found.lon.size() != found.lat.size())
      found = {found.shape};
    return found;
  }

 private:
  std::vector<double> degrees(const NodePtr& angles) const {
    if (!angles) return {};
    auto values = evaluator_.reals(angles, "a grid", most_weights);
    if (!units_of(*angles).units.starts_with("rad")) return values;
    // What is left of the last digits would keep these from being equal to a user's.
    for (auto& value : values) value = std::round(value * (180 / std::numbers::pi) * 1e10) / 1e10;
    return values;
  }

  StoredPtr file_;
  Evaluator& evaluator_;
};

}  // namespace

std::pair<std::vector<double>, std::vector<double>> StoredGrid::as_axes() const {
  if (shape.size() != 2 || lat.empty()) return {};
  const auto columns = static_cast<std::size_t>(shape[1]);
  std::vector<double> rows;
  for (std::size_t cell = 0; cell < lat.size(); ++cell) {
    if (cell % columns == 0) rows.push_back(lat[cell]);
    if (std::abs(lat[cell] - rows.back()) + std::abs(lon[cell] - lon[cell % columns]) > 1e-8)
      return {};
  }
  return {rows, {lon.begin(), lon.begin() + shape[1]}};
}

WeightLists WeightsFile::lists(std::int64_t source_cells, std::int64_t target_cells) const {
  Shape order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t entry) { return to[entry]; });
  WeightLists all;
  for (const auto entry : order) {
    if (from[entry] < 1 || from[entry] > source_cells || to[entry] < 1 || to[entry] > target_cells)
      fail<ProgramError>(
          "a weight leads from cell {} to cell {}, but the grids have the cells 1 to {} and 1 to "
          "{}",
          from[entry], to[entry], source_cells, target_cells);
    while (all.count() < to[entry] - 1) all.end_list();
    if (weights[entry] != 0) all.add(from[entry] - 1, weights[entry]);
  }
  while (all.count() < target_cells) all.end_list();
  return all;
}

WeightsFile read_weights(const NodePtr& matrix, Evaluator& evaluator) {
  const auto description = description_of(*matrix);
  if (!description || !description->stored || !description->stored->open_beside)
    fail<ProgramError>("weights are an input from a file of ESMF's or CDO's");
  const auto& label = description->stored->label;
  const auto& attributes = description->stored->file_attributes;
  if (attributes && lower_case(text_of(attributes(), "map_method")).starts_with("largest"))
    fail<InputError>(
        "{}: weights for the largest area fraction are no weighted sum, and are not supported",
        label);
  const WeightsReader reader(description->stored, evaluator);
  const auto from = reader.variable("col", "src_address");
  const auto to = reader.variable("row", "dst_address");
  const auto weights = reader.variable("S", "remap_matrix");
  if (!from || !to || !weights)
    fail<InputError>(
        "{}: the file has neither S, row and col, nor remap_matrix, src_address and dst_address",
        label);
  if (from->shape != to->shape || element_count(weights->shape) != element_count(from->shape))
    fail<InputError>(
        "{} has not one weight for each pair of cells; bicubic and second-order ones need "
        "gradients, which are not supported",
        label);
  return {reader.grid("src_grid_dims", reader.variable("yc_a", "src_grid_center_lat"),
                      reader.variable("xc_a", "src_grid_center_lon")),
          reader.grid("dst_grid_dims", reader.variable("yc_b", "dst_grid_center_lat"),
                      reader.variable("xc_b", "dst_grid_center_lon")),
          evaluator.integers(from), evaluator.integers(to),
          evaluator.reals(weights, "weights", most_weights)};
}

}  // namespace headrace::fn
