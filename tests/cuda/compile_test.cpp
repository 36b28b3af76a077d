// NVRTC needs no GPU, so generated kernels are compiled wherever the toolkit is.

#include "backends/cuda/codecs/sources.hpp"
#include "backends/cuda/runtime/compiler.hpp"
#include "codegen/cuda_dialect.hpp"
#include "codegen/fused_source.hpp"
#include "codegen/window_sources.hpp"
#include "core/overloaded.hpp"
#include "engine/access.hpp"
#include "graph/checks/checks.hpp"
#include "support/fake_source.hpp"
#include "support/oracle.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

constexpr int architecture = 80;

constexpr codegen::Variant variant{48 * KiB};

codegen::Source generated_for(const plan::Pass& part) {
  const auto* kernel = part.kernel();
  if (kernel == nullptr)
    return codegen::FusedSource(std::get<plan::FusedKernel>(part.computation), variant);
  if (const auto* stencil = dynamic_cast<const fn::StencilKernel*>(kernel))
    return codegen::StencilSource(*stencil, variant);
  if (const auto* scan = dynamic_cast<const fn::ScanKernel*>(kernel))
    return codegen::source_of(*scan);
  if (const auto* portable = dynamic_cast<const fn::PortableKernel*>(kernel))
    return codegen::source_of(*portable);
  if (const auto* sort = dynamic_cast<const fn::SortKernel*>(kernel))
    return codegen::source_of(*sort);
  return codegen::source_of(dynamic_cast<const fn::FourierKernel&>(*kernel), false);
}

std::string source_of(const plan::Pass& part) { return codegen::cuda_text(generated_for(part)); }

std::string source_of(const Array& array) {
  SimulatedDevice device(0);
  return source_of(plan_for({array}, device, {}).passes[0]);
}

TEST_CASE("every row compiles for the GPU" * doctest::test_suite("nvrtc")) {
  SimulatedDevice device(0);
  for (const auto* suite : {"functions", "reductions"}) {
    for (const auto& test_case : load_cases(suite)) {
      // Axes are arguments, so one of each reduction's cases is enough.
      if (suite == std::string_view("reductions") && !test_case.name.ends_with("over 0")) continue;
      INFO(test_case.name);
      for (const auto& pass : plan_for(test_case.arrays(), device, {}).passes)
        CHECK(cuda::compile(source_of(pass), architecture, {}).starts_with("\177ELF"));
    }
  }
}

TEST_CASE("random numbers compile for the GPU") {
  const RandomOptions options{.size = Shape{9}};
  const auto source = source_of(random::poisson(random::integers(0, 20, options)));
  CHECK(cuda::compile(source, architecture, {}).starts_with("\177ELF"));
}

TEST_CASE("checks for overflow compile for the GPU") {
  const auto x = Fake({40, 50}, {1, 50}).array.astype(DType::uint16);
  const auto checked = [](const Array& array) {
    return source_of(wrap(graph::with_checks({node_of(array)}, Overflow::error)[0]));
  };
  for (const auto& array :
       {x - x(0), sum(x * x), where(x > 9, x - 9, 0), sqrt(x).astype(DType::int8)})
    CHECK(cuda::compile(checked(array), architecture, {}).starts_with("\177ELF"));
}

TEST_CASE("work that crosses tiles compiles for the GPU") {
  const auto x = Fake({40, 50, 60}, {1, 50, 60}).array;
  const auto real = x.astype(DType::float32);
  const auto labels = arange(40) % 3;
  SimulatedDevice device(0);
  const auto plan = plan_for(
      {ndimage::gaussian_filter(real, {40, 0, 1}), ndimage::median_filter(x, {1, 3, 3}),
       ndimage::median_filter(x, {20}), ndimage::maximum_filter(x, {1, 1, 200}),
       signal::resample_poly(real, 2, 3), cumsum(x), cumprod(real * std::complex(0.0, 1.0), 0),
       signal::sosfilt(signal::butter(4, {0.3}), x), argsort(x), interp(real, arange(9), arange(9)),
       group_std(real, labels), group_min(x, labels), irfft(rfft(real), {.axis = 0})},
      device, {});
  for (const auto& pass : plan.passes) {
    for (const auto* part : pass.parts()) {
      CHECK(cuda::compile(source_of(*part), architecture, {}).starts_with("\177ELF"));
    }
  }
}

