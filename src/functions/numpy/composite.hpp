// Elementwise functions that have options, built from those in the table.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// Either bound may be null.
NodePtr clip(const NodePtr& x, NodePtr low, NodePtr high);
NodePtr round(const NodePtr& x, std::int64_t decimals);
/// From floats of one dtype, bit for bit.
NodePtr complex_of(const NodePtr& real, const NodePtr& imaginary);
NodePtr angle(const NodePtr& z);

/// Null stands for NumPy's default.
struct Replacements {
  NodePtr nan{};
  NodePtr posinf{};
  NodePtr neginf{};
};
NodePtr nan_to_num(const NodePtr& x, const Replacements& with);

NodePtr isclose(const NodePtr& a, const NodePtr& b, const Tolerance& tolerance);
NodePtr nextafter(const NodePtr& from, const NodePtr& to);

}  // namespace headrace::fn
