#include "backends/user_tiles.hpp"

#include "backends/cuda/kernels/windowed.hpp"
#include "backends/cuda/runtime/memory.hpp"
#include "backends/gpu/fused.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

void call_in(const Context& context, const std::function<void()>& code) {
  std::exception_ptr failure;
  const auto status = context.within([&] {
    try {
      code();
    } catch (...) {
      failure = std::current_exception();
    }
    return CUDA_SUCCESS;
  });
  if (failure) std::rethrow_exception(failure);
  driver().check(status, "run your code");
}

[[noreturn]] void refuse_cpu_code(std::string_view name) {
  fail<ProgramError>("{} has no code for a GPU; choose the device auto or cpu", name);
}

/// Before each call a kernel fills the temporaries of its arguments. To the kernels, the result of
/// a call is one more operand.
class SplitTape final : public Executable {
 public:
  SplitTape(plan::FusedKernel kernel, Modules& modules) : context_(modules.context()) {
    for (auto& step : kernel.tape) {
      if (step.compiled() == nullptr) continue;
      if (!step.compiled()->cuda) refuse_cpu_code(step.function->name);
      calls_.push_back(step);
      step = {plan::Instruction::Code::load, step.dtype, step.operand + step.arguments.size()};
    }
    for (const auto& call : calls_) {
      plan::FusedKernel before{kernel.tape, {}, {}, kernel.operands, kernel.domain};
      // A check may need the result of this call, or of a later one.
      for (auto& step : before.tape) {
        if (step.message) step = {.dtype = DType::boolean};
      }
      for (const auto argument : call.arguments)
        before.writes.push_back({argument, call.operand + before.writes.size()});
      kernels_.push_back(gpu::prepare(before, modules));
    }
    kernels_.push_back(gpu::prepare(kernel, modules));
  }

  std::string describe(const Shape& tile) const override {
    return "your code between kernels of " + kernels_.back()->describe(tile);
  }

  void verify() const override { kernels_.back()->verify(); }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      kernels_[i]->launch(queue, launch);
      const auto& call = calls_[i];
      std::vector<const std::byte*> inputs(call.arguments.size());
      for (std::size_t j = 0; j < inputs.size(); ++j)
        inputs[j] = launch.arguments[call.operand + j].data;
      auto* output = launch.arguments[call.operand + inputs.size()].data;
      call_in(context_, [&] {
        call.compiled()->cuda({inputs, output, element_count(launch.extent), stream});
      });
    }
    kernels_.back()->launch(queue, launch);
  }

 private:
  const Context& context_;
  std::vector<plan::Instruction> calls_;
  std::vector<std::unique_ptr<Executable>> kernels_;
};

class Caller final : public Executable {
 public:
  Caller(fn::CustomKernel kernel, const Modules& modules)
      : kernel_(std::move(kernel)), context_(modules.context()) {
    const auto& options = kernel_.code->options;
    if (!kernel_.code->kernel.cuda) refuse_cpu_code(printable(options.name));
    if (modules.settings().block_threads > 0) threads_ = modules.settings().block_threads;
    if (options.threads > 0) threads_ = options.threads;
  }

  std::string describe(const Shape& tile) const override {
    const auto part = kernel_.fitting(tile);
    return fmt::format("your code on tiles of {}, with {} blocks of {} threads", to_string(part),
                       blocks_for(part), threads_);
  }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    const auto copy = [&](const std::byte* from, std::byte* to, std::span<const Stride> loops,
                          std::int64_t item_bytes) {
      for_each_sheet(loops, item_bytes, [&](const Sheet& sheet) {
        copy_rows(context_, stream, from + sheet.from, to + sheet.to, sheet.row_bytes, sheet.rows);
      });
    };
    backends::for_each_tile(kernel_, launch, copy, [&](Tile& tile) {
      tile.stream = stream;
      tile.blocks = blocks_for(tile.output.shape);
      tile.threads = threads_;
      call_in(context_, [&] { kernel_.code->kernel.cuda(tile); });
    });
  }

 private:
  unsigned blocks_for(const Shape& tile) const {
    const auto asked = kernel_.code->options.blocks;
    return asked > 0 ? asked : static_cast<unsigned>(ceil_div(element_count(tile), threads_));
  }

  fn::CustomKernel kernel_;
  const Context& context_;
  unsigned threads_ = 256;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::CustomKernel& kernel, Modules& modules) {
  return std::make_unique<Caller>(kernel, modules);
}

std::unique_ptr<Executable> around_calls(const plan::FusedKernel& kernel, Modules& modules) {
  return std::make_unique<SplitTape>(kernel, modules);
}

}  // namespace headrace::cuda
