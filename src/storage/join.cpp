#include "storage/join.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "storage/convert.hpp"
#include "storage/mosaic.hpp"

namespace headrace::storage {
namespace {

DType dtype_of(const Stored& stored) { return stored.source->layout().dtype; }
Packing packing_of(const Stored& stored) { return {stored.attributes, dtype_of(stored)}; }
std::string type_name(const Stored& stored) {
  return std::string(stored.source ? to_string(dtype_of(stored)) : "compound");
}

std::vector<std::byte> values_of(const Stored& stored) {
  const auto count = element_count(stored.shape);
  std::vector<std::byte> values(count * width(dtype_of(stored)));
  std::vector<std::byte> scratch(stored.source->layout().scratch_bytes);
  if (count > 0)
    stored.source->read({{dense_part(Box::whole(stored.shape))}, count}, values.data(), scratch);
  return values;
}

/// Arrays one after another along an axis that is, or becomes, the first.
class Chain {
 public:
  Chain(const Stored& first, Joining joining) : joining_(joining), whole_(first) {
    if (joining == Joining::stack) whole_.shape.insert(whole_.shape.begin(), 0);
    whole_.shape[0] = 0;
  }

  void add(const Stored& part) {
    const auto length = joining_ == Joining::stack ? 1 : part.shape[0];
    auto here = solid_lattice(whole_.shape);
    here[0] = Stripes::solid(whole_.shape[0], length);
    whole_.shape[0] += length;
    last_label_ = part.label;
    ++count_;
    if (whole_.unread_attributes.empty()) whole_.unread_attributes = part.unread_attributes;
    if (!is_addressable(whole_.shape))
      fail<InputError>("{} makes the joined array impossibly large", part.label);
    if (!part.source) return;
    if (element_count(part.shape) > 0)
      patches_.push_back({part.source, std::move(here), solid_lattice(part.shape)});
    whole_.portions.push_back({part.label, length, packing_of(part)});
    const auto& [first, last] =
        std::pair(whole_.portions.front().packing, whole_.portions.back().packing);
    if (first.calendar != last.calendar) {
      fail<InputError>("{} has the calendar {}, but {} has {}", part.label,
                       printable(last.calendar), whole_.label, printable(first.calendar));
    }
  }

  /// Numbers of several dtypes become float64.
  Stored finish() {
    if (count_ > 1)
      whole_.label = fmt::format("{} to {} ({} files)", whole_.label, last_label_, count_);
    if (!whole_.source) return whole_;
    auto dtype = dtype_of(whole_);
    bool differ = false;
    for (const auto& portion : whole_.portions) {
      if (portion.packing.stored != dtype) dtype = DType::float64;
      differ = differ || !portion.packing.difference(whole_.portions[0].packing).empty();
    }
    if (!differ) whole_.portions.clear();
    whole_.source = make_mosaic(
        {.dtype = dtype, .shape = whole_.shape, .label = whole_.label, .method = "joined"},
        std::move(patches_));
    return whole_;
  }

 private:
  Joining joining_;
  Stored whole_;
  std::vector<Patch> patches_;
  std::string last_label_;
  std::size_t count_ = 0;
};

class Joiner {
 public:
  Joiner(const Stored& first, Joining joining)
      : first_(first),
        shared_from_(joining == Joining::stack ? 0 : 1),
        values_(first, joining),
        coordinates_(first.shape.size()) {
    for (auto axis = shared_from_; axis < first.shape.size(); ++axis) {
      if (const auto& coordinate = first.dimensions[axis].coordinate)
        coordinates_[axis] = values_of(*coordinate);
    }
    if (joining == Joining::stack) return;
    if (const auto& coordinate = first.dimensions[0].coordinate)
      leading_.emplace(*coordinate, joining);
    if (first.dimensions[0].texts) leading_texts_.emplace();
  }

  void add(const Stored& part) {
    if (type_name(part) != type_name(first_))
      disagree(part, "dtype", type_name(part), type_name(first_));
    if (part.shape.size() != first_.shape.size() ||
        !std::ranges::equal(std::span(part.shape).subspan(shared_from_),
                            std::span(first_.shape).subspan(shared_from_)))
      disagree(part, "shape", to_string(part.shape), to_string(first_.shape));
    for (std::size_t axis = 0; axis < part.shape.size(); ++axis) {
      const auto &ours = part.dimensions[axis], &theirs = first_.dimensions[axis];
      if (!ours.name.empty() && !theirs.name.empty() && ours.name != theirs.name)
        disagree(part, "dimension", printable(ours.name), printable(theirs.name));
      if (axis >= shared_from_ && !same_coordinate(ours, axis)) {
        fail<InputError>("{} has other coordinates along {} than {}, so they cannot be joined",
                         part.label, printable(ours.name), first_.label);
      }
    }
    values_.add(part);
    if (shared_from_ == 1) extend_leading(part.dimensions[0]);
  }

  Stored finish() {
    auto whole = values_.finish();
    if (shared_from_ == 0) {
      whole.dimensions.insert(whole.dimensions.begin(), Dimension{});
      return whole;
    }
    auto& leading = whole.dimensions[0] = {first_.dimensions[0].name};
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

  /// One that is not there disagrees with none.
  bool same_coordinate(const Dimension& ours, std::size_t axis) const {
    const auto& theirs = first_.dimensions[axis];
    if ((!ours.texts && !ours.coordinate) || (!theirs.texts && !theirs.coordinate)) return true;
    if (ours.texts || theirs.texts)
      return ours.texts && theirs.texts && *ours.texts == *theirs.texts;
    const auto [a, b] = std::pair(packing_of(*ours.coordinate), packing_of(*theirs.coordinate));
    return a.stored == b.stored && a.scale == b.scale && a.offset == b.offset &&
           a.units == b.units && a.calendar == b.calendar &&
           values_of(*ours.coordinate) == coordinates_[axis];
  }

  /// The joined axis has a coordinate only if every file gives it one.
  void extend_leading(const Dimension& part) {
    if (!part.texts) leading_texts_.reset();
    if (leading_texts_)
      leading_texts_->insert(leading_texts_->end(), part.texts->begin(), part.texts->end());
    if (!part.coordinate) leading_.reset();
    if (!leading_) return;
    const auto [ours, theirs] =
        std::pair(dtype_of(*part.coordinate), dtype_of(*first_.dimensions[0].coordinate));
    if (ours != theirs && !(can_widen(ours, DType::float64) && can_widen(theirs, DType::float64)))
      return leading_.reset();
    leading_->add(*part.coordinate);
  }

  Stored first_;
  std::size_t shared_from_;  ///< The first of the axes that all files have in common.
  Chain values_;
  std::vector<std::vector<std::byte>> coordinates_;  ///< The first file's, along those.
  std::optional<Chain> leading_;
  std::optional<std::vector<std::string>> leading_texts_;
};

}  // namespace

Stored join(std::size_t count, const std::function<Stored(std::size_t)>& open, Joining joining) {
  const auto first = open(0);
  if (first.shape.empty() && joining == Joining::concatenate) {
    fail<InputError>("{} is a single value, with no axis to join along; --stack adds one",
                     first.label);
  }
  Joiner joiner(first, joining);
  joiner.add(first);
  for (std::size_t i = 1; i < count; ++i) joiner.add(open(i));
  return joiner.finish();
}

}  // namespace headrace::storage
