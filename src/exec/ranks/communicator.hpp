#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/geometry/shape.hpp"
#include "ops/reduction.hpp"

namespace headrace::exec {

/// Those that run one pass between them, as one of them sees it: processes, or the GPUs of one.
class Peers {
 public:
  /// The most that `send` takes.
  static constexpr std::int64_t message_bytes = 256 * KiB;

  virtual ~Peers() = default;

  virtual int rank() const = 0;
  // These wait for the other, and throw if that has failed.
  virtual void send(int to, std::span<const std::byte> bytes) = 0;
  /// What it returns lasts until the next call.
  virtual const std::byte* receive(int from, std::int64_t bytes) = 0;
};

/// The processes that run one plan between them. `mpi` implements it. While it waits for other
/// ranks, it throws what `check` does, or Cancelled.
class Communicator : public Peers {
 public:
  virtual int size() const = 0;
  /// Leaves every rank with the bitwise or of what all have.
  virtual void unite(std::span<std::byte> bytes) = 0;

  /// On the first rank, throws what another has reported. Any thread may call it.
  virtual void check() = 0;
  /// Returns only on the first rank, or if that has not ended the job within a few seconds.
  virtual void report(const std::exception& error) = 0;
  [[noreturn]] virtual void abort(int status) = 0;

  std::stop_token stop;
};

// All ranks call these.
void meet(Communicator& communicator);
/// Whether it holds for any rank. Without a communicator, this is the only one.
bool on_any_rank(Communicator* communicator, bool holds);
/// What each rank gave.
std::vector<std::string> gather(Communicator& communicator, std::string_view mine);
std::vector<Shape> gather(Communicator& communicator, const Shape& mine);

/// Merges the states of the first `ranks` ranks, which all call it, into those of the first. The
/// order is a fixed tree.
void merge_across(Peers& peers, int ranks, const ops::Reducer& reducer, std::byte* states,
                  std::int64_t count);

}  // namespace headrace::exec
