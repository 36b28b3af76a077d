// Every axis of a labelled result gets a scale in the result's own group, since netCDF takes them
// on all axes or on none. One that is there already is shared if it says the same.
#include <algorithm>
#include <headrace/headrace.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "engine/outputs/output_plan.hpp"
#include "graph/build/creation.hpp"
#include "graph/inputs.hpp"
#include "io/formats/hdf5/read/input.hpp"
#include "plan/planner.hpp"

namespace headrace {
namespace {

using graph::Axis;
using io::hdf5::Model;
using io::hdf5::Role;

/// What an axis asks of its scale.
struct Wish {
  Axis axis;
  std::int64_t length = 0;
  bool from_user = false;  ///< Whether the name is one that was given for this result.

  bool is_met_by(const Axis& scale) const {
    if (!axis.has_values()) return !scale.has_values() || from_user;
    if (axis.texts) return scale.texts && *scale.texts == *axis.texts;
    return scale.coordinate && same_values(axis.coordinate, scale.coordinate);
  }
};

std::vector<Wish> wishes_of(const PlannedDataset& result) {
  std::vector<Wish> wishes;
  const auto& shape = result.dataset.shape;
  for (auto& axis : result.node ? graph::axes_of(*result.node) : std::vector<Axis>(shape.size())) {
    const auto i = wishes.size();
    const bool from_user = !result.options.dims.empty() && !result.options.dims[i].empty();
    if (from_user) axis.name = result.options.dims[i];
    for (const auto& given : result.options.coords) {
      if (!labels_an_axis(given) || given.name != axis.name) continue;
      const auto* values = std::get_if<Array>(&given.values);
      axis = {axis.name, values != nullptr ? node_of(*values) : nullptr, texts_of(given)};
    }
    if (axis.coordinate) axis.coordinate = graph::as_stored(axis.coordinate);
    // A label such as "length / mm" is still a help.
    std::ranges::replace(axis.name, '/', '_');
    if (!is_dimension_name(axis.name)) axis.name.clear();
    wishes.push_back({std::move(axis), shape[i], from_user});
  }
  if (std::ranges::all_of(wishes, [](const Wish& wish) { return wish.axis.name.empty(); }))
    wishes.clear();
  return wishes;
}

class Scales {
 public:
  Scales(std::vector<PlannedDataset>& datasets, std::filesystem::path file,
         const io::hdf5::ExistingFile* old, Model model)
      : datasets_(datasets), file_(std::move(file)), old_(old), model_(model) {}

  std::vector<std::string> add() {
    const auto results = datasets_.size();
    for (auto& result : datasets_) {
      if (is_own_scale(result)) {
        result.dataset.role = Role::result_and_scale;
      } else if (model_ != Model::hdf5 && has_a_dimensions_name(result)) {
        result.dataset.path = io::hdf5::non_coordinate_path(result.dataset.path);
      }
    }
    for (std::size_t i = 0; i < results; ++i) {
      if (datasets_[i].dataset.role != Role::result) continue;
      const auto path = datasets_[i].dataset.path;  // The list grows meanwhile.
      std::vector<std::string> scales;
      for (auto& wish : wishes_of(datasets_[i])) {
        if (model_ == Model::classic && wish.axis.texts &&
            fit(wish, group_of(path) + wish.axis.name) != Fit::same) {
          warnings_.push_back(
              fmt::format("netCDF's classic model has no strings, so {} lacks the labels along {}",
                          printable(path), printable(wish.axis.name)));
          wish.axis.texts = nullptr;
        }
        scales.push_back(scale_for(wish, path, scales));
      }
      datasets_[i].dataset.scales = std::move(scales);
    }
    for (auto& dataset : datasets_) follow_unlimited(dataset);
    return std::move(warnings_);
  }

 private:
  /// A result is a coordinate itself if it replaces one, or has the name and the values of its own.
  bool is_own_scale(const PlannedDataset& result) const {
    const auto& path = result.dataset.path;
    if (old_ != nullptr && old_->removals().contains(path) &&
        !old_->removals().at(path).users.empty()) {
      const auto& removal = old_->removals().at(path);
      if (result.dataset.shape == Shape{removal.length}) return true;
      fail<ProgramError>("{} is a dimension of {}, so only an array of shape {} can replace it",
                         io::hdf5::label_of(file_, path), printable(removal.users[0].path),
                         to_string(Shape{removal.length}));
    }
    const auto wishes = wishes_of(result);
    return result.node && wishes.size() == 1 && group_of(path) + wishes[0].axis.name == path &&
           (wishes[0].from_user || wishes[0].is_met_by({.coordinate = result.node})) &&
           (old_ == nullptr || !old_->hidden_by(path));
  }

  /// Whether one of its own axes, which has no coordinate, has its name. netCDF allows that.
  static bool has_a_dimensions_name(const PlannedDataset& result) {
    const auto wishes = wishes_of(result);
    return wishes.size() > 1 && std::ranges::any_of(wishes, [&](const Wish& wish) {
             return !wish.axis.has_values() &&
                    group_of(result.dataset.path) + wish.axis.name == result.dataset.path;
           });
  }

