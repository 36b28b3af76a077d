// A hazard marks an operation that can give a plausible value that is wrong. Builders only set the
// mark: checks.hpp decides, once the results are known, where it must be checked.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/types/dtype.hpp"

namespace headrace::graph {

struct Hazard {
  enum class Kind : std::uint8_t {
    wraps,     ///< Integer arithmetic, or the cast that narrows its result.
    nan_cast,  ///< A cast of floats to integers.
    negative,  ///< A value that must not be below zero.
    infinite,  ///< One that must be finite.
  };

  Kind kind;
  std::string problem{};  ///< For the last two kinds.
  std::string remedy{};   ///< For the first, unless it is to cast an operand.

  // What the program has here, if it is text.
  std::string expression{};
  std::uintptr_t start = 0;  ///< Tells which expressions lie inside others.
  std::size_t operand_start = 0;
  std::size_t operand_end = 0;  ///< Of the operand to cast, within the expression. It may be 0.
};
using HazardPtr = std::shared_ptr<const Hazard>;

HazardPtr hazard(Hazard::Kind kind, std::string problem = {}, std::string remedy = {});

/// Whether that arithmetic is checked: all of it on 8 and 16 bits, and unsigned subtraction.
bool is_checked(std::string_view function, DType dtype);

/// While it lives, the hazards that this thread makes quote this text. `operand` lies within it.
class Quotation {
 public:
  Quotation(std::string_view expression, std::string_view operand);
  Quotation(const Quotation&) = delete;
  Quotation& operator=(const Quotation&) = delete;
  ~Quotation();

 private:
  friend HazardPtr hazard(Hazard::Kind kind, std::string problem, std::string remedy);

  std::string_view expression_;
  std::string_view operand_;
  const Quotation* outer_;
};

}  // namespace headrace::graph
