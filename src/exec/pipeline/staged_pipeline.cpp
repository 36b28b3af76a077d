// The pipeline of a device with its own memory.
//
//   worker: read -> pinned -+                                   +-> pinned -> write :worker
//   worker: read -> pinned -+-> upload -> kernel -> download ---+-> pinned -> write :worker
//                               (one slot: a tile and a stream)
//
// A slot offers the pieces of its tile as jobs, which any worker takes. Whoever has queued the last
// upload launches the kernel and offers the downloads; whoever has queued the last download offers
// the next tile. The stream keeps these in order, so nobody waits for the kernel there.
//
// A worker alternates between two pinned buffers. It waits only when it needs one again, for the
// event behind that buffer's last copy, and then does what the copy was for. It does so before it
// takes a job, which would otherwise hold up its tile.
//
// Where the device decodes an operand, its pieces go to the slot's decode_queue, and are decoded
// together before the kernel. Where its memory is the host's, a worker reads into the tile and
// writes from it, with no pinned buffer and no copy.
#include <deque>

#include "exec/pipeline/decode_queue.hpp"
#include "exec/pipeline/pipeline.hpp"
#include "exec/timed_stream.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::exec {
namespace {

using plan::Residence;
using plan::Role;

struct Job {
  std::size_t operand;
  Box piece;
  std::byte* on_device;
};

struct Slot {
  Stream* stream = nullptr;
  std::byte* workspace = nullptr;
  Buffers buffers;
  std::vector<std::unique_ptr<DecodeQueue>> decode_queue;  ///< One for each operand, or null.

  // These belong to the worker that advances the slot.
  ActiveTask active;
  std::vector<Box> tiles;
  std::size_t next_tile = 0;
  bool loading = false;

  // These are guarded by the merger's lock.
  bool busy = false;
  std::vector<Job> jobs;
  std::size_t taken = 0;
  std::size_t queued = 0;
};

struct Staging {
  std::byte* data = nullptr;
  std::unique_ptr<Event> copied;
  bool in_flight = false;
  std::optional<Job> to_write;
  std::optional<ActiveTask> to_finish;
};

/// A worker's two pinned buffers, the older one first.
using DoubleBuffer = std::array<Staging, 2>;

class StagedPipeline final : public Pipeline {
 public:
  explicit StagedPipeline(const PipelineResources& resources)
      : context_(resources.context), merger_(resources.merger), pinned_(context_.pass.workers) {
    for (const auto& stream : resources.streams) {
      auto& slot = slots_.emplace_back();
      slot.stream = stream.get();
      if (auto* trace = context_.monitor.trace(); trace != nullptr && trace->is_kept()) {
        slot.stream =
            &timed_.emplace_back(*stream, context_.device, *trace,
                                 resources.first_stream + static_cast<int>(timed_.size()));
      }
      slot.workspace = resources.device.take(context_.pass.workspace_bytes);
      context_.carve(resources.device, Residence::tile, slot.buffers);
      context_.carve(resources.device, Residence::task, slot.buffers);
      for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
        slot.decode_queue.push_back(
            context_.pass.operands[i].decoding
                ? std::make_unique<DecodeQueue>(context_, i, *slot.stream, slot.buffers[i],
                                                resources.host, resources.device)
                : nullptr);
      }
    }
    for (auto& pair : pinned_) {
      for (auto& staging : pair) {
        staging.data = resources.host.take(plan::staging_bytes(context_.pass));
        staging.copied = context_.device.make_event(Timing::off);
      }
    }
  }

  void work(const Worker& worker) override {
    auto& pair = pinned_.at(worker.lane.number);
    auto lock = merger_.lock();
    while (!merger_.aborted()) {
      if (pair[0].in_flight) {
        lock.unlock();
        reclaim(worker, pair[0]);
      } else if (Slot* opened = open_task()) {
        lock.unlock();
        opened->tiles = context_.tiles.cells_in(opened->active.task.box);
        opened->next_tile = 0;
        advance(worker, *opened);
      } else if (!offering_.empty()) {
        Slot* slot = offering_.front();
        const Job& job = take_job();
        lock.unlock();
        queue(worker, *slot, job);
        lock.lock();
        if (++slot->queued < slot->jobs.size()) continue;
        lock.unlock();
        advance(worker, *slot);
      } else if (pair[1].in_flight) {
        std::swap(pair[0], pair[1]);
        continue;
      } else if (merger_.exhausted() && busy_slots_ == 0) {
        return;
      } else {
        merger_.wait(lock);
        continue;
      }
      lock.lock();
    }
  }

  void settle() override {
    // A kernel that writes in place has no copy behind it to wait for.
    auto& event = *pinned_[0][0].copied;
    for (const auto& slot : slots_) {
      slot.stream->record(event);
      event.wait();
      for (const auto& decode_queue : slot.decode_queue) {
        if (decode_queue) decode_queue->check();
      }
    }
    for (auto& stream : timed_) stream.flush();
  }

 private:
  /// Needs the lock.
  Slot* open_task() {
    if (busy_slots_ == slots_.size()) return nullptr;
    auto active = merger_.try_begin();
    if (!active) return nullptr;
    // The slot that has rested longest has the least still queued on its stream.
    while (slots_[open_turn_ % slots_.size()].busy) ++open_turn_;
    auto& slot = slots_[open_turn_++ % slots_.size()];
    slot.busy = true;
    slot.active = std::move(*active);
    ++busy_slots_;
    return &slot;
  }

