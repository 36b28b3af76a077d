// A view maps the indices of a domain to those of an array, and moves no data.
//
// It is built from the outside in. For x[2:].reshape(-1)[::3] the view starts as the identity on
// the result, and takes `select` for [::3], `reshape` back to the shape of x[2:], and `select` for
// [2:]. Selections merge, so a view is one selection per reshape that really regroups elements.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "core/geometry/grid.hpp"
#include "core/geometry/region.hpp"

namespace headrace {

/// One index into the inner array: start + step * (index along outer axis `from`). With step 0 it
/// is constant and `from` means nothing.
struct AxisMap {
  std::int64_t start = 0;
  std::int64_t step = 0;
  std::size_t from = 0;

  auto operator<=>(const AxisMap&) const = default;
};

/// A slice, broadcast or transposition: one map for each axis of the inner array. Each outer axis
/// appears at most once; one that does not appear is broadcast.
using Selection = std::vector<AxisMap>;

Selection identity_selection(const Shape& shape);

/// offset + dot(index, strides).
struct Linear {
  std::int64_t offset = 0;
  Shape strides;

  auto operator<=>(const Linear&) const = default;
};

/// `count` indices from `start`, `step` apart.
struct Progression {
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
};

/// The least progression that holds both.
Progression hull(const Progression& a, const Progression& b);

class View {
 public:
  /// The identity on a domain that is not empty.
  explicit View(const Shape& domain);

  View select(const Selection& selection, const Shape& inner) const;
  View reshape(const Shape& inner) const;

  const Shape& domain() const { return layers_.front().outer; }
  /// The axes of the domain on which the element depends. It is broadcast along the others.
  AxisSet varying() const;

  /// The elements of a box of the domain, packed in C order without the broadcast axes.
  Region region(const Box& box) const;

  /// Adds a part of the domain, as parts of the array.
  void map(const Part& part, std::vector<Part>& out) const;
  /// Null if it regroups elements.
  const Selection* selection() const {
    return layers_.size() == 1 ? &layers_[0].selection : nullptr;
  }
  /// The flat index into the array, if that is linear in the domain's indices.
  std::optional<Linear> linear() const;

  /// Where the array's chunks begin along each axis of the domain. Behind a reshape these are the
  /// cuts that split no chunk, or where there are none, cuts of about a chunk.
  std::vector<Cuts> chunk_cuts(const Shape& chunks) const;

  /// For each axis of the array, indices that include all those that the view uses.
  std::vector<Progression> footprint() const;
  /// The same view of an array that holds only `kept`, which includes the footprint.
  View narrowed(const std::vector<Progression>& kept) const;

  auto operator<=>(const View&) const = default;

 private:
  /// The outer shape of each later layer is a reshape of the inner shape of the one before.
  struct Layer {
    Shape outer;
    Selection selection;
    Shape inner;

    auto operator<=>(const Layer&) const = default;
  };

  std::vector<Layer> layers_;
};

}  // namespace headrace
