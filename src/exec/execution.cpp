#include "exec/execution.hpp"

#include "exec/pipeline.hpp"
#include "plan/footprint.hpp"

namespace headrace::exec {

struct Execution::Current {
  Current(std::size_t pass_number, PassContext pass_context, Pools& pools)
      : number(pass_number),
        context(std::move(pass_context)),
        host(pools.host_arena()),
        device(pools.device_arena()),
        ledger(context, host),
        span(context.monitor.trace(), "pass") {
    const auto& pass = context.pass;
    for (int i = 0; i < pass.workers; ++i) {
      workers.push_back(
          {{Lane::worker, i},
           {host.take(pass.scratch_bytes), static_cast<std::size_t>(pass.scratch_bytes)}});
    }
    const Supplies supplies{context, ledger, host, device, pools.streams().first(pass.slots)};
    pipeline = context.device.staged() ? staged_pipeline(supplies) : direct_pipeline(supplies);
  }

  std::size_t number;
  PassContext context;
  Arena host;
  Arena device;
  Ledger ledger;
  Span span;
  std::vector<Worker> workers;
  std::unique_ptr<Pipeline> pipeline;
};

Execution::Execution(const plan::Plan& plan, Pools& pools, std::vector<Sink*> outputs,
                     std::filesystem::path scratch, Control control, const HeadStart* head_start)
    : plan_(plan),
      pools_(pools),
      head_start_(head_start),
      monitor_(std::move(control)),
      stores_(plan, pools.device(), std::move(outputs), std::move(scratch)) {
  stores_.check_inputs();
  const Span span(monitor_.trace(), "compile");
  for (const auto& pass : plan.passes) {
    monitor_.check_stop();
    prepared_.emplace_back(pass, pools.device());
  }
}

Execution::~Execution() {
  if (!current_) return;
  for (const auto& stream : pools_.streams()) stream->drain();
}

void Execution::run_all() {
  for (std::size_t number = 0; number < plan_.passes.size(); ++number) {
    begin_pass(number);
    run_tasks(0, plan_.passes[number].tasks.count());
    end_pass();
  }
  stores_.check_inputs();
}

void Execution::begin_pass(std::size_t number) {
  const auto& pass = plan_.passes.at(number);
  stores_.open_for(number);
  monitor_.begin_pass(number, element_count(pass.domain));
  current_ = std::make_unique<Current>(
      number,
      PassContext{pass, prepared_[number], pools_.device(), stores_, monitor_, head_start_, {}},
      pools_);
  auto& context = current_->context;
  Buffers on_host;
  context.carve(current_->host, plan::Residence::pass, on_host);
  context.resident = on_host;
  if (plan_.staged) context.carve(current_->device, plan::Residence::pass, context.resident);
  for (std::size_t i = 0; i < on_host.size(); ++i) {
    if (on_host[i] != nullptr) load_resident(i, on_host[i], context.resident[i]);
  }
}

void Execution::load_resident(std::size_t operand, std::byte* host, std::byte* device) {
  const auto& context = current_->context;
  const auto& described = context.pass.operands[operand];
  const Box whole = Box::whole(restrict_to(context.pass.domain, described.varying));
  const auto bytes = context.bytes_in(operand, whole);

  // Slabs along the first axis that varies are contiguous. Each holds whole chunks.
  Grid slabs = Grid::regular(whole.extent, whole.extent);
  const auto& chunks = stores_.source(described.stores[0]).layout().chunks;
  for (std::size_t axis = 0; axis < whole.extent.size(); ++axis) {
    if (!described.varying[axis]) continue;
    auto& cuts = slabs.cuts[axis] =
        chunks.empty() ? Cuts{} : described.view->chunk_cuts(chunks)[axis];
    cuts.period *= ceil_div(cuts.cells(whole.extent[axis]), ceil_div(bytes, MiB));
    break;
  }
  const auto boxes = slabs.cells_in(whole);
  const auto steps = pitches(whole.extent);
  const auto count = std::min(boxes.size(), current_->workers.size());
  pools_.in_parallel(static_cast<int>(count), [&](std::size_t worker) {
    for (auto i = worker; i < boxes.size(); i += count) {
      context.read(current_->workers[worker], operand, boxes[i],
                   host + dot(boxes[i].start, steps) * described.item_bytes);
    }
  });
  if (!plan_.staged) return;
  auto& stream = *pools_.streams()[0];
  const auto arrived = pools_.device().make_event(Timing::off);
  stream.upload(device, host, bytes);
  stream.record(*arrived);
  arrived->wait();
}

void Execution::run_tasks(std::int64_t first, std::int64_t last) {
  current_->ledger.select(first, last);
  pools_.in_parallel(current_->context.pass.workers, [&](int number) {
    try {
      current_->pipeline->work(current_->workers[number]);
    } catch (...) {
      current_->ledger.abort();
      throw;
    }
  });
  current_->pipeline->settle();
}

void Execution::end_pass() {
  const auto number = current_->number;
  current_.reset();
  stores_.close_after(number);
}

}  // namespace headrace::exec
