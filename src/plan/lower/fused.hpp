// The fused kernel: elementwise work, with any number of outputs and reductions, as a linear tape.
#pragma once

#include <vector>

#include "core/geometry/shape.hpp"
#include "ops/function.hpp"
#include "ops/reduction.hpp"
#include "ops/scalar.hpp"

namespace headrace::plan {

/// Computes one value for each element of the tile. Its position on the tape names that value.
struct Instruction {
  enum class Code : std::uint8_t {
    load,
    index,
    constant,
    cast,
    reinterpret,
    apply,
    check,        ///< Fails the run if its argument is true. Nothing uses its value.
    gather,       ///< Loads from as far along an axis of the operand as the argument says.
    search_left,  ///< Counts the operand's elements, which are sorted, that are below the argument.
    search_right,  ///< Or that are not above it.
  };

  Code code = Code::constant;
  DType dtype = DType::float64;
  /// For those that read one. A user's compiled code on a GPU has temporaries from this one on: one
  /// for each argument, and then one for its result.
  std::size_t operand = 0;
  ops::Item constant{};
  const ops::Function* function = nullptr;
  std::vector<std::size_t> arguments{};          ///< Earlier values.
  bool uniform = false;                          ///< The same for every element.
  std::shared_ptr<const std::string> message{};  ///< Of a check.

  const ElementKernel* compiled() const {
    return function != nullptr ? function->compiled : nullptr;
  }
};

struct Write {
  std::size_t value = 0;
  std::size_t operand = 0;
};

/// Updates the states in `operand` with a value, reducing over `axes`.
struct Fold {
  std::size_t value = 0;
  std::size_t operand = 0;
  const ops::Reduction* reduction = nullptr;
  AxisSet axes;
  std::optional<std::size_t> position;  ///< The index operand that gives an element's position.
  std::int64_t groups = 0;
  std::optional<std::size_t> label{};  ///< The value that picks a plane of states.
};

struct FusedKernel {
  std::vector<Instruction> tape;
  std::vector<Write> writes;
  std::vector<Fold> folds;
  std::size_t operands = 0;
  Shape domain;
};

/// What the kernel costs one CPU core for each element, without its reductions.
double cpu_ns_per_element(const FusedKernel& kernel);

/// The tape as text, given a name for each operand.
std::vector<std::string> describe(const FusedKernel& kernel, const std::vector<std::string>& names);

}  // namespace headrace::plan
