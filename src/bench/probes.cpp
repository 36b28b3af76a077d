#include "bench/probes.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <atomic>
#include <cstring>
#include <future>

#include "bench/meter.hpp"
#include "core/errors.hpp"
#include "io/commit/new_file.hpp"
#include "io/store/readable.hpp"

namespace headrace::measure {
namespace {

namespace fs = std::filesystem;

io::File opened(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    fail<ResourceError>("{}: {}", printable(path.string()), system_message(errno));
  return {descriptor, printable(path.string())};
}

/// The seconds that `steps` calls of `step` take on that many threads, each with its own buffer.
double shared_out(std::int64_t steps, int threads, std::int64_t buffer_bytes,
                  const std::function<void(std::int64_t, std::span<std::byte>)>& step) {
  const auto buffers = exec::allocate_pages(threads * buffer_bytes);
  std::memset(buffers.get(), 1, threads * buffer_bytes);
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](std::span<std::byte> buffer) {
    for (auto i = next++; i < steps; i = next++) step(i, buffer);
  };
  return seconds_of([&] {
    std::vector<std::future<void>> workers(threads);
    for (int i = 0; i < threads; ++i) {
      workers[i] = std::async(std::launch::async, work,
                              std::span(buffers.get() + i * buffer_bytes, buffer_bytes));
    }
    for (auto& worker : workers) worker.get();
  });
}

double read_rate(const fs::path& path, int threads, std::int64_t piece, Route route) {
  const io::Readable file(opened(path));
  piece = std::min(piece, file.status().st_size / MiB * MiB);
  const auto steps = file.status().st_size / piece;
  return static_cast<double>(steps * piece) /
         shared_out(steps, threads, piece,
                    [&](auto i, auto buffer) { file.read(i * piece, buffer, route); });
}

/// The best of several runs of a probe.
double best_rate(const std::function<double()>& rate) {
  return 1 / repeatedly([&] { return 1 / rate(); }).seconds;
}

}  // namespace

double cached_read_rate(const fs::path& file, int threads) {
  return best_rate([&] { return read_rate(file, threads, 256 * KiB, Route::cached); });
}

bool evict(const fs::path& file) {
  const auto held = opened(file);
  held.sync();
  ::posix_fadvise(held.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  struct statfs system {};
  return ::fstatfs(held.descriptor(), &system) != 0 || system.f_type != TMPFS_MAGIC;
}

double cold_read_rate(const fs::path& file) {
  double best = 0;
  for (const auto& [threads, piece, route] : {std::tuple(8, 8 * MiB, Route::cached),
                                              {8, 8 * MiB, Route::direct},
                                              {32, MiB, Route::direct}}) {
    evict(file);
    best = std::max(best, read_rate(file, threads, piece, route));
  }
  return best;
}

double write_rate(const fs::path& folder, std::int64_t bytes, int files) {
  const auto pieces = ceil_div(bytes / files, MiB);
  return best_rate([&] {
    std::vector<io::File> targets;
    for (int i = 0; i < files; ++i) {
      const auto path = folder / "written";
      targets.push_back(io::create_file(path, nullptr, printable(path.string())));
      fs::remove(path);
      targets.back().reserve(pieces * MiB);
    }
    return static_cast<double>(files * pieces * MiB) /
           shared_out(files, files, MiB, [&](auto file, auto buffer) {
             for (std::int64_t i = 0; i < pieces; ++i) targets[file].write(i * MiB, buffer);
           });
  });
}

double codec_rate(const io::FilterChain& pipeline, Way way, io::Bytes chunk, std::int64_t bytes,
                  int threads) {
  const auto spare_bytes = round_up(2 * io::FilterChain::room_bytes(std::ssize(chunk)), 4 * KiB);
  std::vector<std::byte> room(spare_bytes);
  const auto stored = pipeline.encode(chunk, room);
  const auto steps = ceil_div(bytes, std::ssize(chunk));
  return best_rate([&] {
    return static_cast<double>(steps * std::ssize(chunk)) /
           shared_out(steps, threads, spare_bytes, [&](auto /*step*/, auto spare) {
             way == Way::in ? pipeline.decode(stored, 0, spare, {}) : pipeline.encode(chunk, spare);
           });
  });
}

double bus_rate(exec::Device& device, Way way, std::int64_t bytes) {
  const auto piece = std::min(bytes, 16 * MiB);
  const auto steps = ceil_div(bytes, piece);
  const auto host = device.allocate_host(piece);
  const auto remote = device.allocate(piece);
  const auto stream = device.make_stream(exec::Urgency::normal);
  const auto done = device.make_event(exec::Timing::off);
  const auto copy = [&] {
    for (std::int64_t i = 0; i < steps; ++i)
      way == Way::in ? stream->upload(remote.get(), host.get(), piece)
                     : stream->download(host.get(), remote.get(), piece);
    stream->record(*done);
    done->wait();
  };
  return best_rate([&] { return static_cast<double>(steps * piece) / seconds_of(copy); });
}

}  // namespace headrace::measure
