#include <headrace/batch.hpp>

#include "core/cf/time_units.hpp"
#include "engine/access.hpp"
#include "functions/fft/fourier_kernel.hpp"
#include "graph/checks/checks.hpp"
#include "graph/inputs.hpp"

namespace headrace {

bool may_differ_from_first_release(const Array& array) {
  const std::vector roots{node_of(array)};
  const auto is_interpreted = [](const StoredPtr& input) {
    const auto packing = input->packing();
    // Big-endian integers of an odd number of bits lost their sign.
    return input->source->layout().method.find("unusual datatype") != std::string::npos ||
           packing.changes_values() || !input->portions.empty() || is_time_units(packing.units) ||
           packing.units.find("since") != std::string::npos;
  };
  const auto was_mended = [](const graph::NodePtr& node) {
    const auto* apply = node->as<graph::Apply>();
    const auto* transform = dynamic_cast<const fn::FourierKernel*>(kernel_of(*node));
    // These are uniform's last value, and the real transforms of odd lengths.
    return (apply != nullptr && apply->function == &ops::primitive("next_toward")) ||
           (transform != nullptr && transform->fourier.kind >= fn::Fourier::Kind::from_real &&
            transform->length() % 2 == 1);
  };
  return std::ranges::any_of(stored_inputs(roots), is_interpreted) ||
         std::ranges::any_of(graph::in_dependency_order(roots), was_mended) ||
         graph::with_checks(roots, Overflow::error) != roots;
}

}  // namespace headrace
