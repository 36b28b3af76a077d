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
// Where the device decodes an operand, its pieces go to the slot's DecodeQueue, and are decoded
// together before the kernel. Where it encodes one, that follows the kernel. What comes next then
// depends on the outcome, so the slot is parked until a worker waits for it. Up to a quarter of
// them do so even while there are jobs.
//
// Where the device's memory is the host's, a worker reads into the tile and writes from it, with no
// pinned buffer and no copy.
#include <deque>

#include "exec/pipeline/decode_queue.hpp"
#include "exec/pipeline/encoded_tile.hpp"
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
  EncodedPiece encoded{};  ///< It has no sizes unless the device has encoded the piece.
};

/// What a slot does next with its tile.
enum class Step : std::uint8_t { read, decode, read_again, launch, write };

/// How much larger than the host's the device's chunks may be.
constexpr double most_growth = 1.04;

struct Slot {
  Stream* stream = nullptr;
  std::byte* workspace = nullptr;
  Buffers buffers;
  // One for each operand, or null.
  std::vector<std::unique_ptr<DecodeQueue>> decode_queue;
  std::vector<std::unique_ptr<EncodedTile>> encoded;
  std::unique_ptr<Event>
      reached;  ///< Where its stream was when it was last parked, or its task ended.

  // These belong to the worker that advances the slot.
  ActiveTask active;
  std::vector<Box> tiles;
  std::size_t next_tile = 0;
  Step next = Step::read;
  bool was_used = false;  ///< Since the pipeline last settled.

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
        slot.stream = &timed_.emplace_back(
            *stream, context_.device, *trace,
            context_.seat.first_lane + resources.first_stream + static_cast<int>(timed_.size()));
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
        slot.encoded.push_back(context_.pass.operands[i].encoding
                                   ? std::make_unique<EncodedTile>(context_, i, *slot.stream,
                                                                   slot.buffers[i], resources.host,
                                                                   resources.device)
                                   : nullptr);
      }
      slot.reached = context_.device.make_event(Timing::off);
    }
    for (auto& pair : pinned_) {
      for (auto& staging : pair) {
        staging.data = resources.host.take(plan::staging_bytes(context_.pass));
        staging.copied = context_.device.make_event(Timing::off);
      }
    }
  }

  void work(const Worker& worker) override {
    auto& pair = pinned_.at(worker.number);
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
      } else if (!parked_.empty() && (4 * (watchers_ + 1) <= std::ssize(pinned_) ||
                                      (offering_.empty() && !pair[1].in_flight))) {
        resume_parked(worker, lock);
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
    for (auto& slot : slots_) {
      if (std::exchange(slot.was_used, false)) slot.reached->wait();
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

  /// Needs the lock, and releases it.
  void resume_parked(const Worker& worker, std::unique_lock<std::mutex>& lock) {
    auto& slot = *parked_.front();
    parked_.pop_front();
    ++watchers_;
    lock.unlock();
    wait(worker, *slot.reached);
    --watchers_;
    advance(worker, slot);
  }

  /// Needs the lock. Where the device codes, reads come before writes, so that it is kept busy.
  void offer(Slot& slot) {
    const auto writes = [&](const Slot* each) {
      return context_.pass.operands[each->jobs[0].operand].role == Role::write;
    };
    offering_.insert(
        one_by_one_ && !writes(&slot) ? std::ranges::find_if(offering_, writes) : offering_.end(),
        &slot);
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

  void wait(const Worker& worker, Event& event) const {
    const Span span(context_.monitor.trace(), "wait", worker.lane);
    event.wait();
  }

  /// Waits until the buffer is free again.
  void reclaim(const Worker& worker, Staging& staging) {
    if (std::exchange(staging.in_flight, false)) wait(worker, *staging.copied);
    if (const auto job = std::exchange(staging.to_write, {}); job && job->encoded.sizes.empty()) {
      context_.write(worker, job->operand, job->piece, staging.data);
    } else if (job) {
      context_.write_encoded(worker, job->operand, job->piece, job->encoded.sizes, staging.data);
    }
    if (const auto active = std::exchange(staging.to_finish, {})) merger_.finish(worker, *active);
  }

  /// The worker's older buffer, which thereby becomes its newer one.
  Staging& acquire(const Worker& worker) {
    auto& pair = pinned_[worker.number];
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
    const bool reads = context_.pass.operands[job.operand].role == Role::read;
    if (context_.pass.device->shares_host_memory) {
      return slot.stream->visit(job.on_device, bytes, reads ? Visit::write : Visit::read,
                                [&](std::byte* piece) {
                                  if (reads)
                                    return context_.read(worker, job.operand, job.piece, piece);
                                  context_.write(worker, job.operand, job.piece, piece);
                                });
    }
    auto& staging = acquire(worker);
    const auto& decode_queue = slot.decode_queue[job.operand];
    if (!reads) {
      job.encoded.sizes.empty()
          ? slot.stream->download(staging.data, job.on_device, bytes)
          : slot.stream->download(staging.data, job.encoded.on_device, job.encoded.bytes);
      staging.to_write = job;
    } else if (!decode_queue || slot.next != Step::decode ||
               !decode_queue->post(worker, job.piece, job.on_device, staging.data)) {
      context_.read(worker, job.operand, job.piece, staging.data);
      slot.stream->upload(job.on_device, staging.data, bytes);
    }
    release(staging, slot);
  }

  /// Pieces lie one after another in their tile.
  std::vector<Job> jobs_for(const Slot& slot, const Box& tile, std::size_t operand) const {
    std::vector<Job> jobs;
    auto* on_device = slot.buffers[operand];
    const auto varying = context_.pass.operands[operand].varying;
    for (auto& piece : context_.pieces.cells_in(restrict_to(tile, varying))) {
      const auto bytes = context_.bytes_in(operand, piece);
      jobs.push_back({operand, std::move(piece), on_device});
      on_device += bytes;
    }
    return jobs;
  }

  /// The host encodes and writes one piece itself. The others take the device's chunks, unless that
  /// shows those to be too large.
  void take_encoded(const Worker& worker, const Slot& slot, const Box& tile,
                    std::vector<Job>& jobs) {
    const auto middle = std::ssize(jobs) / 2;
    const auto& sample = jobs[middle];
    auto pieces = slot.encoded[sample.operand]->pieces(tile);
    if (pieces.empty()) return;
    auto& staging = acquire(worker);
    slot.stream->download(staging.data, sample.on_device,
                          context_.bytes_in(sample.operand, sample.piece));
    slot.stream->record(*staging.copied);
    wait(worker, *staging.copied);
    const auto by_host = context_.write(worker, sample.operand, sample.piece, staging.data);
    if (static_cast<double>(pieces[middle].bytes) <= most_growth * static_cast<double>(by_host)) {
      for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].encoded = std::move(pieces[i]);
    }
    jobs.erase(jobs.begin() + middle);
  }

  /// Adds the jobs of the slot's next step. Returns whether the step after that must wait for it.
  bool take_step(const Worker& worker, Slot& slot, std::vector<Job>& jobs) {
    const Box& tile = slot.tiles[slot.next_tile];
    const auto step = slot.next;
    slot.next = step == Step::write ? Step::read : static_cast<Step>(static_cast<int>(step) + 1);
    if (step == Step::write) ++slot.next_tile;
    if (step == Step::launch) {
      context_.monitor.check_stop();
      slot.stream->launch(
          *context_.prepared.kernel,
          context_.launch_for(slot.active.task.box, tile, tile, slot.buffers, slot.workspace));
      context_.advance(tile);
    }
    bool parks = false;
    for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
      const auto& [decoding, encoded] = std::tie(slot.decode_queue[i], slot.encoded[i]);
      const auto& operand = context_.pass.operands[i];
      if (step == Step::decode && decoding) parks |= decoding->decode();
      if (step == Step::launch && encoded) {
        encoded->encode(tile);
        parks = true;
      }
      if ((step == Step::read && operand.streams(Role::read)) ||
          (step == Step::read_again && decoding && decoding->has_failed()) ||
          (step == Step::write && operand.streams(Role::write))) {
        auto own = jobs_for(slot, tile, i);
        if (encoded) take_encoded(worker, slot, tile, own);
        std::ranges::move(own, std::back_inserter(jobs));
      }
    }
    return parks;
  }

  /// Moves a slot whose jobs are all queued on to its next ones, or to the end of its task.
  void advance(const Worker& worker, Slot& slot) {
    std::vector<Job> jobs;
    bool parks = false;
    while (jobs.empty() && !parks && slot.next_tile < slot.tiles.size())
      parks = take_step(worker, slot, jobs);
    if (jobs.empty()) slot.stream->record(*slot.reached);
    slot.was_used = true;
    const bool is_done = jobs.empty() && !parks;
    if (is_done && slot.active.states != nullptr) download_states(worker, slot);

    const auto lock = merger_.lock();
    slot.jobs = std::move(jobs);
    slot.taken = slot.queued = 0;
    slot.busy = !is_done;
    if (slot.busy) parks ? parked_.push_back(&slot) : offer(slot);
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
  std::deque<Slot*> parked_;
  std::atomic<int> watchers_ = 0;  ///< The workers that wait for one of those.
  bool one_by_one_ = context_.pass.codes_on_device();
};

}  // namespace

std::unique_ptr<Pipeline> staged_pipeline(const PipelineResources& resources) {
  return std::make_unique<StagedPipeline>(resources);
}

}  // namespace headrace::exec
