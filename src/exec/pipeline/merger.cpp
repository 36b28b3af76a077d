#include "exec/pipeline/merger.hpp"

#include <utility>

#include "exec/pools.hpp"
#include "exec/ranks/joint_states.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::exec {
namespace {

constexpr std::int64_t merge_stretch_bytes = 256 * KiB;

/// The loops run over the accumulator (`from`) and the partial state (`to`).
void merge_loops(const ops::Reducer& reducer, std::byte* accumulator, const std::byte* partial,
                 std::span<const Stride> loops) {
  if (loops.empty()) return reducer.merge(accumulator, partial, 1);
  const Stride loop = loops[0];
  if (loop.from == 1) return reducer.merge(accumulator, partial, loop.count);
  for (std::int64_t i = 0; i < loop.count; ++i) {
    merge_loops(reducer, accumulator + i * loop.from * reducer.state_bytes,
                partial + i * loop.to * reducer.state_bytes, loops.subspan(1));
  }
}

}  // namespace

Merger::Merger(const PassContext& context, Arena& host)
    : context_(context), awaited_(context.pass.operands.size()) {
  const auto& pass = context.pass;
  for (std::size_t i = 0; i < pass.operands.size(); ++i) {
    const auto bytes = plan::accumulator_bytes(pass, pass.operands[i]);
    accumulators_.push_back(host.take(bytes));
    if (pass.operands[i].role != plan::Role::state) continue;
    states_.push_back(i);
    (bytes == 0 ? alone_ : merged_).push_back(i);
  }
  if (states_.empty()) return;
  partials_.resize(pass.partials);
  for (auto& partial : partials_) {
    context.carve(host, plan::Residence::task, partial);
    free_.push_back(&partial);
  }
}

void Merger::select(const Box& box, std::int64_t first, std::int64_t last, Pause pause) {
  box_ = box;
  pause_ = std::move(pause);
  next_ = next_to_merge_ = first;
  last_ = last;
}

std::optional<ActiveTask> Merger::try_begin() {
  if (exhausted() || (free_.empty() && !partials_.empty())) return std::nullopt;
  ActiveTask active{context_.pass.task(next_++, context_.tasks, box_)};
  if (pause_ && pause_()) last_ = next_;
  if (!partials_.empty()) {
    active.states = free_.back();
    free_.pop_back();
  }
  return active;
}

void Merger::finish(const Worker& worker, const ActiveTask& active) {
  if (active.states == nullptr) return;
  for (const auto operand : alone_)
    deliver(worker, operand, active.task.box, (*active.states)[operand]);
  auto held = lock();
  // A reduction's tasks are long and end at about the same time, so this is when few would idle.
  if (!exhausted() && pause_ && pause_()) last_ = next_;
  if (merged_.empty()) {
    free_.push_back(active.states);
    return notify();
  }
  ready_.emplace(active.task.number, active);
  if (std::exchange(merging_, true)) return;
  while (!aborted_ && ready_.contains(next_to_merge_)) {
    const auto oldest = ready_.extract(next_to_merge_++);
    held.unlock();
    merge(worker, oldest.mapped());
    held.lock();
    free_.push_back(oldest.mapped().states);
    notify();
  }
  merging_ = false;
}

void Merger::transfer(io::Record& record) {
  for (const auto number : merged_) {
    record.number(awaited_[number]);
    if (awaited_[number] == 0) continue;
    const auto bytes = plan::accumulator_bytes(context_.pass, context_.pass.operands[number]);
    record.bytes({accumulators_[number], static_cast<std::size_t>(bytes)});
  }
}

void Merger::abort() {
  const auto held = lock();
  aborted_ = true;
  notify();
}

