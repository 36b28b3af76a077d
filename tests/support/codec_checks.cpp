#include "support/codec_checks.hpp"

#include <libdeflate.h>

#include <future>
#include <mutex>

#include "backends/cpu/device.hpp"
#include "engine/access.hpp"
#include "io/chunked/sinks.hpp"
#include "io/codecs/blocks.hpp"
#include "io/codecs/framing.hpp"
#include "plan/planner.hpp"
#include "support/codec_kernels.hpp"
#include "support/common.hpp"
#include "support/harness.hpp"

namespace headrace::test {
namespace {

/// Stretches of noise, of runs, and of copies from near and far.
Bytes mixed_bytes(Dice& dice, std::int64_t size) {
  Bytes bytes;
  const auto longest = std::int64_t{4} << dice.between(0, 15);
  while (std::ssize(bytes) < size) {
    const auto kind = bytes.empty() ? 0 : dice.between(0, 3);
    const auto levels = (1 << dice.between(0, 8)) - 1;
    const auto back =
        dice.between(1, std::clamp<std::int64_t>(std::ssize(bytes), 1, kind == 2 ? 9 : 33000));
    for (auto count = dice.between(1, longest); count > 0; --count) {
      // Counts that fall steeply give codes of every length.
      const auto rare = std::countr_zero<std::uint64_t>(dice.between(1, 1 << 20));
      bytes.push_back(kind > 1
                          ? bytes.end()[-back]
                          : static_cast<std::byte>(kind == 1 ? rare : dice.between(0, levels)));
    }
  }
  bytes.resize(size);
  return bytes;
}

Bytes zlib_stream(const Bytes& plain, int level) {
  if (level < 0) return deflate_as_gpu(plain);
  auto* encoder = libdeflate_alloc_compressor(level);
  Bytes stored(2 * plain.size() + 100);
  stored.resize(
      libdeflate_zlib_compress(encoder, plain.data(), plain.size(), stored.data(), stored.size()));
  libdeflate_free_compressor(encoder);
  return stored;
}

std::optional<Bytes> inflated_by_host(const Bytes& stored, std::size_t size) {
  Bytes plain(size);
  try {
    if (io::deflate_codec.decode({}, stored, plain).size() == size) return plain;
  } catch (const InputError&) {
  }
  return std::nullopt;
}

/// Decodes single chunks of one size.
class DeviceInflater {
 public:
  DeviceInflater(exec::Device& device, std::int64_t bytes)
      : decoding_{{.compression = Coding::Compression::deflate,
                   .chunk_bytes = bytes,
                   .block_bytes = bytes}},
        packet_bytes_(decoding_.packet_bytes() + 2 * bytes + KiB),
        decoder_(device.prepare_decoder(decoding_)),
        host_(device.allocate_host(packet_bytes_)),
        packet_(device.allocate(packet_bytes_)),
        tile_(device.allocate(bytes + 1)),
        workspace_(device.allocate(device.model().decoder_bytes(decoding_).value() + 1)),
        done_(device.make_event(exec::Timing::off)),
        stream_(device.make_stream(exec::Urgency::normal)) {}

  std::optional<Bytes> operator()(const Bytes& stored) {
    const auto bytes = decoding_.coding.chunk_bytes;
    // A packet takes only chunks that have shrunk, but the kernel must be right for any.
    auto roomy = decoding_.coding;
    roomy.chunk_bytes = 2 * bytes + 200;
    Packet packet(roomy, 1, host_.get());
    const auto place = packet.add_chunk(std::ssize(stored));
    std::ranges::copy(stored, place.begin());
    if (!io::list_blocks({}, decoding_.coding, place, packet)) return std::nullopt;
    packet.add_part(dense_part(Box::whole({bytes})), {1});
    stream_->upload(packet_.get(), host_.get(), packet.seal(0, 0));
    stream_->decode(*decoder_,
                    {packet_.get(), 1, 1, tile_.get(), tile_.get() + bytes, workspace_.get()});
    stream_->download(host_.get(), tile_.get(), bytes + 1);
    stream_->record(*done_);
    done_->wait();
    if (host_.get()[bytes] != std::byte{}) return std::nullopt;
    return Bytes(host_.get(), host_.get() + bytes);
  }

