#include "exec/pipeline/runner.hpp"

namespace headrace::exec {

Runner::Runner(PassContext context, Pools& pools, Arena& host, Arena& device)
    : context_(std::move(context)), pools_(pools), merger_(context_, host) {
  context_.ahead = ahead_.get();
  context_.carve(host, plan::Residence::pass, on_host_);
  context_.resident = on_host_;
  if (context_.pass.copies()) context_.carve(device, plan::Residence::pass, context_.resident);
}

void Runner::start(Arena host, Arena device, int first_stream) {
  const auto& pass = context_.pass;
  for (int i = 0; i < pass.workers; ++i) {
    workers_.push_back({i,
                        {Lane::worker, context_.seat.first_lane + i},
                        {host.take(pass.spare_bytes), static_cast<std::size_t>(pass.spare_bytes)}});
  }
  if (context_.pass.copies()) workspace_ = Arena(device).take(pass.workspace_bytes);
  const PipelineResources resources{
      context_,
      merger_,
      host,
      device,
      std::span(pools_.of(pass).streams).subspan(first_stream, pass.slots),
      first_stream};
  pipeline_ = context_.pass.copies() ? staged_pipeline(resources) : direct_pipeline(resources);
  for (std::size_t i = 0; i < on_host_.size(); ++i) {
    if (on_host_[i] != nullptr) load_resident(i, on_host_[i], context_.resident[i]);
  }
}

void Runner::load_resident(std::size_t operand, std::byte* host, std::byte* device) {
  const auto& described = context_.pass.operands[operand];
  const Box whole = Box::whole(restrict_to(context_.pass.domain, described.varying));
  const auto bytes = context_.bytes_in(operand, whole);

  // Slabs along the first axis that varies are contiguous. Each holds whole chunks.
  Grid slabs = Grid::regular(whole.extent, whole.extent);
  const auto& chunks = context_.stores.source(described.stores[0]).layout().chunks;
  for (std::size_t axis = 0; axis < whole.extent.size(); ++axis) {
    if (!described.varying[axis]) continue;
    auto& cuts = slabs.cuts[axis] =
        chunks.empty() ? Cuts{} : described.view->chunk_cuts(chunks)[axis];
    cuts.period *= ceil_div(cuts.cells(whole.extent[axis]), ceil_div(bytes, MiB));
    break;
  }
  const auto boxes = slabs.cells_in(whole);
  const auto steps = pitches(whole.extent);
  const auto count = std::min(boxes.size(), workers_.size());
  pools_.in_parallel(static_cast<int>(count), [&](std::size_t worker) {
    for (auto i = worker; i < boxes.size(); i += count) {
      context_.read(workers_[worker], operand, boxes[i],
                    host + dot(boxes[i].start, steps) * described.item_bytes);
    }
  });
  if (!context_.pass.copies()) return;
  auto& stream = *pools_.of(context_.pass).streams[0];
  const auto arrived = context_.device.make_event(Timing::off);
  stream.upload(device, host, bytes);
  stream.record(*arrived);
  arrived->wait();
}

void Runner::select(const Box& box, std::vector<WindowPlace> windows, Depth depth) {
  context_.depth = depth;
  context_.windows = std::move(windows);
  selected_ = element_count(context_.tasks.positions_in(box).extent);
  merger_.select(box, 0, selected_);
  if (ahead_) ahead_->select(box, 0, selected_);
}

void Runner::queue(Stream& stream) {
  while (const auto active = merger_.try_begin()) {
    for (const auto& tile : context_.tiles.cells_in(active->task.box)) {
      context_.monitor.check_stop();
      stream.launch(*context_.prepared.kernel,
                    context_.launch_for(tile, tile, tile, {}, workspace_));
      context_.advance(tile);
    }
  }
}

std::int64_t Runner::run(const Box& box, std::int64_t first, std::int64_t last,
                         const Pause& pause) {
  merger_.select(box, first, last, pause);
  if (ahead_) ahead_->select(box, first, last);
  selected_ = last - first;
  run_together(std::array{this});
  return merger_.reached();
}

void Runner::conclude() {
  // The other threads help to merge joint states.
  const bool is_joint = context_.monitor.control().joint_states != nullptr;
  pools_.in_parallel(is_joint ? context_.pass.workers : 1, [this](int number) {
    if (number == 0) merger_.conclude(workers_.at(0));
  });
}

void Runner::run_together(std::span<Runner* const> runners,
                          const std::function<void()>& meanwhile) {
  std::int64_t workers = 1;
  for (const auto* runner : runners) {
    const std::int64_t most = runner->pass().workers;
    workers = std::max(workers, runner->pass().copies() ? most : std::min(most, runner->selected_));
  }
  runners[0]->pools_.in_parallel(static_cast<int>(workers), [&](std::size_t number) {
    try {
      if (number == 0 && meanwhile) meanwhile();
      for (std::size_t turn = 0; turn < runners.size(); ++turn) {
        auto& runner = *runners[(number + turn) % runners.size()];
        if (number < runner.workers_.size()) runner.pipeline_->work(runner.workers_[number]);
      }
    } catch (...) {
      for (auto* runner : runners) runner->merger_.abort();
      throw;
    }
  });
  for (auto* runner : runners) runner->pipeline_->settle();
}

}  // namespace headrace::exec
