#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>

#include <algorithm>
#include <stdexcept>

#include "backends/cuda/kernels/thrust_scan.hpp"

namespace headrace::cuda {
namespace {

/// Thrust's workspace grows by less than a byte for so many elements.
constexpr std::int64_t elements_per_workspace_byte = 16;

/// Hands Thrust the workspace that was planned.
struct Workspace {
  using value_type = char;

  char* allocate(std::ptrdiff_t wanted) const {
    if (static_cast<std::size_t>(wanted) > bytes)
      throw std::runtime_error("Thrust needs more workspace than was planned");
    return static_cast<char*>(data);
  }
  void deallocate(char* /*data*/, std::size_t /*bytes*/) const {}

  void* data;
  std::size_t bytes;
};

struct Combine {
  __host__ __device__ std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return multiplies ? a * b : a + b;
  }
  bool multiplies;
};

// These take the number of an element among all the lines.

struct LineOf {
  __host__ __device__ unsigned operator()(unsigned i) const { return i / length; }
  unsigned length;
};

struct PlaceOf {
  __host__ __device__ std::int64_t operator()(unsigned i) const {
    return i / length * pitch + i % length;
  }
  unsigned length;
  std::int64_t pitch;
};

struct ValueOf {
  __host__ __device__ std::uint64_t operator()(unsigned i) const {
    const auto length = static_cast<unsigned>(lines.length);
    const auto value = lines.from[PlaceOf{length, lines.from_pitch}(i)];
    if (lines.starts_afresh || i % length != 0) return value;
    return Combine{lines.multiplies}(lines.carry[i / length * lines.carry_pitch], value);
  }
  ScanLines lines;
};

struct KeepLast {
  __host__ __device__ void operator()(unsigned line) const {
    lines.carry[line * lines.carry_pitch] = lines.to[line * lines.to_pitch + lines.length - 1];
  }
  ScanLines lines;
};

void scan_part(const ScanLines& part, CUstream stream) {
  Workspace workspace{part.workspace, part.workspace_bytes};
  const auto policy = thrust::cuda::par_nosync(workspace).on(stream);
  const thrust::counting_iterator<unsigned> numbers(0);
  const auto length = static_cast<unsigned>(part.length);
  const auto keys = thrust::make_transform_iterator(numbers, LineOf{length});
  const auto places = thrust::make_transform_iterator(numbers, PlaceOf{length, part.to_pitch});
  thrust::inclusive_scan_by_key(policy, keys, keys + part.count * part.length,
                                thrust::make_transform_iterator(numbers, ValueOf{part}),
                                thrust::make_permutation_iterator(part.to, places),
                                ::cuda::std::equal_to<unsigned>(), Combine{part.multiplies});
  thrust::for_each_n(policy, numbers, part.count, KeepLast{part});
}

}  // namespace

void scan_lines(const ScanLines& lines, CUstream stream) {
  const auto most = elements_per_workspace_byte * static_cast<std::int64_t>(lines.workspace_bytes);
  const auto lines_at_once = std::max<std::int64_t>(1, most / lines.length);
  for (std::int64_t line = 0; line < lines.count; line += lines_at_once) {
    for (std::int64_t first = 0; first < lines.length; first += most) {
      auto part = lines;
      part.starts_afresh = lines.starts_afresh && first == 0;
      part.count = std::min(lines_at_once, lines.count - line);
      part.length = std::min(most, lines.length - first);
      part.from += line * lines.from_pitch + first;
      part.to += line * lines.to_pitch + first;
      part.carry += line * lines.carry_pitch;
      scan_part(part, stream);
    }
  }
}

}  // namespace headrace::cuda
