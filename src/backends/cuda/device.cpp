#include "backends/cuda/device.hpp"

#include "backends/cuda/codecs/decode.hpp"
#include "backends/cuda/codecs/encode.hpp"
#include "backends/cuda/kernels/table.hpp"
#include "backends/cuda/runtime/compiler.hpp"
#include "backends/cuda/runtime/memory.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

class Event final : public exec::Event {
 public:
  Event(const Context& context, exec::Timing timing) : context_(context) {
    context_.call("create an event", &Driver::cuEventCreate, &event_,
                  timing == exec::Timing::on ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() override { context_.attempt(&Driver::cuEventDestroy, event_); }

  CUevent handle() const { return event_; }
  void wait() override { context_.call("finish its work", &Driver::cuEventSynchronize, event_); }

  double seconds_since(const exec::Event& earlier) const override {
    float milliseconds = 0;
    context_.call("time an event", &Driver::cuEventElapsedTime, &milliseconds,
                  static_cast<const Event&>(earlier).event_, event_);
    return milliseconds / 1e3;
  }

 private:
  const Context& context_;
  CUevent event_ = nullptr;
};

class Stream final : public exec::Stream {
 public:
  Stream(const Context& context, exec::Urgency urgency) : context_(context) {
    context_.call("create a stream", &Driver::cuStreamCreateWithPriority, &stream_,
                  CU_STREAM_NON_BLOCKING, urgency == exec::Urgency::background ? 0 : -1);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override { context_.attempt(&Driver::cuStreamDestroy, stream_); }

  CUstream handle() const { return stream_; }

  void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override {
    context_.call("upload", &Driver::cuMemcpyHtoDAsync, on_device(device), host, bytes, stream_);
  }
  void upload_rows(std::byte* device, const std::byte* host, std::int64_t bytes, std::int64_t rows,
                   std::int64_t pitch) override {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = host;
    copy.srcPitch = copy.WidthInBytes = bytes;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = on_device(device);
    copy.dstPitch = pitch;
    copy.Height = rows;
    if (!copied_at_once(context_, stream_, copy))
      exec::Stream::upload_rows(device, host, bytes, rows, pitch);
  }
  void download(std::byte* host, const std::byte* device, std::int64_t bytes) override {
    context_.call("download", &Driver::cuMemcpyDtoHAsync, host, on_device(device), bytes, stream_);
  }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
            std::int64_t pitch) override {
    copy_rows(context_, stream_, from, to, bytes, {rows, pitch, pitch});
  }
  void launch(const exec::Executable& kernel, const graph::Launch& launch) override {
    static_cast<const Executable&>(kernel).launch(*this, launch);
  }
  void decode(const exec::Decoder& decoder, const exec::Batch& batch) override {
    static_cast<const Decoder&>(decoder).decode(stream_, batch);
  }
  void encode(const exec::Encoder& encoder, const exec::TileChunks& batch) override {
    static_cast<const Encoder&>(encoder).encode(stream_, batch);
  }
  void record(exec::Event& event) override {
    context_.call("record an event", &Driver::cuEventRecord, static_cast<Event&>(event).handle(),
                  stream_);
  }
  void drain() noexcept override { context_.attempt(&Driver::cuStreamSynchronize, stream_); }

 private:
  const Context& context_;
  CUstream stream_ = nullptr;
};

template <class... Arguments>
std::optional<std::int64_t> workspace_if_installed(const Arguments&... arguments) {
  try {
    return workspace_bytes(arguments...);
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

class Device final : public exec::Device {
 public:
  explicit Device(const Settings& settings)
      : context_(settings.ordinal), modules_(context_, settings) {
    require_architecture(context_.gpu().architecture);
  }

  plan::DeviceModel model() const override {
    auto described = model_of(modules_.settings().ordinal);
    described.workspace_bytes = [this](const plan::Computation& computation) {
      return workspace_of(computation, &modules_);
    };
    described.encoder_bytes = [this](const plan::Encoding& encoding) {
      return workspace_if_installed(encoding, &context_);
    };
    return described;
  }

  std::int64_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.call("measure its free memory", &Driver::cuMemGetInfo, &free, &total);
    return static_cast<std::int64_t>(free);
  }

  exec::Buffer allocate(std::int64_t bytes) override { return allocate_in(context_, bytes); }

  /// Registering huge pages is several times faster than having the driver allocate.
  exec::Buffer allocate_host(std::int64_t bytes) override {
    auto pages = exec::allocate_pages(bytes);
    exec::populate(pages.get(), bytes);
    context_.call(fmt::format("pin {}", format_bytes(bytes)), &Driver::cuMemHostRegister,
                  pages.get(), bytes, 0);
    auto unpin = [this, free = pages.get_deleter()](std::byte* memory) {
      context_.attempt(&Driver::cuMemHostUnregister, memory);
      free(memory);
    };
    return {pages.release(), std::move(unpin)};
  }

  std::unique_ptr<exec::Stream> make_stream(exec::Urgency urgency) override {
    return std::make_unique<Stream>(context_, urgency);
  }
  std::unique_ptr<exec::Event> make_event(exec::Timing timing) override {
    return std::make_unique<Event>(context_, timing);
  }

  std::unique_ptr<exec::Executable> prepare(const plan::Computation& computation) override {
    return executable_of(computation, modules_);
  }

  std::unique_ptr<exec::Decoder> prepare_decoder(const plan::Decoding& decoding) override {
    return std::make_unique<Decoder>(decoding, modules_);
  }

  std::unique_ptr<exec::Encoder> prepare_encoder(const plan::Encoding& encoding) override {
    return std::make_unique<Encoder>(encoding, modules_);
  }

 private:
  Context context_;
  Modules modules_;
};

}  // namespace

CUstream handle_of(exec::Stream& stream) { return static_cast<Stream&>(stream).handle(); }

plan::DeviceModel model_of(int ordinal) {
  return {fmt::format("cuda:{}", ordinal),
          true,
          plan::card_pace,
          ordinal,
          [](const plan::Computation& computation) { return workspace_of(computation, nullptr); },
          implements,
          workspace_if_installed<plan::Decoding>,
          [](const plan::Encoding& encoding) { return workspace_if_installed(encoding, nullptr); }};
}

std::unique_ptr<exec::Device> make_device(const Settings& settings) {
  return std::make_unique<Device>(settings);
}

}  // namespace headrace::cuda
