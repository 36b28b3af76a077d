#include "io/arrays/join.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "io/arrays/mosaic.hpp"
#include "io/arrays/time_order.hpp"
#include "io/chunked/convert.hpp"

namespace headrace::io {
namespace {

DType source_dtype(const Stored& stored) { return stored.source->layout().dtype; }
std::string type_name(const Stored& stored) {
  return std::string(stored.source ? to_string(source_dtype(stored)) : "compound");
}

template <class Numbers>
bool same_numbers(const Numbers& a, const Numbers& b) {
  return std::ranges::equal(
      a, b, [](auto p, auto q) { return p == q || (std::isnan(p) && std::isnan(q)); });
}

/// Where files differ in one of these, the portions say how.
bool is_packing(std::string_view name) {
  return std::ranges::count(packing_attributes, name) != 0 || name == "calendar" || name == "units";
}

/// Arrays one after another along an axis that is, or becomes, the first.
class Chain {
 public:
  Chain(const Stored& first, Joining joining) : joining_(joining), whole_(first) {
    if (joining == Joining::stack) whole_.shape.insert(whole_.shape.begin(), 0);
    whole_.shape[0] = 0;
    whole_.files.clear();
    whole_.finished_frames = nullptr;
  }

  void add(const Stored& part) {
    const auto length = joining_ == Joining::stack ? 1 : part.shape[0];
    auto here = solid_lattice(whole_.shape);
    here[0] = Stripes::solid(whole_.shape[0], length);
    whole_.shape[0] += length;
    last_label_ = part.label;
    ++count_;
    whole_.is_being_written |= part.is_being_written;
    if (whole_.unread_attributes.empty()) whole_.unread_attributes = part.unread_attributes;
    if (whole_.unread_packing.empty()) whole_.unread_packing = part.unread_packing;
    whole_.files.insert(whole_.files.end(), part.files.begin(), part.files.end());
    whole_.datasets.insert(part.datasets.begin(), part.datasets.end());
    note_varying(whole_.attributes, part.attributes, part.label);
    note_varying(part.attributes, whole_.attributes, part.label);
    if (!is_addressable(whole_.shape))
      fail<InputError>("{} makes the joined array impossibly large", part.label);
    if (!part.source) return;
    if (element_count(part.shape) > 0)
      patches_.push_back({part.source, std::move(here), solid_lattice(part.shape)});
    whole_.portions.push_back({part.label, length, part.packing()});
    const auto& [first, last] =
        std::pair(whole_.portions.front().packing, whole_.portions.back().packing);
    if (first.calendar != last.calendar) {
      fail<InputError>("{} has the calendar {}, but {} has {}", part.label,
                       printable(last.calendar), whole_.label, printable(first.calendar));
    }
  }

  /// Numbers that no one dtype holds exactly become float64.
  Stored finish() {
    if (count_ > 1)
      whole_.label = fmt::format("{} to {} ({} files)", whole_.label, last_label_, count_);
    std::erase_if(whole_.attributes, [&](const auto& entry) {
      return whole_.varying.contains(entry.first) && !is_packing(entry.first);
    });
    if (!whole_.source) return whole_;
    auto dtype = source_dtype(whole_);
    bool differ = false;
    for (const auto& portion : whole_.portions) {
      dtype = common_exact_dtype(dtype, portion.packing.stored).value_or(DType::float64);
      differ = differ || !portion.packing.difference(whole_.portions[0].packing).empty();
    }
    if (!differ) whole_.portions.clear();
    if (const auto fill = whole_.attributes.find("_FillValue");
        fill != whole_.attributes.end() && dtype != source_dtype(whole_) && !is_complex(dtype))
      fill->second.dtype = dtype;
    whole_.source = make_mosaic(
        {.dtype = dtype, .shape = whole_.shape, .label = whole_.label, .method = "joined"},
        std::move(patches_));
    return whole_;
  }

 private:
  void note_varying(const Attributes& these, const Attributes& those, const std::string& label) {
    for (const auto& [name, attribute] : these) {
      if (const auto other = those.find(name);
          other == those.end() || !are_equal(attribute, other->second))
        whole_.varying.try_emplace(name, label);
    }
  }

  Joining joining_;
  Stored whole_;
  std::vector<Patch> patches_;
  std::string last_label_;
  std::size_t count_ = 0;
};

/// An axis of the files, as the first that says anything of it has it.
struct SharedAxis {
  void add_name(const Dimension& theirs, const std::string& label) {
    if (dimension.warning.empty()) dimension.warning = theirs.warning;
    if (theirs.name.empty() || theirs.name == dimension.name) return;
    if (!dimension.name.empty()) {
      fail<InputError>("{} has the dimension {}, but {} has {}, so they cannot be joined", label,
                       printable(theirs.name), named_by, printable(dimension.name));
    }
    dimension.name = theirs.name;
    named_by = label;
  }

  void add_coordinate(const Dimension& theirs, const std::string& label) {
    if (!theirs.texts && !theirs.coordinate) return;
    if (!dimension.texts && !dimension.coordinate) {
      dimension.texts = theirs.texts;
      dimension.coordinate = theirs.coordinate;
      dimension.id = theirs.id;
      if (theirs.coordinate) values = numbers_of(*theirs.coordinate);
      valued_by = label;
    } else if (const auto what = difference(theirs); !what.empty()) {
      fail<InputError>(
          "the coordinates along {} of {} differ in their {} from those of {}, so they cannot be "
          "joined",
          printable(dimension.name), label, what, valued_by);
    }
  }

