#include "jobs/proof.hpp"
#include "core/cf/time_units.hpp"
#include "engine/access.hpp"
#include "functions/fft/fourier_kernel.hpp"
#include "graph/checks/checks.hpp"
#include "graph/inputs.hpp"

#include <sys/xattr.h>

#include <algorithm>
#include <deque>
#include <headrace/functions.hpp>

namespace headrace::jobs {
namespace {

std::string note_for(const Stamped& each) { return "user.headrace.proven-" + each.stamp; }

/// False if Headrace 0.1.0 surely gave the same values for it.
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
  return std::ranges::any_of(graph::stored_inputs(roots), is_interpreted) ||
         std::ranges::any_of(graph::in_dependency_order(roots), was_mended) ||
         graph::with_checks(roots, Overflow::error) != roots;
}

bool may_differ(const std::vector<Stamped>& outputs, const std::string& text, Bindings bindings) {
  // These two are settled while the program is read, and leave no trace in an array.
  if (text.find("<<") != std::string::npos || text.find(".conj") != std::string::npos) return true;
  bindings.lookahead.estimate = true;
  try {
    const Program program(text, bindings);
    return std::ranges::any_of(outputs, [&](const Stamped& each) {
      return may_differ_from_first_release(program[each.output.name]);
    });
  } catch (const ProgramError&) {
    return true;
  }
}

/// netCDF could not open these as 0.1.0 stored them.
bool was_stored_otherwise(const Stamped& each) {
  const auto dtype = raw(stored_array(each.output).value()).dtype();
  return (each.output.file.extension() == ".nc" || each.output.file.extension() == ".nc4") &&
         (dtype == DType::float16 || dtype == DType::boolean || dtype >= DType::complex64);
}

}  // namespace

bool are_proven(const std::vector<Stamped>& outputs) {
  return std::ranges::all_of(outputs, [](const Stamped& each) {
    return !each.needs_proof ||
           ::getxattr(each.output.file.c_str(), note_for(each).c_str(), nullptr, 0) >= 0;
  });
}

void note_proof(const std::vector<Stamped>& outputs) {
  for (const auto& each : outputs)
    ::setxattr(each.output.file.c_str(), note_for(each).c_str(), "1", 1, 0);
}

bool prove(const std::vector<Stamped>& outputs, const std::string& text, Bindings bindings,
           Engine& engine, const RunOptions& watch) {
  if (std::ranges::any_of(outputs, was_stored_otherwise)) return false;
  bindings.lookahead = {&engine, watch};
  bindings.lookahead.scratch = std::filesystem::absolute(outputs[0].output.file).parent_path();
  if (!may_differ(outputs, text, bindings)) return true;

  const Program program(text, bindings);
  std::deque<std::byte> verdicts;
  std::vector<Output> comparisons;
  for (const auto& each : outputs) {
    const auto now = program[each.output.name].values();
    const auto old = stored_array(each.output).value();
    // It was stored either as it is, or packed.
    Array same = false;
    for (const auto& stored : {raw(old).values(), old.values()}) {
      if (stored.dtype() == now.dtype() && stored.shape() == now.shape())
        same = same | all((stored == now) | (isnan(stored) & isnan(now)));
    }
    comparisons.emplace_back(same, std::span(&verdicts.emplace_back(), 1));
  }
  engine.run(comparisons, watch);
  return std::ranges::count(verdicts, std::byte{}) == 0;
}

}  // namespace headrace::jobs