  /// netCDF can append along an unlimited dimension only if all that lies along it can grow.
  void follow_unlimited(PlannedDataset& planned) const {
    auto& dataset = planned.dataset;
    if (old_ == nullptr || !planned.node || dataset.bytes() == 0) return;
    const auto scales = dataset.role == Role::result ? dataset.scales : std::vector{dataset.path};
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
      const auto removal = old_->removals().find(scales[axis]);
      const auto occupant = old_->occupant(scales[axis]);
      dataset.unlimited[axis] = occupant ? occupant->unlimited
                                         : removal != old_->removals().end() &&
                                               removal->second.unlimited &&
                                               !removal->second.users.empty();
    }
    if (dataset.unlimited.any() && dataset.chunks.empty())
      dataset.chunks = plan::natural_chunks(planned.node);
  }

  enum class Fit : std::uint8_t { free, same, taken };

  Fit fit(const Wish& wish, const std::string& path) const {
    const auto namesake = io::hdf5::non_coordinate_path(path);
    for (const auto& [dataset, node, options] : datasets_) {
      if (wish.axis.has_values() && dataset.path == namesake) return Fit::taken;
      if (!(dataset.path + '/').starts_with(path + '/')) continue;
      // A coordinate that the user stores and names takes the place of an inherited one.
      const bool same = dataset.path == path && dataset.role != Role::result &&
                        dataset.shape[0] == wish.length &&
                        ((wish.from_user && !options.dims.empty()) ||
                         wish.is_met_by({.coordinate = node, .texts = dataset.texts}));
      return same ? Fit::same : Fit::taken;
    }
    const auto occupant = old_ != nullptr ? old_->occupant(path) : std::nullopt;
    if (!occupant) return Fit::free;
    if (occupant->scale_length != wish.length) return Fit::taken;
    Axis scale;
    if (occupant->has_values) scale = storage_axis(path);
    return (!occupant->has_values || scale.has_values()) && wish.is_met_by(scale) ? Fit::same
                                                                                  : Fit::taken;
  }

  /// It has no values if they cannot be read.
  Axis storage_axis(const std::string& path) const {
    const auto dimension = io::hdf5::open_scale(file_, path);
    return {.coordinate = dimension.coordinate ? graph::raw_input(dimension.coordinate) : nullptr,
            .texts = dimension.texts};
  }

  std::string scale_for(const Wish& wish, const std::string& result,
                        const std::vector<std::string>& earlier) {
    const bool named = !wish.axis.name.empty();
    const auto wanted =
        group_of(result) + (named ? wish.axis.name : fmt::format("dim_{}", earlier.size()));
    for (int number = 0;; ++number) {
      auto path = number == 0 ? wanted : fmt::format("{}_{}", wanted, number);
      // A dimension from above that the group's variables use must stay in their sight.
      if (old_ != nullptr && !old_->occupant(path)) path = old_->hidden_by(path).value_or(path);
      const auto found = std::ranges::count(earlier, path) != 0 ? Fit::taken : fit(wish, path);
      if (found == Fit::taken) continue;
      if (found == Fit::free) create(wish, path);
      if (number > 0 && named) {
        warnings_.push_back(
            fmt::format("{} is taken by something else, so that dimension of {} is named {}",
                        io::hdf5::label_of(file_, wanted), printable(result),
                        printable(path.substr(path.rfind('/') + 1))));
      }
      return path;
    }
  }

  void create(const Wish& wish, const std::string& path) {
    const auto& [coordinate, texts] = std::tie(wish.axis.coordinate, wish.axis.texts);
    datasets_.push_back(
        {{.path = path,
          .dtype = coordinate ? coordinate->dtype : DType::float32,
          .shape = {wish.length},
          .role = coordinate ? Role::coordinate
                  : texts    ? Role::texts
                             : Role::bare_dimension,
          .attributes = coordinate ? inherited_attributes(*coordinate) : Attributes(),
          .texts = texts},
         coordinate});
  }

  std::vector<PlannedDataset>& datasets_;
  std::filesystem::path file_;
  const io::hdf5::ExistingFile* old_;
  Model model_;
  std::vector<std::string> warnings_;
};

}  // namespace

bool same_values(const graph::NodePtr& a, const graph::NodePtr& b) {
  if (a == b) return true;
  const auto [ours, theirs] = std::pair(Packing(inherited_attributes(*a), a->dtype),
                                        Packing(inherited_attributes(*b), b->dtype));
  if (ours.units != theirs.units || ours.calendar != theirs.calendar ||
      ours.scale != theirs.scale || ours.offset != theirs.offset)
    return false;
  const auto [x, y] = std::pair(wrap(a).values(), wrap(b).values());
  const auto same = all((x == y) | (isnan(x) & isnan(y)));
  return std::get<bool>(graph::known_values(compute_labels(node_of(same)))->at(0));
}

std::vector<std::string> add_scales(std::vector<PlannedDataset>& datasets,
                                    const std::filesystem::path& file,
                                    const io::hdf5::ExistingFile* old, Model model) {
  return Scales(datasets, file, old, model).add();
}

}  // namespace headrace
