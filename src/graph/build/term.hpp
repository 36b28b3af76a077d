// Lets builders write formulas as NumPy would. C++ numbers act as Python's.
#pragma once

#include "graph/build/elementwise.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {

class Term {
 public:
  Term(NodePtr node) : node_(std::move(node)) {}
  template <std::integral T>
  Term(T value) : node_(number(ops::Integer{value})) {}
  Term(double value) : node_(number(value)) {}

  operator const NodePtr&() const { return node_; }
  const Node* operator->() const { return node_.get(); }
  Term as(DType dtype) const { return cast(node_, dtype); }

  friend Term operator+(const Term& a, const Term& b) { return ufunc("add", {a, b}); }
  friend Term operator-(const Term& a, const Term& b) { return ufunc("subtract", {a, b}); }
  friend Term operator*(const Term& a, const Term& b) { return ufunc("multiply", {a, b}); }
  friend Term operator/(const Term& a, const Term& b) { return ufunc("divide", {a, b}); }
  friend Term operator%(const Term& a, const Term& b) { return ufunc("remainder", {a, b}); }
  friend Term operator&(const Term& a, const Term& b) { return ufunc("bitwise_and", {a, b}); }
  friend Term operator|(const Term& a, const Term& b) { return ufunc("bitwise_or", {a, b}); }
  friend Term operator^(const Term& a, const Term& b) { return ufunc("bitwise_xor", {a, b}); }
  friend Term operator<<(const Term& a, const Term& b) { return ufunc("left_shift", {a, b}); }
  friend Term operator>>(const Term& a, const Term& b) { return ufunc("right_shift", {a, b}); }
  friend Term operator<(const Term& a, const Term& b) { return ufunc("less", {a, b}); }
  friend Term operator<=(const Term& a, const Term& b) { return ufunc("less_equal", {a, b}); }
  friend Term operator>(const Term& a, const Term& b) { return ufunc("greater", {a, b}); }
  friend Term operator>=(const Term& a, const Term& b) { return ufunc("greater_equal", {a, b}); }
  friend Term operator~(const Term& a) { return ufunc("invert", {a}); }

 private:
  NodePtr node_;
};

inline Term equal(const Term& a, const Term& b) { return ufunc("equal", {a, b}); }
inline Term floor_divide(const Term& a, const Term& b) { return ufunc("floor_divide", {a, b}); }
inline Term minimum(const Term& a, const Term& b) { return ufunc("minimum", {a, b}); }
inline Term maximum(const Term& a, const Term& b) { return ufunc("maximum", {a, b}); }
inline Term within(const Term& x, const Term& low, const Term& high) {
  return minimum(maximum(x, low), high);
}
inline Term is_nan(const Term& x) { return ufunc("isnan", {x}); }
inline Term where(const Term& test, const Term& a, const Term& b) {
  return ufunc("where", {test, a, b});
}

}  // namespace headrace::graph