void Merger::merge(const Worker& worker, const ActiveTask& active) {
  const Span span(context_.monitor.trace(), "merge", worker.lane);
  const auto& pass = context_.pass;
  for (const auto number : merged_) {
    const auto& operand = pass.operands[number];
    const Box accumulator = pass.accumulator(operand, active.task.box);
    if (awaited_[number] == 0) {
      operand.reducer.init(accumulators_[number],
                           element_count(accumulator.extent) * operand.planes());
      awaited_[number] = elements_for(operand, accumulator);
    }
    const Box part = restrict_to(active.task.box, operand.varying);
    const auto steps = pitches(accumulator.extent);
    auto* first = accumulators_[number] +
                  (dot(part.start, steps) - dot(accumulator.start, steps)) * operand.item_bytes;
    auto loops = loops_of(dense_part(part), steps);
    loops.push_back(
        {operand.planes(), element_count(accumulator.extent), element_count(part.extent)});
    loops = simplify(std::move(loops));
    const auto merge_rows = [&](std::int64_t row, std::int64_t rows) {
      auto some = loops;
      some[0].count = rows;
      merge_loops(operand.reducer, first + row * loops[0].from * operand.item_bytes,
                  (*active.states)[number] + row * loops[0].to * operand.item_bytes, some);
    };
    // The last tasks end together, and then their workers are free to help.
    const auto stretches = context_.bytes_in(number, part) / merge_stretch_bytes;
    if (pass.workers > 1 && stretches > 1) {
      share_out(loops[0].count, ceil_div(loops[0].count, stretches), merge_rows);
    } else {
      merge_rows(0, loops[0].count);
    }
    awaited_[number] -= element_count(active.task.box.extent);
    if (awaited_[number] == 0) complete(worker, number, accumulator);
  }
}

std::int64_t Merger::elements_for(const plan::Operand& state, const Box& accumulator) const {
  const auto& share = context_.share;
  return element_count(intersection(accumulator, restrict_to(share, state.varying)).extent) *
         element_count(restrict_to(share.extent, ~state.varying));
}

void Merger::complete(const Worker& worker, std::size_t operand, const Box& accumulator) const {
  const auto& state = context_.pass.operands[operand];
  const auto& seat = context_.seat;
  if (seat.peers == nullptr || !context_.pass.exchanges(state))
    return deliver(worker, operand, accumulator, accumulators_[operand]);
  if (seat.withheld == nullptr) return exchange(worker, operand, accumulator);
  seat.withheld->add(
      static_cast<std::int64_t>(operand), dot(accumulator.start, pitches(context_.pass.domain)),
      {accumulators_[operand], static_cast<std::size_t>(context_.bytes_in(operand, accumulator))});
}

void Merger::exchange(const Worker& worker, std::size_t operand, const Box& accumulator) const {
  const auto& state = context_.pass.operands[operand];
  {
    const Span span(context_.monitor.trace(), "exchange", worker.lane);
    merge_across(*context_.seat.peers, context_.pass.division.ranks(), state.reducer,
                 accumulators_[operand],
                 context_.bytes_in(operand, accumulator) / state.item_bytes);
  }
  if (context_.seat.rank == 0) write(worker, operand, accumulator, accumulators_[operand]);
}

void Merger::conclude(const Worker& worker) {
  const auto& pass = context_.pass;
  if (const auto* withheld = context_.seat.withheld) {
    for (const auto& [operand, first, offset, bytes] : withheld->places()) {
      withheld->file().read(offset, {accumulators_.at(operand), static_cast<std::size_t>(bytes)});
      const auto corner =
          context_.tasks.positions_in({unravel(first, pass.domain), Shape(pass.domain.size(), 1)});
      exchange(worker, operand,
               pass.accumulator(pass.operands[operand], context_.tasks.cell(corner.start)));
    }
  }
  if (joint_ == nullptr || context_.seat.rank > 0) return;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    write(worker, states_[i],
          Box::whole(restrict_to(pass.domain, pass.operands[states_[i]].varying)),
          joint_->merged(i));
  }
}

void Merger::deliver(const Worker& worker, std::size_t operand, const Box& box,
                     std::byte* states) const {
  if (joint_ == nullptr) return write(worker, operand, box, states);
  joint_->put(context_.seat.rank, std::ranges::find(states_, operand) - states_.begin(),
              restrict_to(box, context_.pass.operands[operand].varying), states);
}

void Merger::write(const Worker& worker, std::size_t operand, const Box& box,
                   std::byte* states) const {
  const auto& described = context_.pass.operands[operand];
  const auto reduced = element_count(restrict_to(context_.pass.domain, ~described.varying));
  described.reducer.finish(states, context_.bytes_in(operand, box) / described.item_bytes,
                           static_cast<double>(reduced), described.ddof);
  context_.write(worker, operand, box, states);
}

}  // namespace headrace::exec
