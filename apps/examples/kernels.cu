// The three kinds of kernel, each checked and timed beside the built-in way to the same result.
// Usage: kernels [FRAMES], of 4 MiB each. The budgets are a tenth of that, or at least 16 MiB.
#include <algorithm>
#include <array>
#include <headrace/functors.hpp>
#include <headrace/headrace.hpp>
#include <iostream>

namespace hr = headrace;

hr::Array softplus(const hr::Array& x) {
  const hr::Function softplus({"x", "k"}, "return log1p(exp(k * x)) / k;", {.name = "softplus"});
  return softplus(x, 2.0);
}

struct Squared {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return (a - b) * (a - b); }
};
struct Larger {
  HEADRACE_ANYWHERE float operator()(float a, float b) const { return a < b ? b : a; }
};

hr::Array squared(const hr::Array& a, const hr::Array& b) {
  return hr::transform<float, float>(Squared{}, {a, b});
}
hr::Array worst(const hr::Array& a, const hr::Array& b) {
  return hr::transform_reduce<float, float>(Squared{}, {a, b}, 0.0f, Larger{});
}

#ifdef __CUDACC__
__global__ void change_kernel(hr::TileView<const float> in, hr::TileView<float> out) {
  const auto n = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (n >= out.size) return;
  const auto t = out.index(n, 0), y = out.index(n, 1), x = out.index(n, 2);
  out[n] = in(t + 1, y, x) - in(t - 1, y, x);
}
#endif

hr::Array change(const hr::Array& frames) {
  hr::TileKernel kernel;
  kernel.cpu = [](const hr::Tile& tile) {
    const auto in = tile.input<float>();
    const auto out = tile.result<float>();
    const auto frame = out.shape[1] * out.shape[2];
    for (std::int64_t n = 0; n < out.size; ++n) out[n] = in[n + 2 * frame] - in[n];
  };
#ifdef __CUDACC__
  kernel.cuda = [](const hr::Tile& tile) {
    change_kernel<<<tile.blocks, tile.threads, 0, tile.stream>>>(tile.input<float>(),
                                                                 tile.result<float>());
    if (const auto status = cudaGetLastError())
      throw std::runtime_error(cudaGetErrorString(status));
  };
#endif
  return hr::map_tiles({frames}, kernel, {.halo = {1, 0, 0}, .boundary = hr::Boundary::nearest});
}

int main(int count, char** arguments) try {
  const std::int64_t frames = count > 1 ? std::stoll(arguments[1]) : 3;
  const auto budget = std::max<std::uint64_t>((frames << 22) / 10, 16 << 20);
  hr::Engine engine({.host_memory_bytes = budget, .device_memory_bytes = budget});
  const hr::RandomOptions noise{hr::Shape{frames, 1024, 1024}, hr::DType::float32};
  std::filesystem::remove("frames.h5");
  engine.run({{hr::random::normal(0, 1, noise), "frames.h5", "/a"},
              {hr::random::normal(0, 1, noise), "frames.h5", "/b"}});
  const auto a = hr::open("frames.h5", "/a"), b = hr::open("frames.h5", "/b");

  bool right = true;
  double value = 0;
  const auto seconds_for = [&](const hr::Array& number) {
    const hr::Output output(number.astype(hr::DType::float64),
                            std::as_writable_bytes(std::span(&value, 1)));
    const auto report = engine.run({output});
    return report.seconds - report.startup_seconds;
  };
  const auto compare = [&](const char* name, const hr::Array& ours, const hr::Array& built_in) {
    std::array<std::array<double, 3>, 2> times{};
    for (std::size_t i = 0; i < 6; ++i)
      times[i % 2][i / 2] = seconds_for(hr::sum(i % 2 == 0 ? ours : built_in));
    for (auto& three : times) std::sort(three.begin(), three.end());
    std::cout << name << ": " << times[0][1] << " s, built in " << times[1][1] << " s";
    seconds_for(hr::count_nonzero(~hr::isclose(ours, built_in, {.atol = 1e-6})));
    std::cout << ", " << value << " elements differ\n";
    right = right && value == 0;
  };
  compare("source", softplus(a), hr::log1p(hr::exp(2 * a)) / 2);
  compare("transform", squared(a, b), hr::square(a - b));
  compare("nested", squared(squared(a, 1) - b, b(0)), hr::square(hr::square(a - 1) - b - b(0)));
  compare("transform_reduce", worst(a, b), hr::max(hr::square(a - b)));
  const auto padded = hr::pad(a, {{1, 1}, {}, {}}, hr::Boundary::nearest);
  compare("map_tiles", change(a), padded(hr::Slice{.start = 2}) - padded(hr::Slice{.stop = -2}));
  std::filesystem::remove("frames.h5");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