TEST_CASE("the portable kernels compile for the GPU" * doctest::test_suite("nvrtc")) {
  SimulatedDevice device(0);
  const Bindings bindings{.inputs = {{"x", Fake({40, 50, 50}, {1, 50, 50}).array}},
                          .lookahead = {.estimate = true}};
  std::set<std::string> entries;
  for (const auto* text :
       {"rotate(x, 9)", "label(x)[0]", "distance_transform_edt(x)", "fftconvolve(x, x)",
        "project(fbp(x, arange(40)) + fbp(x, arange(40), method='fourier'), [1])",
        "align(x, x[0], order=1)", "median_filter(uniform_filter1d(x, 200), 7)",
        "convolve1d(float32(x), hanning(600))"}) {
    for (const auto& pass : plan_for({Program(text, bindings)["result"]}, device, {}).passes) {
      for (const auto& stage : pass.stages) {
        const auto* portable = dynamic_cast<const fn::PortableKernel*>(stage.kernel());
        if (portable != nullptr && entries.insert(portable->code.entry).second)
          CHECK(cuda::compile(source_of(stage), architecture, {}).starts_with("\177ELF"));
      }
    }
  }
  CHECK(entries.size() == 16);
}

TEST_CASE("a user's function compiles for the GPU, or shows the user's line") {
  const auto compiled = [](const char* body) {
    const Function function({"x"}, body,
                            {.name = "mine", .preamble = "T half(T v) { return v / 2; }"});
    try {
      return cuda::compile(source_of(function(function(arange(9.0)))), architecture, {});
    } catch (const ProgramError& error) {
      return std::string(error.what());
    }
  };
  CHECK(compiled("return half(sin(x));").starts_with("\177ELF"));
  CHECK(compiled("int n = int(x); n %= 7 / n; return n;").starts_with("\177ELF"));
  const auto message = compiled("T y = x;\nreturn y + absent;");
  CHECK(message.find("mine(2)") != std::string::npos);
  CHECK(message.find("return y + absent;") != std::string::npos);
  CHECK(compiled("x += 1;").find("missing return") != std::string::npos);
}

TEST_CASE("decoders and encoders compile for the GPU") {
  using enum Coding::Shuffle;
  using enum Coding::Compression;
  for (const Coding& coding : {Coding{.shuffle = bits, .dtype = DType::complex128, .swapped = true},
                               {deflate, bytes, DType::float32},
                               {zstd, none, DType::boolean}}) {
    for (const auto& source : {cuda::decoder_source(coding), cuda::encoder_source(coding)})
      CHECK(cuda::compile(codegen::cuda_text(source), architecture, {}).starts_with("\177ELF"));
  }
}

TEST_CASE("numbers and extents are not part of a kernel's source") {
  CHECK(source_of(sum(arange(100) * 3.5 + 1)) == source_of(sum(arange(7777) * 0.25 + 9)));
}

TEST_CASE("the cache is keyed by source and architecture") {
  const TemporaryFolder cache;
  const auto entries = [&] {
    return std::distance(std::filesystem::directory_iterator(cache.path()), {});
  };
  const auto code = cuda::compile(source_of(arange(9) * 2), architecture, cache.path());
  CHECK(cuda::compile(source_of(arange(9) * 2), architecture, cache.path()) == code);
  CHECK(entries() == 1);
  CHECK(cuda::compile(source_of(arange(9) * 2), 86, cache.path()) != code);
  CHECK(cuda::compile(source_of(arange(9) + 2), architecture, cache.path()) != code);
  CHECK(entries() == 3);
}

}  // namespace
}  // namespace headrace::test
