#include "graph/companions.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "graph/build/creation.hpp"
#include "graph/build/join.hpp"
#include "graph/build/term.hpp"
#include "graph/inputs.hpp"

namespace headrace::graph {
namespace {

std::vector<std::string> words_in(const Attributes& attributes, std::string_view name) {
  std::string text(text_of(attributes, name));
  std::ranges::replace(text, ':', ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Not those whose labels have been dropped, or replaced.
std::vector<StoredPtr> labelling_inputs(const NodePtr& node) {
  if (!node->labels) return {};
  auto inputs = stored_inputs({node});
  std::erase_if(inputs, [&](const StoredPtr& input) {
    return !node->shape.empty() && std::ranges::none_of(node->labels->axes, [&](const Axis& axis) {
      return axis.origins.contains(input->id);
    });
  });
  return inputs;
}

/// Null unless it is there, and can be read.
StoredPtr beside(const Stored& stored, const std::string& name) {
  return stored.open_beside && !name.empty() ? stored.open_beside(name) : nullptr;
}

/// Without labels on its axes.
NodePtr values_of(Stored stored) {
  stored.dimensions.assign(stored.shape.size(), {});
  stored.nexus_axes.clear();
  return stored_input(std::make_shared<const Stored>(std::move(stored)), nullptr);
}

/// What an axis has kept of `values` along one of their own.
NodePtr cut(const NodePtr& values, std::size_t own, const Place& place) {
  auto shape = values->shape;
  shape[own] = place.indices->shape[0];
  if (place.indices->as<Iota>() != nullptr) return values;
  if (shape[own] == 0) return slice_axis(values, own, {0, 0});
  return make({.operation = Take{own},
               .arguments = {values, place.indices},
               .dtype = values->dtype,
               .shape = shape,
               .labels = values->labels});
}

class CompanionSearch {
 public:
  explicit CompanionSearch(const NodePtr& node)
      : axes_(axes_of(*node)), scalars_(scalars_of(*node)) {
    for (const auto& scalar : scalars_) {
      if (!scalar.is_known) continue;
      auto texts = std::make_shared<const std::vector<std::string>>(1, scalar.text);
      found_.push_back(
          {.name = scalar.name, .values = scalar.value, .texts = scalar.value ? nullptr : texts});
    }
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) add_bounds_of_axis(axis);
    for (const auto& input : labelling_inputs(node)) add_those_of(input);
    std::erase_if(found_, [&](const Companion& each) { return disputed_.contains(each.name); });
  }

  std::vector<Companion> found() { return std::move(found_); }

 private:
  /// The array's axis that was cut from this one of the input.
  std::optional<std::size_t> survivor(const StoredPtr& input, std::size_t axis) const {
    const auto found = std::ranges::find_if(axes_, [&](const Axis& each) {
      return each.place.input == input && each.place.axis == axis;
    });
    return found == axes_.end() ? std::nullopt : std::optional(found - axes_.begin());
  }

  /// Unless an axis of it is gone. `along` has the input's axis for each of the other's first ones.
  bool add(Companion companion, const StoredPtr& other, const StoredPtr& input,
           const std::vector<std::size_t>& along) {
    std::vector<Place> places;
    std::vector<Index> kept;
    for (std::size_t own = 0; own < along.size(); ++own) {
      const auto axis = survivor(input, along[own]);
      const auto fixed = std::ranges::find_if(scalars_, [&](const ScalarLabel& each) {
        return each.place.input == input && each.place.axis == along[own];
      });
      if (other->shape[own] != input->shape[along[own]] || (!axis && fixed == scalars_.end()))
        return false;
      places.push_back(axis ? axes_[*axis].place : fixed->place);
      kept.push_back(axis ? Index(Slice{}) : Index(0));
      if (axis) companion.axes.push_back(*axis);
    }
    if (std::ranges::count(axes_, companion.name, &Axis::name) != 0) return false;
    if (other->texts) {
      if (along.size() > 1) return false;
      companion.texts = along.empty() ? other->texts : cut_texts(*other, places[0]);
    } else {
      companion.values = values_of(*other);
      if (!companion.values->labels->refusal.empty()) return false;
      for (std::size_t own = 0; own < along.size(); ++own)
        companion.values = cut(companion.values, own, places[own]);
      companion.values = index(companion.values, kept);
    }
    const auto known = std::ranges::find(found_, companion.name, &Companion::name);
    if (known == found_.end()) {
      found_.push_back(std::move(companion));
      return true;
    }
    if (along.empty() && known->axes.empty() && !is_same_scalar(*known, companion))
      disputed_.insert(companion.name);
    return false;
  }

  static Texts cut_texts(const Stored& other, const Place& place) {
    std::vector<std::string> texts;
    const auto indices = known_values(place.compute(place.indices)).value();
    texts.reserve(indices.size());
    for (const auto& at : indices) texts.push_back(other.texts->at(std::get<ops::Integer>(at)));
    return std::make_shared<const std::vector<std::string>>(std::move(texts));
  }

  bool is_same_scalar(const Companion& a, const Companion& b) const {
    if (a.texts || b.texts) return a.texts && b.texts && *a.texts == *b.texts;
    if (a.kind == Companion::Kind::grid_mapping) return true;
    const auto compute = axes_.empty() ? nullptr : axes_[0].compute;
    return compute != nullptr && known_values(compute(a.values)) == known_values(compute(b.values));
  }

  void add_bounds(const Stored& coordinate, const StoredPtr& input,
                  const std::vector<std::size_t>& along, std::string of) {
    const std::string name(text_of(coordinate.attributes, "bounds"));
    const auto bounds = beside(*input, name);
    if (!bounds || bounds->shape.size() != along.size() + 1) return;
    add({.kind = Companion::Kind::bounds,
         .name = name,
         .of = std::move(of),
         .sides = bounds->dimensions.back().name},
        bounds, input, along);
  }

  void add_bounds_of_axis(std::size_t number) {
    const auto& axis = axes_[number];
    if (!axis.coordinate) return;
    if (axis.bounds)
      found_.push_back({Companion::Kind::bounds, axis.name + "_bnds", {number}, axis.bounds});
    const auto& input = axis.place.input;
    const auto stored = input ? input->dimensions[axis.place.axis].coordinate : nullptr;
    const auto count = found_.size();
    if (stored) add_bounds(*stored, input, {axis.place.axis}, {});
    const auto description = description_of(*axis.coordinate);
    if (found_.size() == count || (description && description->stored)) return;
    // Longitudes have been moved by whole turns.
    const auto moved =
        Term(without_labels(axis.coordinate)) - cut(values_of(*stored), 0, axis.place);
    auto& bounds = found_.back().values;
    bounds = without_labels(Term(bounds) + expand_dims(moved, {1}));
  }

  void add_auxiliary(const std::string& name, const StoredPtr& input) {
    const auto other = beside(*input, name);
    if (!other) return;
    std::vector<std::size_t> along;
    for (const auto& dimension : other->dimensions) {
      const auto same = std::ranges::find(input->dimensions, dimension.name, &Dimension::name);
      if (dimension.name.empty() || same == input->dimensions.end()) return;
      along.push_back(same - input->dimensions.begin());
    }
    if (add({.name = name}, other, input, along)) add_bounds(*other, input, along, name);
  }

  void add_those_of(const StoredPtr& input) {
    for (const auto& name : words_in(input->attributes, "coordinates")) add_auxiliary(name, input);
    for (std::size_t axis = 0; axis < input->nexus_axes.size(); ++axis) {
      const auto& name = input->nexus_axes[axis];
      const auto other = survivor(input, axis) ? beside(*input, name) : nullptr;
      if (other && other->shape.size() == 1)
        add({Companion::Kind::nexus_axis, name}, other, input, {axis});
    }
    // A mapping is for the last two axes. Its longer form starts with the same name.
    const auto mapping = words_in(input->attributes, "grid_mapping");
    const auto rank = input->shape.size();
    if (mapping.empty() || rank < 2 || !survivor(input, rank - 1) || !survivor(input, rank - 2))
      return;
    if (const auto other = beside(*input, mapping[0]); other && other->shape.empty())
      add({Companion::Kind::grid_mapping, mapping[0]}, other, input, {});
  }

  std::vector<Axis> axes_;
  Scalars scalars_;
  std::vector<Companion> found_;
  std::set<std::string> disputed_;
};

}  // namespace

std::vector<Companion> companions_of(const NodePtr& node) {
  return node->labels ? CompanionSearch(node).found() : std::vector<Companion>();
}

Attributes file_attributes_of(const NodePtr& node) {
  Attributes shared;
  std::set<std::string> disputed;
  for (const auto& input : labelling_inputs(node)) {
    if (!input->file_attributes) continue;
    for (const auto& [name, attribute] : input->file_attributes()) {
      if (!are_equal(shared.emplace(name, attribute).first->second, attribute))
        disputed.insert(name);
    }
  }
  std::erase_if(shared, [&](const auto& entry) { return disputed.contains(entry.first); });
  return shared;
}

std::vector<std::string> companion_names(const Attributes& attributes) {
  std::vector<std::string> names;
  for (const auto* attribute : {"axes", "bounds", "coordinates", "grid_mapping"})
    std::ranges::copy(words_in(attributes, attribute), std::back_inserter(names));
  return names;
}

}  // namespace headrace::graph
