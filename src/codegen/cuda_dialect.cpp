#include "codegen/cuda_dialect.hpp"

#include <fmt/format.h>

#include "codegen/scalars.hpp"

namespace headrace::codegen {
namespace {

constexpr std::string_view cuda_primitives = R"text(
#define HR_INLINE __device__ inline
#define HR_UNROLLED _Pragma("unroll")
#define HR_VECTOR HR_UNROLLED
#define HR_GLOBAL
#define HR_LOCAL
#define HR_TABLE __device__ const
HR_INLINE unsigned thread_index() { return threadIdx.x; }
HR_INLINE unsigned block_threads() { return blockDim.x; }
HR_INLINE unsigned block_index() { return blockIdx.x; }
HR_INLINE unsigned block_count() { return gridDim.x; }
HR_INLINE unsigned split_index() { return blockIdx.y; }
HR_INLINE unsigned split_count() { return gridDim.y; }
HR_INLINE void sync_block() { __syncthreads(); }
HR_INLINE void sync_lanes() { __syncwarp(); }
HR_INLINE void add_atomically(unsigned long long* to, unsigned long long x) { atomicAdd(to, x); }
HR_INLINE unsigned read_atomically(const volatile unsigned* from) { return *from; }
HR_INLINE unsigned count_atomically(unsigned* counter) { return atomicAdd(counter, 1U); }
HR_INLINE unsigned lower_atomically(unsigned* to, unsigned x) { return atomicMin(to, x); }
HR_INLINE unsigned count_bits(unsigned long long word) { return __popcll(word); }
)text";

}  // namespace

std::string cuda_text(const Source& source) {
  auto text = fmt::format("{}{}", cuda_primitives, kernel_prelude());
  // A function that returns nothing is otherwise only warned of.
  if (!source.users.empty()) text += "#pragma nv_diag_error 940\n";
  for (const auto& user : source.users) text += safe_definition(*user.source, user.space);
  text += source.text;
  for (const auto& entry : source.entries) {
    text += fmt::format(
        "extern \"C\" __global__ void {}(const Arguments args) {{\n"
        "  extern __shared__ u64 memory[];\n  {}(args, memory);\n}}\n",
        entry.name, entry.function);
  }
  return text;
}

}  // namespace headrace::codegen
