// Makes two datasets that are several times the memory budget, adds them, and checks the sum.
// Usage: headrace-demo FOLDER
#include <cstdio>
#include <headrace/headrace.hpp>
#include <random>

namespace hr = headrace;
namespace fs = std::filesystem;

namespace {

constexpr std::int64_t budget_bytes = 64 << 20;
constexpr std::int64_t frames = 128;
constexpr std::int64_t side = 1024;
constexpr std::int64_t count = frames * side * side;

/// Removes its folder, however the demonstration ends.
struct Folder {
  fs::path path;

  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

hr::Array sawtooth(std::int64_t period) {
  return hr::reshape(hr::arange(count) % period, {frames, side, side}).astype(hr::DType::float32);
}

/// Compares every element with what plain C++ gives, a few frames at a time.
bool is_right(const hr::Array& y) {
  constexpr std::int64_t batch = 8;
  std::int64_t i = 0;
  for (std::int64_t frame = 0; frame < frames; frame += batch) {
    for (const float value : y(hr::Slice{frame, frame + batch}).to_vector<float>()) {
      if (value != static_cast<float>(i % 1009 + i % 757)) return false;
      ++i;
    }
  }
  return i == count;
}

bool demonstrate(const fs::path& parent) {
  const Folder folder{parent / ("headrace-demo-" + std::to_string(std::random_device()()))};
  fs::create_directories(folder.path);
  const auto in = folder.path / "in.h5";
  const auto out = folder.path / "out.h5";
  hr::Engine engine({.host_memory_bytes = budget_bytes, .device_memory_bytes = budget_bytes});

  std::printf("Writing a and b, each %s of float32, to %s\n", hr::format_bytes(count * 4).c_str(),
              hr::printable(in.string()).c_str());
  engine.run({{sawtooth(1009), in, "/a"}, {sawtooth(757), in, "/b"}});

  std::printf("Computing y = a + b within %s\n", hr::format_bytes(budget_bytes).c_str());
  const auto report = engine.run({{hr::open(in, "/a") + hr::open(in, "/b"), out, "/y"}});
  const double seconds = report.seconds;
  std::printf("  %s: read %s and wrote %s in %.2f s, %.1f GB/s, with %s of buffers\n",
              report.device.c_str(), hr::format_bytes(report.bytes_read).c_str(),
              hr::format_bytes(report.bytes_written).c_str(), seconds,
              static_cast<double>(report.bytes_read + report.bytes_written) / seconds / 1e9,
              hr::format_bytes(report.peak_host_bytes).c_str());

  const bool right = is_right(hr::open(out));
  std::puts(right ? "Checked: every element of y is right" : "FAILED: y is wrong");
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return demonstrate(argc > 1 ? argv[1] : ".") ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-demo: %s\n", error.what());
    return 1;
  }
}
