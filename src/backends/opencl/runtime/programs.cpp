#include "backends/opencl/runtime/programs.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/opencl/runtime/stream.hpp"
#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

/// OpenCL does not say how many threads a compute unit holds. No GPU's holds more than this, and
/// launching more than it holds costs little.
constexpr std::int64_t threads_per_unit = 2048;
constexpr std::int64_t usual_threads = 256;
/// Where a unit is a core, these are enough for a block that is slow to hold up no other core.
constexpr std::int64_t blocks_per_core = 4;

std::int64_t power_of_two_within(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(1, n)));
}

class KernelEntry final : public gpu::Entry {
 public:
  KernelEntry(const Programs& programs, Owned<cl_kernel> kernel, bool has_argument_buffer)
      : programs_(programs), kernel_(std::move(kernel)), has_buffer_(has_argument_buffer) {}

  gpu::Occupancy occupancy(int wanted, std::int64_t shared_bytes_per_thread) const override {
    const auto& device = programs_.context().properties;
    const auto own = [&](cl_kernel_work_group_info what) {
      return static_cast<std::int64_t>(
          queried<std::size_t>(api().clGetKernelWorkGroupInfo, kernel_.get(), device.id, what));
    };
    auto threads = std::min<std::int64_t>({wanted > 0 ? wanted : usual_threads,
                                           device.group_threads, own(CL_KERNEL_WORK_GROUP_SIZE)});
    // Half of the local memory lets two groups share a unit, and leaves the driver its part.
    if (shared_bytes_per_thread > 0)
      threads = std::min(threads, device.local_bytes / 2 / shared_bytes_per_thread);
    threads = power_of_two_within(threads);
    if (device.is_serial) return {threads, blocks_per_core * device.units, 1};
    return {
        threads, device.units * ceil_div(threads_per_unit, threads),
        power_of_two_within(std::min(threads, own(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)))};
  }

  /// See `codegen::has_argument_buffer`.
  void launch(exec::Stream& stream, const gpu::Call& call) const override {
    std::vector<std::int64_t> words;
    std::vector<cl_mem> buffers;
    for (const auto& address : call.addresses) {
      const auto location = programs_.memory().locate(address.place);
      words.push_back(location.offset + address.offset);
      buffers.push_back(location.buffer);
    }
    words.insert(words.end(), call.words.begin(), call.words.end());
    const auto held =
        has_buffer_
            ? created("launch a kernel", api().clCreateBuffer, programs_.context().handle(),
                      CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 8 * words.size(), words.data())
            : nullptr;
    const auto size = [](std::int64_t n) { return static_cast<std::size_t>(n); };
    const std::array all{size(call.blocks * call.threads), size(call.splits)};
    const std::array group{size(call.threads), size(1)};

    const std::scoped_lock lock(mutex_);
    cl_uint number = 0;
    const auto add = [&](std::size_t bytes, const void* value) {
      check(api().clSetKernelArg(kernel_.get(), number++, bytes, value), "launch a kernel");
    };
    const auto add_buffer = [&](cl_mem buffer) { add(sizeof(cl_mem), &buffer); };
    held ? add_buffer(held.get()) : add(8 * words.size(), words.data());
    add(std::max<std::int64_t>(call.shared_bytes, 16), nullptr);
    std::ranges::for_each(buffers, add_buffer);
    check(api().clEnqueueNDRangeKernel(Stream::queue_of(stream), kernel_.get(), 2, nullptr,
                                       all.data(), group.data(), 0, nullptr, nullptr),
          "launch a kernel");
  }

 private:
  const Programs& programs_;
  Owned<cl_kernel> kernel_;
  bool has_buffer_;
  mutable std::mutex mutex_;  ///< A kernel holds its arguments until it is queued.
};

/// Each stream copies the word to a place of its own, so that no older copy replaces a newer one.
class CopiedAlarm final : public gpu::Alarm {
 public:
  explicit CopiedAlarm(Memory& memory) : memory_(memory), word_(memory.allocate(word_bytes)) {}

  void watch(exec::Stream& stream, const std::function<void(gpu::Address)>& launches) override {
    launches({word_.get()});
    auto* queue = Stream::queue_of(stream);
    check(api().clEnqueueReadBuffer(queue, memory_.locate(word_.get()).buffer, CL_FALSE, 0,
                                    word_bytes, copy_for(queue), 0, nullptr, nullptr),
          "download");
  }

  std::uint32_t value() const override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [queue, copy] : copies_) {
      if (const std::uint32_t found = *reinterpret_cast<volatile std::uint32_t*>(copy); found != 0)
        return found;
    }
    return 0;
  }

 private:
  static constexpr std::int64_t word_bytes = sizeof(std::uint32_t);
  static constexpr std::size_t page_words = 1024;

  std::byte* copy_for(cl_command_queue queue) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = copies_.find(queue); known != copies_.end()) return known->second;
    const auto number = copies_.size() % page_words;
    if (number == 0) pages_.push_back(memory_.allocate_host(page_words * word_bytes));
    auto* copy = pages_.back().get() + number * word_bytes;
    std::fill_n(copy, word_bytes, std::byte{});
    return copies_[queue] = copy;
  }

  Memory& memory_;
  exec::Buffer word_;
  mutable std::mutex mutex_;
  std::vector<exec::Buffer> pages_;
  std::map<cl_command_queue, std::byte*> copies_;
};

}  // namespace

codegen::OpenclTarget target_of(const Properties& device) {
  return {device.has_doubles, static_cast<std::size_t>(device.parameter_bytes)};
}

codegen::Variant variant_of(const Properties& device) {
  return {device.local_bytes, device.is_serial};
}

Owned<cl_program> program_of(const codegen::Source& source, const Context& context) {
  return context.build(codegen::opencl_text(source, target_of(context.properties)),
                       context.properties.has_exact_floats
                           ? "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt"
                           : "-cl-std=CL1.2");
}

std::unique_ptr<gpu::Entry> Programs::entry(const codegen::Source& source,
                                            const std::string& name) {
  std::unique_lock listing(listing_);
  auto& program = built_[source.identity()];
  listing.unlock();
  const std::scoped_lock building(program.building);
  try {
    if (!program.handle) program.handle = program_of(source, context_);
  } catch (const codegen::Untranslatable& error) {
    fail<ResourceError>("a kernel cannot be put into OpenCL, since {}; choose another device",
                        error.what());
  }
  return std::make_unique<KernelEntry>(
      *this, created("load a kernel", api().clCreateKernel, program.handle.get(), name.c_str()),
      codegen::has_argument_buffer(source, target_of(context_.properties)));
}

std::unique_ptr<gpu::Alarm> Programs::make_alarm() {
  return std::make_unique<CopiedAlarm>(memory_);
}

}  // namespace headrace::opencl
