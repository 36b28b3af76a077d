#pragma once

#include "exec/pipeline/pipeline.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

/// Runs the tasks of one pass, or of one stage, on the workers.
class Runner {
 public:
  /// Takes the memory that lasts from one block to the next.
  Runner(PassContext context, Pools& pools, Arena& host, Arena& device);
  /// Takes the rest, which the other stages may use between its runs.
  void start(Arena host, Arena device);

  const plan::Pass& pass() const { return context_.pass; }
  const Box& share() const { return context_.share; }
  void transfer(io::Record& record) { merger_.transfer(record); }
  /// All the tasks in a box, or a range of them. When it returns, they are wholly done.
  void run(const Box& box, Depth depth = {});
  /// Returns where it ended.
  std::int64_t run(const Box& box, std::int64_t first, std::int64_t last, const Pause& pause = {});
  /// The same for a pass that needs no workers, without waiting for it.
  void queue(Stream& stream, const Box& box, Depth depth);

 private:
  void load_resident(std::size_t operand, std::byte* host, std::byte* device);

  PassContext context_;
  Pools& pools_;
  Merger merger_;
  Buffers on_host_;
  std::vector<Worker> workers_;
  std::unique_ptr<Pipeline> pipeline_;
  std::byte* workspace_ = nullptr;  ///< The first slot's.
};

}  // namespace headrace::exec
