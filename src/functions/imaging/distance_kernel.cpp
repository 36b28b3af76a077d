#include <cmath>

#include "core/errors.hpp"
#include "functions/imaging/distance.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::distance {
#include "functions/imaging/distance.inc"
constexpr std::string_view text =
#include "generated/distance.inc.text"
    ;
}  // namespace headrace::ops::portable::distance
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {

NodePtr euclidean_distances(const NodePtr& mask, const std::vector<double>& spacing) {
  const auto& shape = mask->shape;
  NodePtr squares = where(cast(mask, DType::boolean), INFINITY, 0.0);
  // The first axis comes last, so that the others are done as the frames are read.
  for (auto axis = shape.size(); axis-- > 0 && element_count(shape) > 0;) {
    if (shape[axis] > INT32_MAX)
      fail<ProgramError>("distances are found along at most 2**31 elements");
    const ops::portable::distance::Settings given{
        word_of(PortableKernel::most_axes - shape.size() + axis), spacing[axis]};
    auto kernel = std::make_shared<PortableKernel>("distances", HR_PORTABLE(distance, distances),
                                                   given, shape, DType::float64);
    kernel->needs = {{identity_ranges(shape.size())}};
    kernel->whole_axes.set(axis);
    kernel->thread_extent = restrict_to(shape, kernel->whole_axes);
    kernel->element_ns = 15;
    squares = PortableKernel::call(kernel, {squares});
  }
  return with_axes_of(ufunc("sqrt", {squares}), *mask);
}

}  // namespace headrace::fn
