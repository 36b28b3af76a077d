// Some shapes depend on values, as that of x[x > 0] does. Their builders have what it takes
// computed at once, so that every node's shape is known, and planning never has to stop.
#pragma once

#include <map>
#include <set>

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

/// The program may be right, but a plan alone cannot be made of it.
class NeedsValues : public ProgramError {
 public:
  using ProgramError::ProgramError;
};

/// An array in a scratch file, which a builder fills on the host.
struct Spill {
  std::shared_ptr<Sink> sink;
  NodePtr node;
};

/// A loop, whose state is stored along with whatever is computed from that.
class Carrier {
 public:
  virtual ~Carrier() = default;
  /// The arrays that are not stored yet.
  virtual std::vector<NodePtr> carried() = 0;
  virtual void replace(const std::map<NodePtr, NodePtr>& stored) = 0;
};

class Evaluator {
 public:
  /// While it lives, this evaluator computes the numbers that this thread's builders must know.
  class InCharge {
   public:
    explicit InCharge(Evaluator& evaluator);
    InCharge(const InCharge&) = delete;
    InCharge& operator=(const InCharge&) = delete;
    ~InCharge();

   private:
    Evaluator* outer_;
  };

  virtual ~Evaluator() = default;

  /// Computes an array, and returns a literal or an input that holds it in C order.
  virtual NodePtr store(const NodePtr& node);
  /// An array that holds zeros at first, and stands for work on `from`.
  virtual Spill spill(DType dtype, std::int64_t length, const NodePtr& from);
  /// Frees up to so many bytes of the host's budget for a builder, until the next run. Returns how
  /// many.
  virtual std::int64_t make_room(std::int64_t bytes) { return bytes; }
  /// Throws Cancelled if the work should end.
  virtual void check_stop() const {}
  /// Whether only a plan is wanted. A mask is then taken to keep everything, and is not computed.
  virtual bool estimates() const { return false; }

  /// The same values, for a builder that has them computed now and counts on a later run meeting
  /// the very same. They are stored, unless they are exact and cheap work on files.
  NodePtr fixed(const NodePtr& node);
  /// The values of a small array. `what` names it in errors.
  std::vector<double> reals(const NodePtr& node, std::string_view what,
                            std::int64_t most = 1 << 20);
  Shape integers(const NodePtr& node);
  /// Of an array with one element. For a plan alone, one that depends on an input is taken to hold.
  bool holds(const NodePtr& condition);
  /// A constant, if it is a function of constants alone. Otherwise the node itself.
  NodePtr settled(const NodePtr& node);
  const Mask& count(const NodePtr& mask);
  /// Frees those that no array needs.
  void forget_masks() { masks_.clear(); }

  /// The arrays that a program has named, and so may well use again.
  std::function<std::set<NodePtr>()> named{};
  Carrier* carrier = nullptr;  ///< The innermost loop that is running.
  std::int64_t guesses = 0;    ///< How many conditions have been taken to hold.

 private:
  template <class T>
  std::vector<T> values(const NodePtr& node);

  std::map<NodePtr, Mask> masks_;
};

/// A constant with the value of a node that has no axes. Any other stays as it is, as does any
/// while no evaluator is in charge.
NodePtr as_constant(const NodePtr& node);

/// Whether its kernels take so long that storing it beats computing it again. Those that
/// `is_stored` hides do not count.
bool is_costly(const NodePtr& node, const std::function<bool(const NodePtr&)>& is_stored = {});

/// Values that were found from an array, which remember its inputs and its seeds.
NodePtr with_origins_of(const NodePtr& values, const NodePtr& from);

/// Fills `to` with the elements from this one on, of what `store` or `spill` gave.
void read_flat(const Node& stored, std::int64_t first, std::span<std::byte> to);

/// x, which rests on a length that was estimated, so that no run can compute it.
NodePtr only_for_explaining(const NodePtr& x);
/// x, but any run that computes it fails with this message if `wrong` is true anywhere.
NodePtr guarded(const NodePtr& x, const NodePtr& wrong, std::string message);
/// The same without a pass of its own, for flags of x's shape, and only for the elements that are
/// computed.
NodePtr failing_where(const NodePtr& x, const NodePtr& wrong, std::string message);

}  // namespace headrace::fn
