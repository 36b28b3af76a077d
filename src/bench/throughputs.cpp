#include "bench/throughputs.hpp"

#include <headrace/headrace.hpp>

#include "bench/probes.hpp"
#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/settings.hpp"
#include "exec/pools.hpp"
#include "plan/planner.hpp"

namespace headrace::measure {
namespace {

namespace fs = std::filesystem;

/// What each thread gets of data for the slow codecs.
constexpr std::int64_t slow_codec_bytes = 64 * MiB;

constexpr const char* gpu_codec = "bitshuffle-lz4";

/// A MiB of what a codec is typically used on.
struct Sample {
  explicit Sample(const Array& values) : dtype(values.dtype()), bytes(values.nbytes()) {
    Engine({.device = "cpu"}).run({Output(values, bytes)});
  }

  /// Rows that each hold it.
  Array repeated(std::int64_t total_bytes) const {
    const auto row = borrow(bytes, dtype, {1, MiB / width(dtype)});
    return row + zeros({total_bytes / MiB, 1}, dtype);
  }

  DType dtype;
  std::vector<std::byte> bytes;
};

Sample temperatures() {
  const auto noise = random::normal(0, 0.5, {.size = Shape{MiB / 4}, .seed = 1});
  return Sample(round(280 + 20 * sin(arange(MiB / 4) / 1000) + noise, 2).astype(DType::float32));
}

Sample photon_counts() {
  return Sample(random::poisson(0.8, {.size = Shape{MiB / 2}, .seed = 1}).astype(DType::uint16));
}

}  // namespace

double arithmetic_rate(std::int64_t elements, const std::function<double(const Array&)>& time) {
  const auto x = arange(elements) * (50 / static_cast<double>(elements));
  const auto y = x.astype(DType::float32);
  const auto work = sum(sin(x) * exp(-x) + log1p(y) * cos(y) + sqrt(y));
  const plan::Machine any{.budget = {1024 * MiB}};
  const auto planned = plan::make_plan({{node_of(work), {.in_memory = true}}}, any);
  return time(work) / plan::arithmetic_seconds(planned.passes.at(0));
}

Throughputs::Throughputs(const BenchOptions& options, fs::path folder, Metered& cpu)
    : options_(options),
      folder_(std::move(folder)),
      cpu_(cpu),
      bytes_(static_cast<std::int64_t>(options.bytes)),
      threads_(std::min(threads_of(options.engine), cores_of(options.engine))) {}

void Throughputs::begin(const std::string& step) const {
  if (options_.stop.stop_requested()) throw Cancelled();
  if (options_.on_step) options_.on_step(step);
}

Output Throughputs::as_number(const Array& result) {
  return {result.astype(DType::float64), std::as_writable_bytes(std::span(&number_, 1))};
}

double Throughputs::seconds_for(Engine& engine, const Output& output) const {
  const auto report = engine.run({output}, {.stop = options_.stop});
  return report.seconds - report.startup_seconds;
}

double Throughputs::add_row(const std::string& name, const std::function<double()>& ceiling,
                            Metered& on, const Output& output, std::int64_t bytes,
                            const std::function<void()>& prepare) {
  begin(name);
  Throughput row{name, ceiling()};
  const auto run = [&] { return seconds_for(on.engine, output); };
  if (!prepare) run();  // Compiling stays off the meters.
  const auto [seconds, joules] = repeatedly(run, on.meters, prepare);
  row.reached = static_cast<double>(bytes) / seconds;
  if (joules) row.joules_per_gb = *joules / (static_cast<double>(bytes) / 1e9);
  return rows_.emplace_back(std::move(row)).reached;
}

void Throughputs::measure_cpu() {
  measure_writing();
  measure_reading();
  measure_codecs();
  begin("arithmetic");
  rates_.arithmetic =
      threads_ * arithmetic_on(cpu_.engine, std::min(bytes_ / 8, threads_ * 8 * MiB));
}

void Throughputs::measure_writing() {
  const auto values = temperatures();
  const auto written = folder_ / "plain";
  const auto write = [&](const std::string& name, int files) {
    fs::create_directory(written);
    const auto empty = [&] {
      fs::remove_all(written);
      fs::create_directory(written);
    };
    const auto ceiling = [&] {
      empty();
      return write_rate(folder_, bytes_, files);
    };
    return add_row(name, ceiling, cpu_,
                   {values.repeated(bytes_), written / "x.h5", "x", {.shards = files}}, bytes_,
                   empty);
  };
  const int shards = std::clamp(threads_, 2, 16);
  rates_.thread_write =
      write(fmt::format("write, {} shards", shards), shards) / std::min(shards, threads_);
  rates_.file_write = write("write, one file", 1);
}

void Throughputs::measure_reading() {
  const auto file = folder_ / "plain" / "x.h5";
  const auto total = as_number(sum(open(file)));
  const double cached = add_row(
      "read, cached", [&] { return cached_read_rate(file, threads_); }, cpu_, total, bytes_);
  rates_.thread_read = cached / threads_;
  if (!evict(file)) return;
  add_row(
      "read, cold", [&] { return cold_read_rate(file); }, cpu_, total, bytes_,
      [&] { evict(file); });
}

void Throughputs::measure_codecs() {
  const auto few = std::min(bytes_, threads_ * slow_codec_bytes);
  double ratios = 0;
  const std::array codecs{std::tuple(std::string("gzip:4"), temperatures(), few),
                          std::tuple(std::string("zstd:3"), temperatures(), few),
                          std::tuple(std::string(gpu_codec), photon_counts(), bytes_)};
  for (const auto& [codec, values, bytes] : codecs) {
    const auto pipeline = io::FilterChain::for_output(codec, values.dtype);
    const auto bare = [&, &chunk = values.bytes, total = bytes](Way way) {
      return [&, way, total] { return codec_rate(pipeline, way, chunk, total, threads_); };
    };
    const auto file = folder_ / codec.substr(0, codec.find(':'));
    add_row("encode, " + codec, bare(Way::out), cpu_,
            {values.repeated(bytes), file, "x", {codec, {1, -1}}}, bytes,
            [&] { fs::remove(file); });
    const double rate =
        add_row("decode, " + codec, bare(Way::in), cpu_, as_number(max(open(file))), bytes);
    if (codec != gpu_codec) fs::remove(file);
    ratios += 1e9 * threads_ / rate / pipeline.decode_ns_per_byte();
  }
  rates_.codecs = ratios / codecs.size();
}

double Throughputs::arithmetic_on(Engine& engine, std::int64_t elements) {
  return arithmetic_rate(elements, [&](const Array& work) {
    return repeatedly([&] { return seconds_for(engine, as_number(work)); }).seconds;
  });
}

void Throughputs::measure_gpu(Metered& gpu, exec::Device& device) {
  const auto plain = folder_ / "plain" / "x.h5";
  cached_read_rate(plain, threads_);  // It was evicted.
  double bus = 0;
  rates_.upload = add_row(
      "read and upload", [&] { return bus = bus_rate(device, Way::in, bytes_); }, gpu,
      as_number(sum(open(plain))), bytes_);

  const auto memory = exec::allocate_pages(bytes_);
  rates_.download = add_row(
      "download", [&] { return bus_rate(device, Way::out, bytes_); }, gpu,
      {ones({bytes_ / 4}, DType::float32), std::span(memory.get(), bytes_)}, bytes_);

  const auto packed = folder_ / gpu_codec;
  const auto ratio = static_cast<double>(bytes_) / static_cast<double>(fs::file_size(packed));
  if (device.model().decoder_bytes) {
    add_row(
        fmt::format("upload and decode, {}", gpu_codec), [&] { return bus * ratio; }, gpu,
        as_number(max(open(packed))), bytes_);
  }

  begin("arithmetic on the GPU");
  rates_.gpu_arithmetic = arithmetic_on(gpu.engine, bytes_);
}

}  // namespace headrace::measure
