#pragma once

#include "exec/pipeline/pipeline.hpp"
#include "exec/pipeline/read_ahead.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

/// Runs the tasks of one pass, or of one stage, on the workers.
class Runner {
 public:
  /// Takes the memory that lasts from one block to the next.
  Runner(PassContext context, Pools& pools, Arena& host, Arena& device);
  /// Takes the rest, which the other stages may use between its runs.
  void start(Arena host, Arena device, int first_stream = 0);

  const plan::Pass& pass() const { return context_.pass; }
  const Box& share() const { return context_.share; }
  const Seat& seat() const { return context_.seat; }
  void transfer(io::Record& record) { merger_.transfer(record); }
  /// Runs a range of the tasks in a box, and returns where it ended. Those before are wholly done.
  std::int64_t run(const Box& box, std::int64_t first, std::int64_t last, const Pause& pause = {});
  /// After the last task.
  void conclude();

  /// Chooses all the tasks in a box, for one of the two calls below.
  void select(const Box& box, std::vector<WindowPlace> windows, Depth depth = {});
  /// Runs those of several at once. The workers spread over them, and then help with what is left.
  /// One of them first calls `meanwhile`, unless that is empty.
  static void run_together(std::span<Runner* const> runners,
                           const std::function<void()>& meanwhile = {});
  /// Launches them without waiting, if the pass needs no workers.
  void queue(Stream& stream);

 private:
  void load_resident(std::size_t operand, std::byte* host, std::byte* device);

  PassContext context_;
  Pools& pools_;
  Merger merger_;
  Buffers on_host_;
  std::vector<Worker> workers_;
  std::int64_t selected_ = 0;  ///< How many tasks.
  std::unique_ptr<Pipeline> pipeline_;
  std::unique_ptr<ReadAhead> ahead_ = ReadAhead::of(context_);
  std::byte* workspace_ = nullptr;  ///< The first slot's.
};

}  // namespace headrace::exec
