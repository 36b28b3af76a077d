#include "backends/cpu/kernels/factor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/blas.hpp"
#include "core/geometry/copy.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::cpu {
namespace {

using Wanted = fn::Factor::Kind;

/// How many reflections LAPACK's recursive QR applies at once.
constexpr std::int64_t reflection_block = 32;

const char* routine_for(const fn::FactorKernel& kernel) {
  switch (kernel.kind) {
    case Wanted::cholesky: return "potrf";
    case Wanted::lu: return "getrf";
    case Wanted::r:
    case Wanted::q: return "geqrt";
    case Wanted::singular_values:
    case Wanted::svd: return "gesdd";
    default: return is_complex(kernel.dtype) ? "heevd" : "syevd";
  }
}

/// The sizes of LAPACK's arrays are those that its manual gives, with room to work in blocks.
struct Sizes {
  explicit Sizes(const fn::FactorKernel& kernel) {
    const auto n = kernel.columns;
    const bool complex = is_complex(kernel.dtype);
    switch (kernel.kind) {
      case Wanted::cholesky: break;
      case Wanted::lu: integers = n; break;
      case Wanted::r:
      case Wanted::q: work = reflection_block * (n + std::max(n, kernel.result_columns())); break;
      case Wanted::singular_values:
      case Wanted::svd:
        work = 72 * n + (kernel.kind == Wanted::svd ? (complex ? 1 : 4) * n * n : 0);
        reals = 8 * n + (complex && kernel.kind == Wanted::svd ? 5 * n * n : 0);
        integers = 8 * n;
        break;
      default:
        work = 72 * n + (kernel.kind == Wanted::eigh ? (complex ? 1 : 2) * n * n : 0);
        reals = 8 * n + (complex && kernel.kind == Wanted::eigh ? 2 * n * n : 0);
        integers = 8 * n;
    }
  }

  std::int64_t work = 0;
  std::int64_t reals = 0;  ///< The values come first.
  std::int64_t integers = 0;
};

class Factorer final : public Executable {
 public:
  explicit Factorer(fn::FactorKernel kernel)
      : kernel_(std::move(kernel)),
        sizes_(kernel_),
        routine_(routine_for(kernel_), kernel_.dtype),
        reflect_("gemqrt", kernel_.dtype) {
    Routine::held(std::max(sizes_.work, sizes_.reals));  // Before the matrix is read.
  }

  /// What comes after LAPACK's arrays stands for OpenBLAS's own buffers.
  std::int64_t workspace_bytes() const override {
    const auto n = kernel_.columns;
    return kernel_.copy_bytes() + sizes_.work * item_ + sizes_.reals * 8 + sizes_.integers * 4 +
           fn::packing_bytes(std::min<std::int64_t>(n, 256) * kernel_.threads, n, n / 4,
                             kernel_.dtype);
  }
  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("OpenBLAS's {} on each matrix, with {} thread{}", routine_for(kernel_),
                       kernel_.threads, kernel_.threads == 1 ? "" : "s");
  }

  void run(const graph::Launch& launch) const override {
    with_blas_threads(kernel_.threads, [&] {
      graph::for_each_index(launch.extent, kernel_.whole_axes, [&](const Shape& index) {
        factor(launch.arguments[0].at(index, item_), launch.arguments[1].at(index, item_),
               launch.workspace);
      });
    });
  }

 private:
  struct Arrays {
    std::byte* matrix;
    std::byte* result;
    std::byte* work;
    double* reals;
    int* integers;
  };

  void factor(const std::byte* input, std::byte* result, std::byte* workspace) const {
    const auto [m, n] = std::pair(kernel_.rows, kernel_.columns);
    auto* work = workspace + kernel_.copy_bytes();
    auto* reals = reinterpret_cast<double*>(work + sizes_.work * item_);
    const Arrays arrays{kernel_.in_place() ? result + *kernel_.in_place() * m * item_ : workspace,
                        result, work, reals, reinterpret_cast<int*>(reals + sizes_.reals)};
    copy_strided(input, arrays.matrix, std::array{Stride{m, n, 1}, Stride{n, 1, m}}, item_);
    int info = 0;
    if (kernel_.kind == Wanted::cholesky) {
      routine_('L', n, arrays.matrix, n, &info);
    } else if (kernel_.kind == Wanted::lu) {
      routine_(m, n, arrays.matrix, m, arrays.integers, &info);
      const auto columns = kernel_.row_columns(Shape(arrays.integers, arrays.integers + n));
      std::memcpy(result, columns.data(), 2 * m * item_);
    } else if (kernel_.kind == Wanted::r || kernel_.kind == Wanted::q) {
      reflect(arrays, info);
    } else {
      find_values(arrays, info);
    }
    kernel_.check(info);
  }

  void reflect(const Arrays& arrays, int& info) const {
    const auto [m, n] = std::pair(kernel_.rows, kernel_.columns);
    const auto k = std::min(m, n);
    const auto block = std::min(k, reflection_block);
    auto* rest = arrays.work + block * n * item_;
    routine_(m, n, block, arrays.matrix, m, arrays.work, block, rest, &info);
    if (kernel_.kind == Wanted::r)
      return copy_strided(arrays.matrix, arrays.result,
                          std::array{Stride{n, m, k}, Stride{k, 1, 1}}, item_);
    const auto count = kernel_.result_columns();
    std::memset(arrays.result, 0, m * count * item_);
    for (std::int64_t i = 0; i < count; ++i)
      *reinterpret_cast<double*>(arrays.result + i * (m + 1) * item_) = 1;
    reflect_('L', 'N', m, count, k, block, arrays.matrix, m, arrays.work, block, arrays.result, m,
             rest, &info);
  }

  void find_values(const Arrays& arrays, int& info) const {
    const auto n = kernel_.columns;
    const auto& [matrix, result, work, reals, integers] = arrays;
    const bool complex = is_complex(kernel_.dtype);
    const bool vectors = kernel_.result_columns() > 1;
    if (kernel_.kind == Wanted::eigenvalues || kernel_.kind == Wanted::eigh) {
      const char job = vectors ? 'V' : 'N';
      complex ? routine_(job, 'L', n, matrix, n, reals, work, sizes_.work, reals + n,
                         sizes_.reals - n, integers, sizes_.integers, &info)
              : routine_(job, 'L', n, matrix, n, reals, work, sizes_.work, integers,
                         sizes_.integers, &info);
    } else {
      const char job = vectors ? 'A' : 'N';
      auto* u = result + n * item_;
      auto* vh = vectors ? u + n * n * item_ : u;
      complex
          ? routine_(job, n, n, matrix, n, reals, u, n, vh, n, work, sizes_.work, reals + n,
                     integers, &info)
          : routine_(job, n, n, matrix, n, reals, u, n, vh, n, work, sizes_.work, integers, &info);
    }
    std::memset(result, 0, n * item_);
    copy_strided(reinterpret_cast<std::byte*>(reals), result, std::array{Stride{n, 1, item_ / 8}},
                 8);
  }

  fn::FactorKernel kernel_;
  std::int64_t item_ = width(kernel_.dtype);
  Sizes sizes_;
  Routine routine_;
  Routine reflect_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::FactorKernel& kernel, const Target& /*target*/) {
  return std::make_unique<Factorer>(kernel);
}

}  // namespace headrace::cpu
