#include "io/formats/zarr/write/labels.hpp"

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/axes.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/results/surroundings.hpp"

namespace headrace::io::zarr {
namespace {

/// For the results of one group.
class GroupLabels {
 public:
  GroupLabels(std::string group, std::deque<NewArray>& arrays, const ExistingStore& old,
              graph::Compute compute, std::vector<std::string>& warnings)
      : group_(std::move(group)),
        arrays_(arrays),
        old_(old),
        compute_(compute),
        warnings_(warnings) {
    for (const auto& [name, info] : old.arrays_in(group_)) {
      for (std::size_t axis = 0; axis < info.dims.size(); ++axis)
        lengths_.emplace(info.dims[axis], info.shape->at(axis));
    }
  }

  void add(const std::vector<NewArray*>& results) {
    for (auto* result : results) planned_[name_of(*result)] = result;
    const auto is_labelled = [](const NewArray* result) {
      return !requests_of(*result).empty() || !result->options.companions.empty();
    };
    // xarray opens a group only if all its arrays have names for all their axes.
    if (lengths_.empty() && std::ranges::none_of(results, is_labelled)) return;
    for (auto* result : results) {
      if (is_own_coordinate(*result)) set_coordinate(*result);
    }
    for (auto* result : results) {
      if (!result->dims) name_axes(*result);
    }
    for (auto* result : results) add_companions(*result);
  }

 private:
  static std::vector<AxisRequest> requests_of(const NewArray& result) {
    return axis_requests(result.node, result.output.shape, result.options);
  }
  std::string name_of(const NewArray& array) const {
    return array.output.path.substr(group_.size() + 1);
  }
  std::string path_of(const std::string& name) const { return fmt::format("{}/{}", group_, name); }

  /// A result is a coordinate itself if it has the name of a dimension that stays, or the name and
  /// the values of its own.
  bool is_own_coordinate(const NewArray& result) const {
    const auto name = name_of(result);
    if (const auto used = lengths_.find(name);
        used != lengths_.end() &&
        (!result.options.is_copy || result.options.dims == std::vector{name})) {
      if (result.output.shape == Shape{used->second}) return true;
      fail<ProgramError>(
          "{} is a dimension of other arrays, so only an array of shape {} can have that name",
          old_.label(result.output.path), to_string(Shape{used->second}));
    }
    const auto requests = requests_of(result);
    return requests.size() == 1 && requests[0].axis.name == name &&
           (!lengths_.contains(name) || lengths_.at(name) == requests[0].length) &&
           (requests[0].from_user || requests[0].is_met_by({.coordinate = result.node}, compute_));
  }

  void set_coordinate(NewArray& array) {
    array.dims = {name_of(array)};
    lengths_[name_of(array)] = array.output.shape[0];
  }

  /// What the array of this name holds. It has no values if they cannot be read.
  graph::Axis values_of(const std::string& name) const {
    if (const auto found = planned_.find(name); found != planned_.end())
      return {name, found->second->node, found->second->texts};
    try {
      if (auto texts = old_.hierarchy().texts(path_of(name)))
        return {name, nullptr, std::move(texts)};
      return {name, graph::raw_input(
                        std::make_shared<const Stored>(old_.hierarchy().values(path_of(name))))};
    } catch (const InputError&) {
      return {};
    }
  }

  bool is_taken(const std::string& name) const {
    const auto below = [&](const NewArray& array) {
      return lies_within(array.output.path, path_of(name));
    };
    return planned_.contains(name) || old_.stays(path_of(name)) ||
           std::ranges::any_of(arrays_, below);
  }

  /// Empty if there is no array of this name.
  std::vector<std::string> dims_of(const std::string& name) const {
    if (const auto found = planned_.find(name); found != planned_.end())
      return found->second->dims.value_or(std::vector<std::string>());
    const auto found = old_.arrays_in(group_).find(name);
    return found != old_.arrays_in(group_).end() ? found->second.dims : std::vector<std::string>();
  }

  bool suits(const AxisRequest& request, const std::string& name, const NewArray& result) const {
    const auto used = lengths_.find(name);
    if (used != lengths_.end() && used->second != request.length) return false;
    // A coordinate would change what a dimension means for the arrays that have it already.
    if (!is_taken(name)) return !request.axis.has_values() || used == lengths_.end();
    if (dims_of(name) != std::vector{name})
      return !request.axis.has_values() &&
             (result.options.is_copy ||
              (name == name_of(result) && result.output.shape.size() > 1));
    // A coordinate that the user stores and names takes the place of an inherited one.
    const auto given = planned_.find(name);
    if (request.from_user && given != planned_.end() && !given->second->options.dims.empty())
      return true;
    const auto there = values_of(name);
    return there.has_values() && request.is_met_by(there, compute_);
  }

  NewArray& add_array(const std::string& name, const graph::NodePtr& node, const TextArray& texts,
                      NewArray& result) {
    const StorageOptions options{.compress = result.options.compress,
                                 .attrs = node ? inherited_attributes(*node) : Attributes()};
    auto& array = arrays_.emplace_back(node ? plan_array(node, path_of(name), options)
                                            : plan_texts(texts, path_of(name), options));
    std::erase_if(array.attributes,
                  [](const auto& entry) { return entry.first.starts_with("headrace_"); });
    array.is_result = false;
    planned_[name] = &array;
    if (result.options.is_copy) return array;
    auto& own =
        result.attributes.try_emplace(own_coordinates_key, std::vector<std::string>(), Shape{0})
            .first->second;
    std::get<std::vector<std::string>>(own.values).push_back(name);
    ++own.shape[0];
    own.is_json = true;
    return array;
  }

