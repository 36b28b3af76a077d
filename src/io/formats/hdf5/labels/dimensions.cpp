// Every axis of a labelled result gets a scale in the result's own group, since netCDF takes them
// on all axes or on none. One that is there already is shared if it says the same.
#include <algorithm>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "io/formats/hdf5/labels/planned_dataset.hpp"
#include "io/formats/hdf5/read/input.hpp"
#include "plan/lower/chunking.hpp"

namespace headrace::io::hdf5 {
namespace {

using graph::Axis;

std::vector<AxisRequest> requests_of(const PlannedDataset& result) {
  return axis_requests(result.node, result.dataset.shape, result.options);
}

class Scales {
 public:
  Scales(std::vector<PlannedDataset>& datasets, std::filesystem::path file, const ExistingFile* old,
         Model model, graph::Compute compute)
      : datasets_(datasets), file_(std::move(file)), old_(old), model_(model), compute_(compute) {}

  std::vector<std::string> add() {
    const auto results = datasets_.size();
    for (auto& result : datasets_) {
      if (result.dataset.texts && result.options.dims.size() == 1 &&
          group_of(result.dataset.path) + result.options.dims[0] == result.dataset.path) {
        result.dataset.role = Role::texts;
      } else if (is_own_scale(result)) {
        result.dataset.role = Role::result_and_scale;
      } else if (model_ != Model::hdf5 && has_a_dimensions_name(result)) {
        result.dataset.path = non_coordinate_path(result.dataset.path);
      }
    }
    for (std::size_t i = 0; i < results; ++i) {
      if (datasets_[i].dataset.role != Role::result) continue;
      const auto path = datasets_[i].dataset.path;  // The list grows meanwhile.
      std::vector<std::string> scales;
      for (auto& request : requests_of(datasets_[i])) {
        if (model_ == Model::classic && request.axis.texts &&
            fit(request, group_of(path) + request.axis.name) != Fit::same) {
          warnings_.push_back(
              fmt::format("netCDF's classic model has no strings, so {} lacks the labels along {}",
                          printable(path), printable(request.axis.name)));
          request.axis.texts = nullptr;
        }
        scales.push_back(scale_for(request, path, scales));
      }
      datasets_[i].dataset.scales = std::move(scales);
    }
    for (std::size_t i = 0; i < results; ++i) {
      const auto path = datasets_[i].dataset.path;
      if (datasets_[i].dataset.role != Role::result) continue;
      add_companions(
          datasets_, i, file_, old_, model_, compute_,
          [&](const std::string& name, std::int64_t length) {
            return scale_for({{is_dimension_name(name) ? name : "bnds"}, length}, path, {});
          });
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
                         label_of(file_, path), printable(removal.users[0].path),
                         to_string(Shape{removal.length}));
    }
    const auto requests = requests_of(result);
    return result.node && requests.size() == 1 && group_of(path) + requests[0].axis.name == path &&
           (requests[0].from_user ||
            requests[0].is_met_by({.coordinate = result.node}, compute_)) &&
           (old_ == nullptr || !old_->hidden_by(path));
  }

  /// Whether one of its own axes, which has no coordinate, has its name. netCDF allows that.
  static bool has_a_dimensions_name(const PlannedDataset& result) {
    const auto requests = requests_of(result);
    return requests.size() > 1 && std::ranges::any_of(requests, [&](const AxisRequest& request) {
             return !request.axis.has_values() &&
                    group_of(result.dataset.path) + request.axis.name == result.dataset.path;
           });
  }

  /// netCDF can append along an unlimited dimension only if all that lies along it can grow.
  void follow_unlimited(PlannedDataset& planned) const {
    auto& dataset = planned.dataset;
    if (old_ == nullptr || !planned.node || dataset.bytes() == 0) return;
    const auto scales = dataset.is_scale() ? std::vector{dataset.path} : dataset.scales;
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
      const auto removal = old_->removals().find(scales[axis]);
      const auto occupant = old_->occupant(scales[axis]);
      if (!occupant && removal == old_->removals().end()) continue;
      dataset.unlimited[axis] = occupant ? occupant->unlimited
                                         : removal != old_->removals().end() &&
                                               removal->second.unlimited &&
                                               !removal->second.users.empty();
    }
    if (dataset.unlimited.any() && dataset.chunks.empty())
      dataset.chunks = plan::natural_chunks(planned.node);
  }