 private:
  plan::Decoding decoding_;
  std::int64_t packet_bytes_;
  std::unique_ptr<exec::Decoder> decoder_;
  exec::Buffer host_;
  exec::Buffer packet_;
  exec::Buffer tile_;
  exec::Buffer workspace_;
  std::unique_ptr<exec::Event> done_;
  std::unique_ptr<exec::Stream> stream_;
};

Bytes damaged(Bytes stored, std::size_t size, Dice& dice) {
  // Most of what can go wrong is in a block's header.
  const auto last = std::ssize(stored) - 1;
  const auto at =
      stored.begin() + dice.between(0, dice.between(0, 2) == 0 ? std::min(last, 80L) : last);
  const auto stretch = std::min(dice.between(1, 40), stored.end() - at);
  switch (dice.between(0, 7)) {
    case 0: stored.erase(at, stored.end()); break;
    case 1: stored.erase(at, at + stretch); break;
    case 2: stored.insert(at, stretch, static_cast<std::byte>(dice.between(0, 255))); break;
    case 3: std::fill_n(at, stretch, static_cast<std::byte>(255 * dice.between(0, 1))); break;
    default: *at ^= static_cast<std::byte>(1 << dice.between(0, 7));
  }
  // The checksum would hide every difference between the decoders, so it is often mended.
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decoder(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Bytes plain(size);
  if (stored.size() > 6 && dice.between(0, 3) > 0 &&
      libdeflate_deflate_decompress(decoder.get(), &stored[2], stored.size() - 6, plain.data(),
                                    size, nullptr) == LIBDEFLATE_SUCCESS) {
    const auto checksum = libdeflate_adler32(1, plain.data(), size);
    for (int i = 0; i < 4; ++i) stored.end()[-1 - i] = static_cast<std::byte>(checksum >> 8 * i);
  }
  return stored;
}

using StoredChunks = std::map<Shape, Bytes>;

/// Counts the chunks that come encoded.
class RecordingSink final : public Sink {
 public:
  explicit RecordingSink(const io::OutputArray& array)
      : inner_(io::chunk_sink(array, [this](const Shape& origin, io::Bytes chunk) {
          const std::scoped_lock lock(mutex_);
          CHECK(chunks.try_emplace(origin, chunk.begin(), chunk.end()).second);
        })) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    return inner_->write(space, box, from, spare);
  }
  void write_encoded(const Shape& origin, io::Bytes chunk) override {
    ++encoded;
    inner_->write_encoded(origin, chunk);
  }

  StoredChunks chunks;
  std::atomic<int> encoded = 0;

 private:
  std::mutex mutex_;
  std::unique_ptr<Sink> inner_;
};

void write_to(Sink& sink, const Array& values, const Layout& layout, exec::Device& device,
              std::int64_t tile_bytes) {
  plan::Machine machine{{}, {256 * MiB, 2048 * MiB}, 3, 0, tile_bytes, false, true};
  for (const auto* each : devices_with(device))
    machine.devices.push_back(std::make_shared<plan::DeviceModel>(each->model()));
  const auto plan = plan::make_plan({{node_of(values), layout}}, machine);
  exec::Pools pools(devices_with(device));
  pools.reserve(plan, machine.budget);
  exec::Execution(plan, {&pools}, {&sink}, {}, {}).run_all();
}

}  // namespace

void check_inflating(exec::Device& device, int trials) {
  std::atomic<int> accepted = 0;
  std::atomic<int> left_to_host = 0;
  const auto check_some = [&](std::int64_t size, int count, int seed) {
    Dice dice(size + seed);
    DeviceInflater inflated(device, size);
    Bytes stored;
    for (int trial = 0; trial < count; ++trial) {
      INFO(size, " bytes, seed ", seed, ", trial ", trial);
      if (trial % 5 == 0) {
        const auto plain = mixed_bytes(dice, size);
        stored = zlib_stream(plain, static_cast<int>(dice.between(-3, 10)));
        CHECK((inflated_by_host(stored, size) == plain));
        CHECK((inflated(stored) == plain));
      }
      const auto changed = damaged(stored, size, dice);
      const auto [wanted, got] = std::pair(inflated_by_host(changed, size), inflated(changed));
      CHECK((!got || got == wanted));
      accepted += got ? 1 : 0;
      left_to_host += wanted && !got ? 1 : 0;
    }
  };
  std::vector<std::future<void>> threads;
  for (const std::int64_t size : {1, 7, 300, 2000, 4099, 9000, 20011, 150000}) {
    for (int seed = 0; seed < 4; ++seed) {
      threads.push_back(std::async(std::launch::async, check_some, size,
                                   trials / (size < 300 || size > 100000 ? 200 : 20), seed));
    }
  }
  for (auto& thread : threads) thread.get();
  MESSAGE(accepted.load(), " damaged streams were sound, and ", left_to_host.load(),
          " more only for the host");
  CHECK(accepted > trials / 20);
  CHECK(left_to_host < accepted / 4);
}

void check_lz4_encoder(int trials) {
  for (int trial = 0; trial < trials; ++trial) {
    Dice dice(trial);
    const auto plain = mixed_bytes(dice, trial < 40 ? trial + 1 : dice.between(1, 200000));
    const auto stored = lz4_as_gpu(plain);
    REQUIRE(is_sound_lz4(stored, plain.size()));
    Bytes decoded(plain.size());
    io::decode_lz4_block(stored, decoded);
    CHECK((decoded == plain));
    Bytes room(2 * plain.size() + 100);
    CHECK(100 * stored.size() <= 105 * io::encode_lz4_block(plain, room) + 800);
  }
}

void check_encoding(exec::Device& device, int trials, bool has_zstd) {
  constexpr std::array codecs{"gzip", "zstd", "lz4", "bitshuffle-lz4"};
  constexpr std::array dtypes{DType::boolean, DType::uint8,   DType::int16,
                              DType::float32, DType::float64, DType::complex128};
  const auto cpu = cpu::make_device();
  std::map<std::string, int> encoded;
  for (int trial = 0; trial < trials; ++trial) {
    Dice dice(trial);
    const std::string codec = codecs.at(trial % codecs.size());
    const Shape shape{dice.between(20, 40), dice.between(1, 50), dice.between(100, 400)};
    const auto dtype = dtypes.at(dice.between(0, 5));
    auto values = random::poisson(trial % 3 == 0 ? 0.1 : 20, {.size = shape, .seed = trial});
    if (trial % 5 == 0) values = ndimage::maximum_filter(values, {3});
    values = values.astype(dtype);
    io::OutputArray array{"", dtype, shape, dice.within({3, shape[1], shape[2]}),
                          io::FilterChain::for_output(codec, dtype)};
    array.chunks[2] = std::max(array.chunks[2], 50L);
    array.padding[0] = std::byte{1};
    INFO(codec, " ", to_string(dtype), to_string(shape), " in ", to_string(array.chunks));
    RecordingSink by_host(array);
    RecordingSink by_device(array);
    write_to(by_host, values, array.layout({}), *cpu, 0);
    write_to(by_device, values, array.layout({}), device, trial % 3 == 1 ? 300000 : 0);
    encoded[codec] += by_device.encoded;
    REQUIRE(by_device.chunks.size() == by_host.chunks.size());
    Bytes spare(2 * io::FilterChain::room_bytes(byte_count(array.chunks, dtype)));
    const auto decoded = [&](const Bytes& stored) {
      const auto plain = array.pipeline.decode(stored, 0, spare, {});
      return Bytes(plain.begin(), plain.end());
    };
    std::array<std::size_t, 2> sizes{};
    for (const auto& [origin, stored] : by_host.chunks) {
      REQUIRE((decoded(by_device.chunks.at(origin)) == decoded(stored)));
      sizes = {sizes[0] + stored.size(), sizes[1] + by_device.chunks.at(origin).size()};
    }
    CHECK(100 * sizes[1] <= 105 * sizes[0]);
  }
  if (!has_zstd) encoded.erase("zstd");
  for (const auto& entry : encoded) CHECK_MESSAGE((entry.second > 0 || trials < 40), entry.first);
}

}  // namespace headrace::test
