#include <headrace/batch.hpp>

#include "api/access.hpp"
#include "api/output_plan.hpp"
#include "core/time_units.hpp"
#include "expr/checks.hpp"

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
  const auto was_mended = [](const expr::NodePtr& node) {
    const auto* apply = node->as<expr::Apply>();
    const auto* fourier = node->as<expr::Fourier>();
    // These are uniform's last value, and the real transforms of odd lengths.
    return (apply != nullptr && apply->function == &ops::primitive("next_toward")) ||
           (fourier != nullptr && fourier->kind >= expr::Fourier::Kind::from_real &&
            std::max(node->shape[fourier->axis], node->arguments[0]->shape[fourier->axis]) % 2 ==
                1);
  };
  return std::ranges::any_of(stored_inputs(roots), is_interpreted) ||
         std::ranges::any_of(expr::in_dependency_order(roots), was_mended) ||
         expr::with_checks(roots, Overflow::error) != roots;
}

}  // namespace headrace
