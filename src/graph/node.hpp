// The graph: immutable, typed nodes that share their arguments.
//
// Builders insert every cast and broadcast as a node, so the arguments of an Apply have its shape
// and the dtypes that its body takes, and nothing later needs NumPy's rules.
#pragma once

#include <headrace/tile.hpp>
#include <memory>
#include <variant>
#include <vector>

#include "core/geometry/view.hpp"
#include "core/types/stored.hpp"
#include "graph/checks/hazard.hpp"
#include "graph/operations.hpp"
#include "ops/function.hpp"
#include "ops/reduction.hpp"
#include "ops/scalar.hpp"

namespace headrace::graph {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Labels;
using LabelsPtr = std::shared_ptr<const Labels>;

struct Input {
  std::shared_ptr<const Source> source;  ///< Null for compound values, which never reach a plan.
  StoredPtr stored{};                    ///< If it comes from files.
};
/// An array that was spelt out in the program.
struct Literal {
  std::shared_ptr<const std::vector<std::byte>> bytes;
};
/// One number, with no axes.
struct Constant {
  ops::Scalar value;
  /// If it is a seed that was picked at random, so that any other would do, its number among those
  /// of the process, from 1.
  std::uint64_t draw = 0;
};
/// 0, 1, 2, ... as int64.
struct Iota {};
struct Cast {
  bool keeps_bits = false;  ///< Between dtypes of one size.
};
struct Apply {
  const ops::Function* function;
  std::shared_ptr<const void> owner{};  ///< Of a function that is a user's compiled code.
};
struct Select {
  Selection selection;
};
struct Reshape {};
/// Keeps the reduced axes, with length one. None of them is empty in its argument.
struct Reduce {
  const ops::Reduction* reduction;
  AxisSet axes;
  double ddof;
  /// If not 0, the second argument is an int64 label for each element, which is skipped unless that
  /// is from 0 to below this. The result then has a new first axis, with a row for each label.
  std::int64_t groups = 0;
};

class Kernel;
using KernelPtr = std::shared_ptr<const Kernel>;
/// One output of a kernel: see kernel.hpp.
struct KernelCall {
  KernelPtr kernel;
  std::size_t output = 0;
};

using Operation =
    std::variant<Input, Literal, Constant, Iota, Cast, Apply, Select, Reshape, Reduce, Join,
                 MergeRuns, Take, Gather, Search, Pack, Keep, Guard, Check, Derive, KernelCall>;

/// Of a loop, for the progress of a run.
struct Iteration {
  std::int64_t number = 0;  ///< From 1.
  std::int64_t count = 0;   ///< 0 if it is not known.
};

/// While it lives, the nodes that this thread makes belong to that iteration, unless it is nested.
class Iterating {
 public:
  explicit Iterating(Iteration iteration);
  Iterating(const Iterating&) = delete;
  Iterating& operator=(const Iterating&) = delete;
  ~Iterating();

 private:
  bool is_outermost_;
};

struct Node {
  Operation operation;
  std::vector<NodePtr> arguments{};
  DType dtype = DType::float64;
  Shape shape{};
  bool weak = false;      ///< A Python number, whose dtype yields to an array's.
  std::string warning{};  ///< For any run that computes this node.
  LabelsPtr labels{};     ///< Null if there are none.
  int depth = 0;
  std::uint64_t serial = 0;  ///< Nodes share one only if they differ in their labels alone.
  Iteration iteration{};
  HazardPtr hazard{};
  bool is_unpacked = false;  ///< Whether it is an input with its scale and offset applied.
  // If it was computed ahead, what it came from.
  std::vector<StoredPtr> origins{};
  std::vector<Constant> seeds{};

  template <class T>
  const T* as() const {
    return std::get_if<T>(&operation);
  }
  /// Whether it is computed wherever it is needed, rather than read from some store.
  bool is_fusible() const {
    return is_view() || is_one_of<Constant, Iota, Cast, Apply, Gather, Search, Guard, Check>();
  }
  /// Whether it is computed a block at a time, into a window.
  bool is_windowed() const { return is_one_of<Join, KernelCall>(); }
  template <class... T>
  bool is_one_of() const {
    return (std::holds_alternative<T>(operation) || ...);
  }
  bool is_fresh_seed() const { return as<Constant>() != nullptr && as<Constant>()->draw != 0; }
  bool is_view() const { return as<Select>() != nullptr || as<Reshape>() != nullptr; }
};

/// A plan takes time and memory in proportion, which no budget counts.
constexpr int max_depth = 200000;

/// Throws ProgramError unless an array can have this shape.
void check_shape(const Shape& shape);

/// Checks the limits on shape and depth. An elementwise node gets the labels of its arguments.
NodePtr make(Node node);

NodePtr input(std::shared_ptr<const Source> source);
NodePtr constant(ops::Scalar value, DType dtype);
/// A Python number.
NodePtr number(ops::Scalar value);
inline NodePtr whole_number(std::int64_t value) { return number(ops::Integer{value}); }

/// The same values, but stored by the run that needs them, which ends a pass.
NodePtr kept(const NodePtr& x);

NodePtr with_hazard(const NodePtr& node, HazardPtr hazard);

/// The same values, with other labels or none.
NodePtr relabelled(const Node& node, LabelsPtr labels);
/// The same operation on other arguments.
NodePtr with_arguments(const NodePtr& node, std::vector<NodePtr> arguments);

/// The graph with what `other` gives in the place of a node. Where it gives null, it is asked about
/// the node's arguments. Labels stay.
std::vector<NodePtr> replaced(const std::vector<NodePtr>& roots,
                              const std::function<NodePtr(const NodePtr&)>& other);

/// Every node that the roots need, each once and after its arguments.
std::vector<NodePtr> in_dependency_order(const std::vector<NodePtr>& roots);

}  // namespace headrace::graph
