#include "exec/pipeline.hpp"

namespace headrace::exec {
namespace {

using plan::Residence;
using plan::Role;

class DirectPipeline final : public Pipeline {
 public:
  explicit DirectPipeline(const Supplies& supplies)
      : context_(supplies.context), ledger_(supplies.ledger) {
    for (const auto& stream : supplies.streams) {
      auto& slot = slots_.emplace_back(
          Slot{stream.get(), supplies.host.take(context_.pass.workspace_bytes), {}});
      context_.carve(supplies.host, Residence::tile, slot.buffers);
    }
  }

  void work(const Worker& worker) override {
    auto& slot = slots_.at(worker.lane.number);
    while (const auto ticket = next()) {
      for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
        if (context_.pass.operands[i].role == Role::state) slot.buffers[i] = (*ticket->states)[i];
      }
      for (const auto& tile : context_.tiles.cells_in(ticket->task.box)) {
        run_tile(worker, slot, ticket->task.box, tile);
      }
      ledger_.finish(worker, *ticket);
    }
  }

 private:
  struct Slot {
    Stream* stream;
    std::byte* workspace;
    Buffers buffers;
  };

  std::optional<Ticket> next() {
    auto lock = ledger_.lock();
    for (; !ledger_.aborted() && !ledger_.exhausted(); ledger_.wait(lock)) {
      if (auto ticket = ledger_.try_begin()) return ticket;
    }
    return std::nullopt;
  }

  void run_tile(const Worker& worker, const Slot& slot, const Box& task, const Box& tile) const {
    const auto& operands = context_.pass.operands;
    context_.monitor.check_stop();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].streams(Role::read)) context_.read(worker, i, tile, slot.buffers[i]);
    }
    {
      const Span span(context_.monitor.trace(), "kernel", worker.lane);
      // A tile is one piece, unless its input is cold.
      for (const auto& piece : context_.pieces.cells_in(tile)) {
        slot.stream->launch(*context_.prepared.kernel,
                            context_.launch_for(task, tile, piece, slot.buffers, slot.workspace));
      }
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].streams(Role::write)) context_.write(worker, i, tile, slot.buffers[i]);
    }
    context_.advance(tile);
  }

  const PassContext& context_;
  Ledger& ledger_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Pipeline> direct_pipeline(const Supplies& supplies) {
  return std::make_unique<DirectPipeline>(supplies);
}

}  // namespace headrace::exec