  enum class Fit : std::uint8_t { free, same, taken };

  Fit fit(const AxisRequest& request, const std::string& path) const {
    const auto namesake = non_coordinate_path(path);
    for (const auto& [dataset, node, options] : datasets_) {
      if (request.axis.has_values() && dataset.path == namesake) return Fit::taken;
      if (!(dataset.path + '/').starts_with(path + '/')) continue;
      // A coordinate that the user stores and names takes the place of an inherited one.
      const bool same = dataset.path == path && dataset.is_scale() &&
                        dataset.shape[0] == request.length &&
                        ((request.from_user && !options.dims.empty()) ||
                         request.is_met_by({.coordinate = node, .texts = dataset.texts}, compute_));
      return same ? Fit::same : Fit::taken;
    }
    const auto occupant = old_ != nullptr ? old_->occupant(path) : std::nullopt;
    if (!occupant) return Fit::free;
    if (occupant->scale_length != request.length) return Fit::taken;
    Axis scale;
    if (occupant->has_values) scale = storage_axis(path);
    return (!occupant->has_values || scale.has_values()) && request.is_met_by(scale, compute_)
               ? Fit::same
               : Fit::taken;
  }

  /// It has no values if they cannot be read.
  Axis storage_axis(const std::string& path) const {
    const auto dimension = open_scale(file_, path);
    return {.coordinate = dimension.coordinate ? graph::raw_input(dimension.coordinate) : nullptr,
            .texts = dimension.texts};
  }

  std::string scale_for(const AxisRequest& request, const std::string& result,
                        const std::vector<std::string>& earlier) {
    const bool named = !request.axis.name.empty();
    const auto wanted =
        group_of(result) + (named ? request.axis.name : fmt::format("dim_{}", earlier.size()));
    for (int number = 0;; ++number) {
      auto path = number == 0 ? wanted : fmt::format("{}_{}", wanted, number);
      // A dimension from above that the group's variables use must stay in their sight.
      if (old_ != nullptr && !old_->occupant(path)) path = old_->hidden_by(path).value_or(path);
      const bool is_repeated = !request.from_user && std::ranges::count(earlier, path) != 0;
      const auto found = is_repeated ? Fit::taken : fit(request, path);
      if (found == Fit::taken) continue;
      if (found == Fit::free) create(request, path);
      if (number > 0 && named && !request.axis.is_of_groups) {
        warnings_.push_back(
            fmt::format("{} is taken by something else, so that dimension of {} is named {}",
                        label_of(file_, wanted), printable(result),
                        printable(path.substr(path.rfind('/') + 1))));
      }
      return path;
    }
  }

  void create(const AxisRequest& request, const std::string& path) {
    const auto& [coordinate, texts] = std::tie(request.axis.coordinate, request.axis.texts);
    OutputDataset scale{{path, coordinate ? coordinate->dtype : DType::float32, {request.length}}};
    scale.role = coordinate ? Role::coordinate : texts ? Role::texts : Role::bare_dimension;
    if (coordinate) scale.attributes = inherited_attributes(*coordinate);
    scale.texts = texts;
    datasets_.push_back({std::move(scale), coordinate});
  }

  std::vector<PlannedDataset>& datasets_;
  std::filesystem::path file_;
  const ExistingFile* old_;
  Model model_;
  graph::Compute compute_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> add_scales(std::vector<PlannedDataset>& datasets,
                                    const std::filesystem::path& file, const ExistingFile* old,
                                    Model model, graph::Compute compute) {
  return Scales(datasets, file, old, model, compute).add();
}

}  // namespace headrace::io::hdf5
