#include "backends/cpu/kernels/triangular.hpp"

#include "backends/cpu/blas.hpp"
#include "backends/matrices.hpp"
#include "core/geometry/copy.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::cpu {
namespace {

class Substituter final : public Executable {
 public:
  explicit Substituter(fn::TriangularKernel kernel)
      : kernel_(std::move(kernel)), trsm_("trsm", kernel_.dtype) {}

  /// OpenBLAS has its own buffers, so this is counted and never touched.
  std::int64_t workspace_bytes() const override {
    const auto side = fn::most_packed(kernel_.room_bytes, kernel_.dtype);
    return fn::packing_bytes(std::min(kernel_.shape.end()[-2], side),
                             std::min(kernel_.shape.back(), side), kernel_.order(), kernel_.dtype);
  }
  std::string describe(const Shape& /*tile*/) const override { return "OpenBLAS on each tile"; }

  void run(const graph::Launch& launch) const override {
    const auto& how = kernel_.how;
    const auto item = width(kernel_.dtype);
    const auto pitch = backends::row_pitch(launch.arguments[2]);
    const auto rows = launch.extent.end()[-2];
    const auto columns = launch.extent.back();
    const std::array<Stride, 2> loops{
        {{rows, backends::row_pitch(launch.arguments[1]), pitch}, {columns, 1, 1}}};
    alignas(16) const auto one = ops::encode(1.0, kernel_.dtype);
    with_blas_threads(1, [&] {
      graph::for_each_index(
          launch.extent, fn::matrix_axes(launch.extent.size()), [&](const Shape& index) {
            auto* result = launch.arguments[2].at(index, item);
            copy_strided(launch.arguments[1].at(index, item), result, loops, item);
            trsm_(how.from_right ? 'L' : 'R', how.lower ? 'U' : 'L', 'N',
                  how.unit_diagonal ? 'U' : 'N', columns, rows, &one,
                  launch.arguments[0].at(index, item), kernel_.order(), result, pitch);
          });
    });
  }

 private:
  fn::TriangularKernel kernel_;
  Routine trsm_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::TriangularKernel& kernel, const Target& /*target*/) {
  return std::make_unique<Substituter>(kernel);
}

}  // namespace headrace::cpu
