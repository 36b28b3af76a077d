#include "backends/cuda/runtime/memory.hpp"

#include <bit>

#include "backends/cuda/device.hpp"
#include "core/errors.hpp"
#include "io/chunked/flat.hpp"

namespace headrace::cuda {
namespace {

int ordinal_of(std::span<const std::byte> memory) {
  int ordinal = 0;
  for (const auto* address : {&memory.front(), &memory.back()}) {
    if (driver().cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                       on_device(address)) != CUDA_SUCCESS)
      fail<ProgramError>("the {} at {} are not a GPU's memory", format_bytes(memory.size()),
                         fmt::ptr(memory.data()));
  }
  return ordinal;
}

/// Kernels on its own GPU address it. All else goes through the host.
class LentArray final : public Lent {
 public:
  LentArray(std::span<const std::byte> memory, DType dtype, Shape shape,
            std::shared_ptr<const void> owner)
      : memory_(memory),
        layout_{.dtype = dtype,
                .shape = std::move(shape),
                .spare_bytes = io::gather_bytes,
                .gpu = ordinal_of(memory),
                .label = "a GPU's memory"},
        owner_(std::move(owner)),
        context_(*layout_.gpu) {}

  const Layout& layout() const override { return layout_; }
  std::span<const std::byte> memory() const override { return memory_; }
  std::byte* mutable_data() override { return const_cast<std::byte*>(memory_.data()); }

  /// The engine's streams wait for no other, so what its owner has queued must be done first.
  void check_unchanged() const override {
    context_.call("finish its work", &Driver::cuCtxSynchronize);
  }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> scratch,
                    Route /*route*/) const override {
    const auto download = [&](std::int64_t at, std::span<std::byte> bytes) {
      context_.call("download", &Driver::cuMemcpyDtoH, bytes.data(), on_device(memory_.data() + at),
                    bytes.size());
    };
    io::read_flat(download, io::Placement::dense(layout_.shape, width(layout_.dtype)), region.parts,
                  to, scratch);
    return 0;
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*scratch*/) override {
    const auto upload = [&](std::int64_t at, std::span<const std::byte> bytes) {
      context_.call("upload", &Driver::cuMemcpyHtoD, on_device(memory_.data() + at), bytes.data(),
                    bytes.size());
    };
    io::write_flat(upload, io::Placement::dense(space, width(layout_.dtype)), box, from);
    context_.call("finish its work", &Driver::cuStreamSynchronize, nullptr);
    return 0;
  }

 private:
  std::span<const std::byte> memory_;
  Layout layout_;
  std::shared_ptr<const void> owner_;
  Context context_;
};

}  // namespace

exec::Buffer allocate_in(const Context& context, std::int64_t bytes) {
  CUdeviceptr address = 0;
  context.call(fmt::format("allocate {}", format_bytes(bytes)), &Driver::cuMemAlloc, &address,
               bytes);
  return {std::bit_cast<std::byte*>(address), [&context](std::byte* memory) {
            context.attempt(&Driver::cuMemFree, on_device(memory));
          }};
}

void copy_rows(const Context& context, CUstream stream, const std::byte* from, std::byte* to,
               std::int64_t bytes, const Stride& rows) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = on_device(from);
  copy.dstDevice = on_device(to);
  copy.srcPitch = rows.from;
  copy.dstPitch = rows.to;
  copy.WidthInBytes = bytes;
  copy.Height = rows.count;
  if (copied_at_once(context, stream, copy)) return;
  for (std::int64_t i = 0; i < rows.count; ++i)
    context.call("copy", &Driver::cuMemcpyDtoDAsync, on_device(to + i * rows.to),
                 on_device(from + i * rows.from), bytes, stream);
}

bool copied_at_once(const Context& context, CUstream stream, const CUDA_MEMCPY2D& copy) {
  const auto [least, most] = std::minmax(copy.srcPitch, copy.dstPitch);
  if (copy.Height == 1 || least < copy.WidthInBytes || most > context.gpu().most_pitch_bytes)
    return false;
  const auto result = context.attempt(&Driver::cuMemcpy2DAsync, &copy, stream);
  if (result == CUDA_ERROR_INVALID_VALUE) return false;
  driver().check(result, "copy");
  return true;
}

std::shared_ptr<Lent> lent(std::span<const std::byte> memory, DType dtype, Shape shape,
                           std::shared_ptr<const void> owner) {
  return std::make_shared<LentArray>(memory, dtype, std::move(shape), std::move(owner));
}

std::shared_ptr<void> allocate(int ordinal, std::int64_t bytes) {
  struct Held {
    Context context;
    std::int64_t bytes;
    exec::Buffer buffer = allocate_in(context, bytes);
  };
  const std::shared_ptr<Held> held(new Held{Context(ordinal), bytes});
  return {held, held->buffer.get()};
}

}  // namespace headrace::cuda
