#include <headrace/headrace.hpp>

#include "backends/cpu/device.hpp"
#include "backends/opencl/runtime/context.hpp"
#include "backends/opencl/runtime/memory.hpp"
#include "engine/access.hpp"
#include "graph/checks/checks.hpp"
#include "opencl/devices.hpp"
#include "support/defined.hpp"
#include "support/fake_source.hpp"

namespace headrace::test {
namespace {

/// While it exists, `before` is called ahead of one of OpenCL's functions. Unless that gives
/// success, the function is not called, and the call fails with that status.
template <auto Member>
class Intercepted {
 public:
  explicit Intercepted(std::function<cl_int()> before) {
    before_ = std::move(before);
    real_ = std::exchange(opencl::api().*Member, [](auto... args) {
      const cl_int status = before_();
      if (status == CL_SUCCESS) return real_(args...);
      if constexpr (std::is_same_v<decltype(real_(args...)), cl_int>) {
        return status;
      } else {
        *std::get<sizeof...(args) - 1>(std::tuple(args...)) = status;
        return decltype(real_(args...)){};
      }
    });
  }
  Intercepted(const Intercepted&) = delete;
  Intercepted& operator=(const Intercepted&) = delete;
  ~Intercepted() { opencl::api().*Member = real_; }

 private:
  static inline std::function<cl_int()> before_;
  static inline std::remove_reference_t<decltype(opencl::api().*Member)> real_;
};

bool runs_on_device(const Array& array, exec::Device& device) {
  return std::ranges::all_of(plan_for({array}, device, {}).passes, &plan::Pass::copies);
}

bool agrees_with_cpu(const Array& array, exec::Device& device, const Setup& setup = {}) {
  return compute({array}, device, setup) == compute({array}, *cpu::make_device(), {});
}

TEST_SUITE("opencl") {
  TEST_CASE("a library gets sub-buffers that last, and offsets that an int can hold") {
    const opencl::Context context(opencl::usable_device(0), {});
    opencl::Memory memory(context);
    const auto all = memory.allocate(300 * MiB);
    const auto enqueueing = memory.enqueueing();
    CHECK(memory.locate_nearby(all.get() + MiB).buffer == memory.locate(all.get()).buffer);
    const auto far = memory.locate_nearby(all.get() + 299 * MiB + 4);
    CHECK(far.offset == 43 * MiB + 4);
    CHECK(far.buffer == memory.buffer_from(all.get() + 256 * MiB));
    CHECK(far.buffer != memory.locate(all.get()).buffer);
  }

  TEST_CASE("OpenCL gives the results that are defined here") {
    check_defined_results(*opencl_with(as_it_is)(0));
  }
  TEST_CASE("a float32 product keeps all its bits through OpenCL") {
    check_product_bits(opencl_with(as_it_is));
  }
  TEST_CASE("OpenCL mirrors the blocks of a symmetric product") {
    check_mirroring(opencl_with(as_it_is));
  }
  TEST_CASE("reductions through OpenCL are exact for every shape of launch") {
    check_launch_shapes(opencl_with(as_it_is));
  }
  TEST_CASE("OpenCL draws the numbers that the CPU draws") {
    check_random_numbers(opencl_with(as_it_is));
  }
  TEST_CASE("OpenCL holds an input and a reduction that the host has no room for") {
    check_held_input(opencl_with(as_it_is));
  }
  TEST_CASE("OpenCL gives the same bits every time") { check_same_bits(opencl_with(as_it_is)); }

  TEST_CASE("a user's function runs through OpenCL, or else on the CPU, with C++'s results") {
    struct Example {
      const char* body;
      const char* preamble;
      bool is_translated;
    };
    const auto device = opencl_with(as_it_is)(0);
    const auto x = (arange(-40, 41) * 3).astype(DType::int32);
    for (const auto& [body, preamble, is_translated] : {
             Example{"auto half = x / 2; int n = 7; n %= x; n /= x / 9 * 2; "
                     "return half * 100 / (x - 3) % 7 + n - -x / T(-1) + abs(x) / -2;",
                     "", true},
             {"T t[N]; for (int i = 0; i < N; ++i) t[i] = squared(x + i); "
              "if constexpr (sizeof(T) == 4) return t[2] + K[x & 1]; else return 0;",
              "constexpr int N = 3; constexpr int K[] = {5, 6};"
              "template <class U> U squared(U v) { return v * v; }",
              true},
             {"return static_cast<T>(fmax(x, 0) * 0.5 + sqrtf(16) + (1LL << 40 >> 38));", "", true},
             {"const auto twice = [](T v) { return 2 * v; }; return twice(x);", "", false},
             {"return steps(x);", "T steps(T v) { return v <= 0 ? 0 : 1 + steps(v / 2); }", false},
             {"return x + K;", "#define K 3", false},
             {"T a = 1, step = 2; for (int i = 0, dot = 3; i < dot; ++i) a += step; "
              "return a + isnan(x * 0.5) + signbit(x * 1.0F);",
              "", true},
             {"return sign(x);", "T sign(T v) noexcept { return v < 0 ? -1 : 1; }", false},
             {"return max(x, 1);", "auto max(T a, T b) -> T { return a + b; }", false},
             {"for (int min = 0; min < 2; ++min) x += min; return min(x, 2);",
              "T min(T a, T b) { return a * b; }", false},
             {"return V{x}.a;", "struct V { T a; V(T v) : a(2 * v) {} };", false},
             {"P p = {1, x}; return p.b;", "struct P { T a = 0; T b; };", false},
             {"auto b = x > 0; b += x > 9; return b;", "", false},
             {"u8 a = x, b = 200; auto m = a > b ? a : b; m += 100; return m;", "", false},
             {"return f(x > 3) + sizeof(x > 3);", "T f(bool) { return 1; } T f(int) { return 2; }",
              false},
             {"return T((fma(x / 7.0F, 0.1F, 1) - 1) * 1e8);", "", false},
             {"long double s = x; s += 1e-17; return T((s - x) * 1e19);", "", false},
             {"return T((x + 1e-17L - x) * 1e19);", "", false},
         }) {
      const std::string_view shown = body;
      INFO(shown);
      const auto y = Function({"x"}, body, {.preamble = preamble})(x);
      CHECK(runs_on_device(y, *device) == is_translated);
      CHECK(agrees_with_cpu(y, *device));
    }
    const auto z = Function(
        {"z"}, "return -z * z - T{z.im, 1} / (z + z);")(arange(1, 9) * std::complex(0.5, 2.0));
    CHECK(runs_on_device(z, *device));
    CHECK(agrees_with_cpu(z, *device));
    const auto wrong = Function({"x"}, "x += 1;", {.name = "mine"})(x);
    CHECK(
        message_of<ProgramError>([&] { compute({wrong}, *device, {}); }).starts_with("mine does"));
  }

  TEST_CASE("a user's function cannot call what only OpenCL has") {
    const auto y = Function({"x"}, "return clamp(x, 0.0, M_PI);")(linspace(0, 9, 5));
    CHECK_THROWS_AS(compute({y}, *opencl_with(as_it_is)(0), {}), ProgramError);
  }

  TEST_CASE("OpenCL copies interleaved rows, wherever in its buffer they start") {
    const auto device = opencl_with(as_it_is)(0);
    const auto stream = device->make_stream(exec::Urgency::normal);
    const auto [memory, host] = std::pair(device->allocate(256), device->allocate_host(256));
    for (int start = 0; start < 20; ++start) {
      for (const int shift : {7, 9, 13}) {
        Bytes wanted(256);
        for (int i = 0; i < 256; ++i) wanted[i] = host.get()[i] = static_cast<std::byte>(i);
        stream->upload(memory.get(), host.get(), 256);
        stream->copy(memory.get() + start, memory.get() + start + shift, 7, 9, 20);
        stream->download(host.get(), memory.get(), 256);
        stream->drain();
        for (int row = start; row < start + 9 * 20; row += 20)
          std::copy_n(wanted.begin() + row + shift, 7, wanted.begin() + row);
        CHECK(std::equal(wanted.begin(), wanted.end(), host.get()));
      }
    }
  }

  TEST_CASE("OpenCL copies rows up to the last byte of a buffer") {
    const auto device = opencl_with(as_it_is)(0);
    const auto stream = device->make_stream(exec::Urgency::normal);
    constexpr std::int64_t size = 4096;
    const auto [memory, host] = std::pair(device->allocate(size), device->allocate_host(size));
    for (int i = 0; i < 21; ++i) host.get()[i] = static_cast<std::byte>(i + 1);
    const Bytes wanted(host.get(), host.get() + 21);
    auto* const rows = memory.get() + size - 47;
    stream->upload_rows(rows, host.get(), 7, 3, 20);
    stream->copy(rows - 9, rows, 7, 3, 20);
    for (std::int64_t i = 0; i < 3; ++i)
      stream->download(host.get() + 32 + 7 * i, rows - 9 + 20 * i, 7);
    stream->drain();
    CHECK(std::equal(wanted.begin(), wanted.end(), host.get() + 32));
  }

  TEST_CASE("without doubles, only what needs them is left to the CPU") {
    const auto device = opencl_with(as_small_card_without_doubles)(0);
    const auto x = (arange(5000) % 97).astype(DType::float32);
    for (const auto& single : {x * x + 1, max(x), sort(x), ndimage::median_filter(x, {3})})
      CHECK(runs_on_device(single, *device));
    for (const auto& wide : {sum(x), ndimage::uniform_filter(x, {3}), sum(sort(x) * x)}) {
      CHECK(!runs_on_device(wide, *device));
      CHECK(agrees_with_cpu(wide, *device));
    }
  }

  TEST_CASE("a wide window runs on a device that has no room for its taps") {
    const auto x = arange(20000) % 97;
    const auto wide = ndimage::median_filter(x, {5001});
    CHECK(runs_on_device(wide, *opencl_with(as_small_card)(0)));
    // Without doubles it lacks the methods for wide windows, but not the plain one.
    const auto device = opencl_with(as_small_card_without_doubles)(0);
    CHECK(runs_on_device(ndimage::median_filter(x, {201}), *device));
    CHECK(!runs_on_device(wide, *device));
  }

  TEST_CASE("many taps over one element compile") {
    const auto y = ndimage::convolve1d(ones({1}), arange(169).astype(DType::float64));
    CHECK(agrees_with_cpu(y, *opencl_with(as_it_is)(0)));
  }

  TEST_CASE("a device that rounds floats inexactly is given none to compute") {
    const auto device =
        opencl_with([](auto& properties) { properties.has_exact_floats = false; })(0);
    CHECK(!runs_on_device(arange(9).astype(DType::float32) / 3, *device));
    CHECK(runs_on_device(arange(9) * 3, *device));
  }

  TEST_CASE("arguments that outgrow a kernel's parameters go through a buffer") {
    auto y = Fake({9, 10, 11}, {1, 10, 11}).array;
    for (int i = 0; i < 40; ++i) y = y * 3 + reshape(arange(11) + i, {1, 1, 11});
    CHECK(agrees_with_cpu(y, *opencl_with(as_small_card)(0)));
  }

  TEST_CASE("a check that fails in an OpenCL kernel ends the run, and one that holds does not") {
    for (const auto& impose : {as_small_card, as_it_is}) {
      const auto device = opencl_with(impose)(0);
      const auto checked = [&](int subtracted) {
        const auto y = (arange(60000, 0, -1) + 5).astype(DType::uint16) - subtracted;
        compute({wrap(graph::with_checks({node_of(y)}, Overflow::error)[0])}, *device,
                {.tile_bytes = 4000});
      };
      CHECK_THROWS_AS(checked(7), InputError);
      CHECK_NOTHROW(checked(6));
    }
  }

  TEST_CASE("tiles are copied only to a device that does not share the host's memory") {
    const auto y = Fake({64, 1024}, {1, 1024}).array * 3;
    for (const bool shares : {true, false}) {
      const auto device = opencl_with([&](auto& own) { own.shares_host_memory = shares; })(0);
      std::atomic<int> copies = 0;
      const auto count = [&] { return ++copies, CL_SUCCESS; };
      const Intercepted<&opencl::Api::clEnqueueWriteBuffer> uploads(count);
      const Intercepted<&opencl::Api::clEnqueueReadBuffer> downloads(count);
      CHECK(agrees_with_cpu(y, *device, {.tile_bytes = 32 * KiB}));
      // One word is written to each allocation.
      CHECK((copies == 1) == shares);
    }
  }

  TEST_CASE("a budget stays within the largest allocation") {
    Engine engine({.device = "opencl", .device_memory_bytes = std::uint64_t{1} << 41});
    const auto most = format_bytes(opencl::usable_device(0).allocation_bytes);
    std::array<std::byte, 8> total{};
    CHECK(engine.explain({Output(sum(arange(9)), total)}).find(most) != std::string::npos);
  }

  TEST_CASE("programs are cached by device and driver") {
    const TemporaryFolder cache;
    int compiled = 0;
    const Intercepted<&opencl::Api::clCreateProgramWithSource> sources(
        [&] { return ++compiled, CL_SUCCESS; });
    auto properties = opencl::usable_device(0);
    for (const int wanted : {1, 1, 2}) {
      if (wanted == 2) properties.driver += " and a later one";
      CHECK(agrees_with_cpu(arange(9) * 2,
                            *opencl::make_device(properties, {.cache = cache.path()})));
      CHECK(compiled == wanted);
    }
  }

  TEST_CASE("a failure of the compiler, the device or its memory is named, and loses nothing") {
    const TemporaryFolder folder;
    const auto path = folder / "y.h5";
    const auto x = Fake({64, 1024}, {1, 1024}).array;
    save(x, path, "y");
    const auto failure = [&] {
      Engine engine({.device = "opencl", .cache = folder / "kernels", .tile_bytes = 32 * KiB});
      return message_of<ResourceError>(
          [&] { engine.run({Output(x * 3, path, "y", {.overwrite = true})}); });
    };
    const auto from_call = [](int number, cl_int status) {
      return [=, calls = std::make_shared<std::atomic<int>>(0)] {
        return ++*calls >= number ? status : CL_SUCCESS;
      };
    };
    std::string message;
    std::string_view cause;
    SUBCASE("compiler") {
      const Intercepted<&opencl::Api::clBuildProgram> fault(
          from_call(1, CL_COMPILER_NOT_AVAILABLE));
      message = failure();
      cause = "cannot compile a kernel";
    }
    SUBCASE("memory") {
      const Intercepted<&opencl::Api::clCreateBuffer> fault(
          from_call(1, CL_MEM_OBJECT_ALLOCATION_FAILURE));
      message = failure();
      cause = "the device is out of memory; lower EngineOptions::device_memory_bytes";
    }
    SUBCASE("launch") {
      const Intercepted<&opencl::Api::clEnqueueNDRangeKernel> fault(
          from_call(5, CL_OUT_OF_RESOURCES));
      message = failure();
      cause = "the device was lost";
    }
    SUBCASE("wait") {
      const Intercepted<&opencl::Api::clWaitForEvents> fault(from_call(9, CL_INVALID_CONTEXT));
      message = failure();
      cause = "the device was lost";
    }
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
    CHECK(all(open(path, "y") == x).item<bool>());
  }

  TEST_CASE("what the compiler says of a kernel that it refuses is passed on") {
    const opencl::Context context(opencl::usable_device(0), {});
    const auto message = message_of<ResourceError>([&] { context.build("unheard_of x;", ""); });
    CHECK(message.starts_with("OpenCL's compiler for"));
    CHECK(message.find("unheard_of") != std::string::npos);
  }

  TEST_CASE("auto takes OpenCL only for a GPU") {
    const auto require = [] { opencl::backend().require_gpu(); };
    if (opencl::usable_device(0).is_gpu) {
      CHECK_NOTHROW(require());
    } else {
      CHECK(message_of<ResourceError>(require) == "OpenCL has no GPU");
    }
  }
}

}  // namespace
}  // namespace headrace::test