  /// Needs the lock. Slots take turns, which spreads the copies over the streams. But a decoder is
  /// slow on each tile and fast on many, so then each tile is filled, and under way, before the
  /// next.
  const Job& take_job() {
    auto& slot = *offering_.front();
    const Job& job = slot.jobs[slot.taken++];
    const bool more = slot.taken < slot.jobs.size();
    if (!more || !one_by_one_) offering_.pop_front();
    if (more && !one_by_one_) offering_.push_back(&slot);
    return job;
  }

  /// Waits until the buffer is free again.
  void reclaim(const Worker& worker, Staging& staging) {
    if (std::exchange(staging.in_flight, false)) {
      const Span span(context_.monitor.trace(), "wait", worker.lane);
      staging.copied->wait();
    }
    if (const auto job = std::exchange(staging.to_write, {}))
      context_.write(worker, job->operand, job->piece, staging.data);
    if (const auto active = std::exchange(staging.to_finish, {})) merger_.finish(worker, *active);
  }

  /// The worker's older buffer, which thereby becomes its newer one.
  Staging& acquire(const Worker& worker) {
    auto& pair = pinned_[worker.lane.number];
    reclaim(worker, pair[0]);
    std::swap(pair[0], pair[1]);
    return pair[1];
  }

  static void release(Staging& staging, const Slot& slot) {
    slot.stream->record(*staging.copied);
    staging.in_flight = true;
  }

  void queue(const Worker& worker, const Slot& slot, const Job& job) {
    const auto bytes = context_.bytes_in(job.operand, job.piece);
    if (context_.pass.device->shares_host_memory) {
      return slot.stream->visit(
          job.on_device, bytes, slot.loading ? Visit::write : Visit::read, [&](std::byte* piece) {
            slot.loading ? context_.read(worker, job.operand, job.piece, piece)
                         : context_.write(worker, job.operand, job.piece, piece);
          });
    }
    auto& staging = acquire(worker);
    const auto& decode_queue = slot.decode_queue[job.operand];
    if (!slot.loading) {
      slot.stream->download(staging.data, job.on_device, bytes);
      staging.to_write = job;
    } else if (!decode_queue ||
               !decode_queue->post(worker, job.piece, job.on_device, staging.data)) {
      context_.read(worker, job.operand, job.piece, staging.data);
      slot.stream->upload(job.on_device, staging.data, bytes);
    }
    release(staging, slot);
  }

  /// Pieces lie one after another in their tile.
  std::vector<Job> jobs_for(const Slot& slot, const Box& tile, Role role) const {
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
      const auto& operand = context_.pass.operands[i];
      if (!operand.streams(role)) continue;
      auto* on_device = slot.buffers[i];
      for (auto& piece : context_.pieces.cells_in(restrict_to(tile, operand.varying))) {
        const auto bytes = context_.bytes_in(i, piece);
        jobs.push_back({i, std::move(piece), on_device});
        on_device += bytes;
      }
    }
    return jobs;
  }

  /// Moves a slot whose jobs are all queued on to its next ones, or to the end of its task.
  void advance(const Worker& worker, Slot& slot) {
    std::vector<Job> jobs;
    while (jobs.empty() && (slot.loading || slot.next_tile < slot.tiles.size())) {
      context_.monitor.check_stop();
      const Box& tile = slot.tiles[slot.next_tile];
      if (slot.loading) {
        for (const auto& decode_queue : slot.decode_queue) {
          if (decode_queue) decode_queue->decode(tile);
        }
        slot.stream->launch(
            *context_.prepared.kernel,
            context_.launch_for(slot.active.task.box, tile, tile, slot.buffers, slot.workspace));
        context_.advance(tile);
        ++slot.next_tile;
      }
      slot.loading = !slot.loading;
      jobs = jobs_for(slot, tile, slot.loading ? Role::read : Role::write);
    }
    if (jobs.empty() && slot.active.states != nullptr) download_states(worker, slot);

    const auto lock = merger_.lock();
    slot.jobs = std::move(jobs);
    slot.taken = slot.queued = 0;
    slot.busy = !slot.jobs.empty();
    if (slot.busy) offering_.push_back(&slot);
    if (!slot.busy) --busy_slots_;
    merger_.notify();
  }

  void download_states(const Worker& worker, const Slot& slot) {
    auto& staging = acquire(worker);
    for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
      if (context_.pass.operands[i].role != Role::state) continue;
      slot.stream->download((*slot.active.states)[i], slot.buffers[i],
                            context_.bytes_in(i, slot.active.task.box));
    }
    staging.to_finish = slot.active;
    release(staging, slot);
  }

  const PassContext& context_;
  Merger& merger_;
  std::vector<DoubleBuffer> pinned_;
  std::deque<TimedStream> timed_;
  std::vector<Slot> slots_;
  std::size_t busy_slots_ = 0;
  std::size_t open_turn_ = 0;
  std::deque<Slot*> offering_;  ///< Those with jobs that nobody has taken.
  bool one_by_one_ = context_.pass.decodes_on_device();
};

}  // namespace

std::unique_ptr<Pipeline> staged_pipeline(const PipelineResources& resources) {
  return std::make_unique<StagedPipeline>(resources);
}

}  // namespace headrace::exec
