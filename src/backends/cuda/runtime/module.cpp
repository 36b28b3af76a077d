#include "backends/cuda/runtime/module.hpp"

#include <bit>
#include <cstring>

#include "backends/cuda/runtime/compiler.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "codegen/cuda_dialect.hpp"

namespace headrace::cuda {
namespace {

constexpr std::int64_t warp_threads = 32;

class Function final : public gpu::Entry {
 public:
  Function(const Context& context, CUfunction function) : context_(context), function_(function) {}

  gpu::Occupancy occupancy(int wanted, std::int64_t shared_bytes_per_thread) const override {
    int blocks = 0;
    int threads = 0;
    context_.call("size a launch", &Driver::cuOccupancyMaxPotentialBlockSize, &blocks, &threads,
                  function_, nullptr, shared_bytes_per_thread * 1024, wanted > 0 ? wanted : 512);
    threads = static_cast<int>(std::bit_floor<unsigned>(threads));
    const auto resident = [&](int count) {
      context_.call("size a launch", &Driver::cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
                    function_, count, shared_bytes_per_thread * count);
      return blocks * context_.gpu().multiprocessors;
    };
    if (wanted > threads && resident(wanted) > 0) threads = wanted;
    return {threads, resident(threads), warp_threads};
  }

  void launch(exec::Stream& stream, const gpu::Call& call) const override {
    std::vector<std::int64_t> words;
    words.reserve(call.addresses.size() + call.words.size());
    for (const auto& address : call.addresses)
      words.push_back(reinterpret_cast<std::intptr_t>(address.place) + address.offset);
    words.insert(words.end(), call.words.begin(), call.words.end());
    void* arguments = words.data();
    context_.call("launch a kernel", &Driver::cuLaunchKernel, function_, call.blocks, call.splits,
                  1, call.threads, 1, 1, call.shared_bytes, handle_of(stream), &arguments, nullptr);
  }

 private:
  const Context& context_;
  CUfunction function_;
};

/// It lies in the host's memory, so no copy is needed.
class MappedAlarm final : public gpu::Alarm {
 public:
  explicit MappedAlarm(const Context& context) : context_(context) {
    context_.call("allocate", &Driver::cuMemHostAlloc, &word_, sizeof(std::uint32_t),
                  CU_MEMHOSTALLOC_DEVICEMAP);
    std::memset(word_, 0, sizeof(std::uint32_t));
  }
  MappedAlarm(const MappedAlarm&) = delete;
  MappedAlarm& operator=(const MappedAlarm&) = delete;
  ~MappedAlarm() override { context_.attempt(&Driver::cuMemFreeHost, word_); }

  void watch(exec::Stream& /*stream*/, const std::function<void(gpu::Address)>& launches) override {
    launches({static_cast<const std::byte*>(word_)});
  }
  std::uint32_t value() const override {
    return *static_cast<volatile const std::uint32_t*>(word_);
  }

 private:
  const Context& context_;
  void* word_ = nullptr;
};

}  // namespace

Modules::Modules(const Context& context, Settings settings)
    : context_(context),
      settings_(std::move(settings)),
      vendor_(std::make_unique<Vendor>(context)) {}

Modules::~Modules() {
  for (const auto& [source, module] : loaded_) {
    if (module.handle != nullptr) context_.attempt(&Driver::cuModuleUnload, module.handle);
  }
}

std::unique_ptr<gpu::Entry> Modules::entry(const codegen::Source& source, const std::string& name) {
  return std::make_unique<Function>(context_, function(source, name));
}

std::unique_ptr<gpu::Alarm> Modules::make_alarm() {
  return std::make_unique<MappedAlarm>(context_);
}

CUfunction Modules::function(const codegen::Source& source, const std::string& name) {
  std::unique_lock listing(listing_);
  auto& module = loaded_[source.identity()];
  listing.unlock();
  const std::scoped_lock loading(module.loading);
  if (module.handle == nullptr) {
    const auto code =
        compile(codegen::cuda_text(source), context_.gpu().architecture, settings_.cache);
    CUmodule handle = nullptr;
    context_.call("load a kernel", &Driver::cuModuleLoadData, &handle, code.data());
    module.handle = handle;
  }
  CUfunction function = nullptr;
  context_.call("load a kernel", &Driver::cuModuleGetFunction, &function, module.handle,
                name.c_str());
  return function;
}

}  // namespace headrace::cuda
