// Some shapes depend on values, as that of x[x > 0] does. Their builders have what it takes
// computed at once, so that every node's shape is known, and planning never has to stop.
#pragma once

#include <map>
#include "functions/builders.hpp"

namespace headrace::fn {

/// A mask as it was counted. It is stored, since computing it again on another device, or from a
/// sum that was tiled otherwise, might not give the same count.
struct Mask {
  NodePtr flat;
  NodePtr counts;  ///< As `Pack` takes them.
  std::int64_t total = 0;
  std::optional<Shape> positions{};  ///< Of those that it keeps, if it is small.
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Computes an array, and returns a literal or an input that holds it in C order.
  virtual NodePtr store(const NodePtr& node);
  /// Whether only a plan is wanted. A mask is then taken to keep everything, and is not computed.
  virtual bool estimates() const { return false; }

  /// The values of a small array. `what` names it in errors.
  std::vector<double> reals(const NodePtr& node, std::string_view what);
  Shape integers(const NodePtr& node);
  /// A constant, if it is a function of constants alone. Otherwise the node itself.
  NodePtr settled(const NodePtr& node);
  const Mask& count(const NodePtr& mask);
  /// Frees those that no array needs.
  void forget_masks() { masks_.clear(); }

 private:
  template <class T>
  std::vector<T> values(const NodePtr& node);

  std::map<NodePtr, Mask> masks_;
};

/// x, but any run that computes it fails with this message if `wrong` is true anywhere.
NodePtr guarded(const NodePtr& x, const NodePtr& wrong, std::string message);

}  // namespace headrace::fn