  std::string_view difference(const Dimension& theirs) const {
    if (dimension.texts || theirs.texts)
      return dimension.texts && theirs.texts && *dimension.texts == *theirs.texts ? "" : "values";
    const auto [a, b] = std::pair(dimension.coordinate->packing(), theirs.coordinate->packing());
    if (a.scale != b.scale || a.offset != b.offset) return "packing";
    if (a.units != b.units) return "units";
    if (a.calendar != b.calendar) return "calendar";
    auto [ours, others] = std::pair(values, numbers_of(*theirs.coordinate));
    for (auto* numbers : {&ours, &others}) {
      if (a.stored == DType::float32 || b.stored == DType::float32)
        std::ranges::transform(*numbers, numbers->begin(),
                               [](auto x) { return static_cast<float>(x); });
    }
    return same_numbers(ours, others) ? "" : "values";
  }

  Dimension dimension;
  std::vector<long double> values;
  std::string named_by;
  std::string valued_by;
};

class Joiner {
 public:
  Joiner(const Stored& first, Joining joining)
      : first_(first),
        shared_from_(joining == Joining::stack ? 0 : 1),
        values_(first, joining),
        axes_(first.shape.size()) {
    if (first.source) dtype_ = source_dtype(first);
    if (joining == Joining::stack) return;
    if (const auto& coordinate = first.dimensions[0].coordinate)
      leading_.emplace(*coordinate, joining);
    if (first.dimensions[0].texts) leading_texts_.emplace();
  }

  void add(const Stored& part) {
    if (part.source && first_.source) dtype_ = common_exact_dtype(*dtype_, source_dtype(part));
    if (!part.source != !first_.source || (part.source && !dtype_))
      disagree(part, "dtype", type_name(part), type_name(first_));
    if (part.shape.size() != first_.shape.size() ||
        !std::ranges::equal(std::span(part.shape).subspan(shared_from_),
                            std::span(first_.shape).subspan(shared_from_)))
      disagree(part, "shape", to_string(part.shape), to_string(first_.shape));
    for (std::size_t axis = 0; axis < part.shape.size(); ++axis) {
      axes_[axis].add_name(part.dimensions[axis], part.label);
      if (axis >= shared_from_) axes_[axis].add_coordinate(part.dimensions[axis], part.label);
    }
    values_.add(part);
    if (shared_from_ == 1) extend_leading(part.dimensions[0], part.label);
  }

  Stored finish() {
    auto whole = values_.finish();
    std::ranges::transform(axes_, whole.dimensions.begin(), &SharedAxis::dimension);
    if (shared_from_ == 0) {
      whole.dimensions.insert(whole.dimensions.begin(), Dimension{});
      if (!whole.nexus_axes.empty()) whole.nexus_axes.emplace(whole.nexus_axes.begin());
      return whole;
    }
    auto& leading = whole.dimensions[0];
    leading.id = first_.dimensions[0].id;
    if (leading_) leading.coordinate = std::make_shared<const Stored>(leading_->finish());
    if (leading_texts_)
      leading.texts = std::make_shared<const std::vector<std::string>>(std::move(*leading_texts_));
    return whole;
  }

 private:
  [[noreturn]] void disagree(const Stored& part, std::string_view what, std::string_view its,
                             std::string_view first) const {
    fail<InputError>("{} has the {} {}, but {} has {}, so they cannot be joined", part.label, what,
                     its, first_.label, first);
  }

  /// The joined axis has a coordinate only if every file gives it one, and of one kind.
  void extend_leading(const Dimension& part, const std::string& label) {
    const auto& first = first_.dimensions[0];
    const auto joinable = [](DType a, DType b) {
      return a == b || (can_widen(a, DType::float64) && can_widen(b, DType::float64));
    };
    if (!part.texts != !first.texts || !part.coordinate != !first.coordinate ||
        (part.coordinate &&
         !joinable(source_dtype(*part.coordinate), source_dtype(*first.coordinate)))) {
      leading_.reset();
      leading_texts_.reset();
      if (auto& joined = axes_[0].dimension; joined.warning.empty()) {
        joined.warning = fmt::format(
            "{} and {} do not have the same kind of coordinate along {}, so it has none", label,
            first_.label, printable(joined.name));
      }
    }
    if (leading_texts_)
      leading_texts_->insert(leading_texts_->end(), part.texts->begin(), part.texts->end());
    if (leading_) leading_->add(*part.coordinate);
  }

  Stored first_;
  std::size_t shared_from_;  ///< The first of the axes that all files have in common.
  Chain values_;
  std::optional<DType> dtype_;  ///< That holds the values of all so far.
  std::vector<SharedAxis> axes_;
  std::optional<Chain> leading_;
  std::optional<std::vector<std::string>> leading_texts_;
};

}  // namespace

Stored join(const std::vector<Stored>& parts, Joining joining) {
  const auto& first = parts.at(0);
  if (first.shape.empty() && joining == Joining::concatenate) {
    fail<InputError>("{} is a single value, with no axis to join along; --stack adds one",
                     first.label);
  }
  Joiner joiner(first, joining);
  for (const auto& part : parts) joiner.add(part);
  return joiner.finish();
}

}  // namespace headrace::io
