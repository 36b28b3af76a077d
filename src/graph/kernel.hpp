// The contract of an operation whose result at one index needs elements at others.
//
// The planner and the scheduler know such an operation only through this class. They hold the part
// of each input that is needed in a window, in the device's memory, and launch the kernel on tiles
// of its outputs. A kernel never reads or writes a file, starts no thread and allocates nothing.
//
// The least that a kernel gives is its name, its parameters, its cost and `run`. A difference of
// neighbours also overrides `footprint`, to say that index i needs the indices i and i + 1.
#pragma once

#include <bit>
#include <functional>

#include "graph/launch.hpp"
#include "graph/node.hpp"

namespace headrace::graph {

/// The indices along one axis of an input that index i along axis `from` of a domain needs: those
/// from pace * i + low to pace * i + high, both rounded down, as far as they exist.
struct AxisRange {
  std::size_t from = 0;
  double pace = 0;
  double low = 0;
  double high = 0;

  static AxisRange whole(std::int64_t length) { return {.high = static_cast<double>(length - 1)}; }
  bool moves() const { return pace != 0; }
  double spread() const { return high - low; }
};

std::vector<AxisRange> identity_ranges(std::size_t rank);
std::vector<AxisRange> ranges_of(const Selection& selection);
/// What a box of the domain needs of an array of this shape. It may be empty.
Box box_of(const std::vector<AxisRange>& ranges, const Box& box, const Shape& shape);

/// The part of one input that a box of the outputs needs. It is regular if it has `ranges`, and
/// then its window can slide from one block to the next. Otherwise it has the two functions.
struct Footprint {
  std::vector<AxisRange> ranges{};  ///< One for each axis of the input.
  /// Which element a launch's argument gives for an index of the outputs, unless it is the one at
  /// that same index.
  std::optional<Selection> selection{};
  std::optional<std::size_t> summed_axis{};  ///< The one that runs along the kernel's depth.
  /// Whether it cannot share a window with the first input, even if both are one array.
  bool is_separate = false;
  /// Whether a launch's argument goes by the input's own indices, as that of an irregular one does.
  bool is_by_own_index = false;

  /// Any function will do that gives no less for a larger box. What lies outside the input is
  /// ignored.
  std::function<Box(const Box&)> box{};
  /// The most that it gives for a box of this extent, wherever that lies.
  std::function<Shape(const Shape&)> largest{};

  bool is_regular() const { return !box; }
  /// Through a selection. What that leaves constant is needed whole.
  static Footprint through(Selection selection, const Shape& input);
};

/// What kernels may count on, on one device.
struct Limits {
  bool has_own_memory = false;  ///< Whether the device works in other memory than the host's.
  int threads = 1;
  std::int64_t tile_bytes = 0;       ///< If the user has set a size.
  std::int64_t window_bytes = 0;     ///< For all the windows of one kernel.
  std::int64_t table_bytes = 0;      ///< For what both the host and the device must hold.
  std::int64_t workspace_bytes = 0;  ///< For each launch that is under way.

  std::int64_t elements(const NodePtr& like) const { return window_bytes / width(like->dtype); }
};

/// It is immutable once a node has it.
class Kernel : public std::enable_shared_from_this<Kernel> {
 public:
  /// State that launches hand on along an axis, as a running sum does. They then come in order, and
  /// the one that starts at index 0 starts afresh. The state is their last argument.
  struct Carry {
    std::size_t axis = 0;
    std::int64_t length = 1;  ///< How many numbers each line has, of the first output's dtype.
  };

  struct Substitute {
    KernelPtr kernel;
    NodePtr values;  ///< The node's, from that kernel and casts.
  };

  Kernel(Shape domain, std::vector<DType> dtypes)
      : shape(std::move(domain)), outputs(std::move(dtypes)) {}
  virtual ~Kernel() = default;