  void name_axes(NewArray& result) {
    auto requests = requests_of(result);
    for (auto axis = requests.size(); axis < result.output.shape.size(); ++axis)
      requests.push_back({{}, result.output.shape[axis]});
    std::vector<std::string> names;
    for (const auto& request : requests) {
      const bool is_named = is_node_name(request.axis.name);
      const auto wanted = is_named ? request.axis.name : fmt::format("dim_{}", names.size());
      auto name = wanted;
      for (int number = 1; (!request.from_user && std::ranges::count(names, name) != 0) ||
                           !suits(request, name, result);
           ++number)
        name = fmt::format("{}_{}", wanted, number);
      if (is_named && name != wanted && !request.axis.is_of_groups) {
        warnings_.push_back(fmt::format(
            "{} is taken by something else, so that dimension of {} is named {}",
            old_.label(path_of(wanted)), printable(result.output.path), printable(name)));
      }
      if (request.axis.has_values() && !is_taken(name))
        set_coordinate(add_array(name, request.axis.coordinate,
                                 {{request.length}, request.axis.texts}, result));
      lengths_[name] = request.length;
      names.push_back(name);
    }
    result.dims = std::move(names);
  }

  std::string dimension_for_sides(const graph::Companion& bounds) {
    const auto wanted = is_node_name(bounds.sides) ? bounds.sides : "bnds";
    const auto length = bounds.values->shape.back();
    auto name = wanted;
    for (int number = 1; is_taken(name) || lengths_.emplace(name, length).first->second != length;)
      name = fmt::format("{}_{}", wanted, number++);
    return name;
  }

  /// They are arrays beside a result, which names them in attributes.
  void add_companions(NewArray& result) {
    CompanionLinks links(result.output.shape.size());
    std::map<std::string, std::string> names;
    for (const auto& companion : result.options.companions) {
      if (!is_node_name(companion.name)) continue;
      Shape shape;
      std::vector<std::string> dims;
      for (const auto axis : companion.axes) {
        shape.push_back(result.output.shape[axis]);
        dims.push_back(result.dims->at(axis));
      }
      // Bounds go only with a coordinate that this run adds for the sake of a result.
      NewArray* bounded = nullptr;
      if (companion.kind == graph::Companion::Kind::bounds) {
        const auto owner = planned_.find(companion.of.empty() ? dims[0] : names[companion.of]);
        if (owner == planned_.end() || owner->second->is_result ||
            owner->second->attributes.contains("bounds"))
          continue;
        bounded = owner->second;
        shape = companion.values->shape;
        dims.push_back(dimension_for_sides(companion));
      }
      const AxisRequest request{{companion.name,
                                 companion.values ? graph::as_stored(companion.values) : nullptr,
                                 companion.texts}};
      const auto is_there = [&](const std::string& name) {
        const auto there = values_of(name);
        return dims_of(name) == dims && (!there.coordinate || there.coordinate->shape == shape) &&
               request.is_met_by(there, compute_);
      };
      auto& name = names[companion.name] = companion.name;
      for (int number = 1; is_taken(name) ? !is_there(name) : lengths_.contains(name); ++number)
        name = fmt::format("{}_{}", companion.name, number);
      if (!is_taken(name))
        add_array(name, request.axis.coordinate, {shape, companion.texts}, result).dims = dims;
      if (bounded != nullptr) {
        bounded->attributes.emplace("bounds", name);
      } else {
        links.add(companion, name, result.attributes);
      }
    }
  }

  std::string group_;
  std::deque<NewArray>& arrays_;
  const ExistingStore& old_;
  graph::Compute compute_;
  std::vector<std::string>& warnings_;
  std::map<std::string, std::int64_t> lengths_;  ///< Of the dimensions that are in use.
  std::map<std::string, NewArray*> planned_;
};

}  // namespace

std::vector<std::string> add_labels(std::deque<NewArray>& arrays, const ExistingStore& old,
                                    graph::Compute compute) {
  std::vector<std::string> warnings;
  std::map<std::string, std::vector<NewArray*>> groups;
  for (auto& array : arrays) {
    const auto& path = array.output.path;
    if (!path.empty() && !array.options.pyramid) {
      groups[path.substr(0, path.rfind('/'))].push_back(&array);
      continue;
    }
    const auto requests = axis_requests(array.node, array.output.shape, array.options);
    if (!requests.empty()) array.dims.emplace();
    for (const auto& request : requests) {
      array.dims->push_back(request.axis.name.empty() ? fmt::format("dim_{}", array.dims->size())
                                                      : request.axis.name);
      if (request.axis.has_values() && warnings.empty())
        warnings.push_back(fmt::format(
            "{} is one array, and has no place for its coordinates; name a dataset in it",
            old.label(path)));
    }
  }
  for (const auto& [group, results] : groups)
    GroupLabels(group, arrays, old, compute, warnings).add(results);
  return warnings;
}

}  // namespace headrace::io::zarr