  // What it computes.
  virtual std::string name() const = 0;
  /// Kernels with the same name, parameters, inputs and outputs are taken for one. Checkpoints
  /// record these, so their meaning must not change between releases.
  virtual Shape parameters() const = 0;
  /// By default, the same indices.
  virtual Footprint footprint(std::size_t input) const;
  /// Given flags on some elements of an input, those of the outputs that depend on them. It keeps a
  /// value that has overflowed from being missed. By default, one flag sets them all.
  virtual NodePtr reached(std::size_t input, const NodePtr& flags) const;

  // How it fits a device.
  /// The node's values from a graph of smaller operations, if it does not fit these limits. It is
  /// asked only of a kernel with one output.
  virtual NodePtr split(const NodePtr& node, const Limits& /*limits*/) const { return node; }
  /// Another kernel, if a GPU runs that faster. It is taken instead of `split` if the GPU has it,
  /// whether or not it has this one.
  virtual std::optional<Substitute> for_gpu(const Node& /*node*/, const Limits& /*limits*/) const {
    return std::nullopt;
  }
  /// A copy with what depends on the limits settled, such as the size of a batch.
  virtual KernelPtr fitted(const Node& /*node*/, const Limits& /*limits*/) const {
    return shared_from_this();
  }
  /// If it is what keeps a pass from fitting this many bytes, why.
  virtual std::string obstacle(std::int64_t /*room_bytes*/) const { return {}; }

  // What it costs.
  /// On one core, for each element of `shape`.
  virtual double cpu_ns_per_element() const = 0;
  /// What one of several workers takes of a box of this extent.
  virtual Shape tile_for(const Shape& extent, int workers) const;
  /// How many times as long it takes for being cut into such tiles, and turns of this depth.
  virtual double slowdown(const Shape& /*tile*/, std::int64_t /*depth*/) const { return 1; }
  /// How many calls of a library a box of this extent takes, if each has a cost of its own.
  virtual std::int64_t library_calls(const Shape& /*extent*/) const { return 0; }

  /// Its line of `--explain`, given a name for each argument of a launch.
  virtual std::string describe(const std::vector<std::string>& names) const;

  /// Code for the CPU, which serves wherever a back end has registered none. A launch's arguments
  /// are the inputs, the outputs and the state. Several threads call it at once.
  virtual void run(const Launch& launch) const;
  /// Of each such launch.
  virtual std::int64_t workspace_bytes() const { return 0; }
  /// Null unless it is a user's compiled code, which nothing but its address identifies.
  virtual const TileKernel* user_code() const { return nullptr; }

  Shape shape;                          ///< Of each output.
  std::vector<DType> outputs;           ///< One launch writes them all.
  AxisSet whole_axes{};                 ///< Those that no launch cuts.
  Shape cell = Shape(shape.size(), 1);  ///< A launch has whole cells of a grid with this spacing.
  std::optional<Carry> carry{};
  /// If not 0, it sums over one more axis of this length. A launch has a stretch of that, and the
  /// one that starts at 0 starts afresh.
  std::int64_t depth = 0;
  /// If its output is labels, which number things from 1 up to this without a gap, or are 0.
  std::optional<std::int64_t> largest_label{};
  /// How many times as long a core would take by the method of the GPUs, if its own is better.
  double gpu_handicap = 1;
  bool is_cheap_to_repeat = false;  ///< Whether computing it again may beat storing its result.
  bool is_compute_bound = false;    ///< Whether a core runs it near its peak rate of arithmetic.
  bool loads_library = false;       ///< Whether preparing it takes long.
  bool blocks_queue = false;        ///< Whether a launch holds up the thread that queues it.
};

template <class Derived>
bool is_a(const Kernel& kernel) {
  return dynamic_cast<const Derived*>(&kernel) != nullptr;
}

/// For `Kernel::parameters`.
template <class T>
std::int64_t word_of(T value) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<std::int64_t>(value);
  } else {
    return static_cast<std::int64_t>(value);
  }
}

/// The node of one of the kernel's outputs. No argument is empty.
NodePtr call(KernelPtr kernel, std::vector<NodePtr> arguments, std::size_t output = 0);

/// Null unless the node calls a kernel.
const Kernel* kernel_of(const Node& node);

}  // namespace headrace::graph
