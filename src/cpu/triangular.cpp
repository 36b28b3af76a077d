#include "cpu/triangular.hpp"

#include "core/copy.hpp"
#include "cpu/blas.hpp"
#include "exec/matrices.hpp"

namespace headrace::cpu {
namespace {

class Substituter final : public Executable {
 public:
  explicit Substituter(plan::TriangularKernel kernel)
      : kernel_(std::move(kernel)), trsm_("trsm", kernel_.dtype) {}

  /// OpenBLAS has its own buffers, so this is counted and never touched.
  std::int64_t workspace_bytes() const override {
    const auto side = plan::most_packed(kernel_.room_bytes, kernel_.dtype);
    return plan::packing_bytes(std::min(kernel_.shape.end()[-2], side),
                               std::min(kernel_.shape.back(), side), kernel_.order(),
                               kernel_.dtype);
  }
  std::string describe(const Shape& /*tile*/) const override { return "OpenBLAS on each tile"; }

  void run(const exec::Launch& launch) const override {
    const auto& how = kernel_.how;
    const auto item = width(kernel_.dtype);
    const auto pitch = exec::row_pitch(launch.arguments[2]);
    const auto rows = launch.extent.end()[-2];
    const auto columns = launch.extent.back();
    const std::array<Stride, 2> loops{
        {{rows, exec::row_pitch(launch.arguments[1]), pitch}, {columns, 1, 1}}};
    alignas(16) const auto one = ops::encode(1.0, kernel_.dtype);
    with_blas_threads(1, [&] {
      exec::for_each_index(
          launch.extent, plan::matrix_axes(launch.extent.size()), [&](const Shape& index) {
            auto* result = launch.arguments[2].at(index, item);
            copy_strided(launch.arguments[1].at(index, item), result, loops, item);
            trsm_(how.from_right ? 'L' : 'R', how.lower ? 'U' : 'L', 'N',
                  how.unit_diagonal ? 'U' : 'N', columns, rows, &one,
                  launch.arguments[0].at(index, item), kernel_.order(), result, pitch);
          });
    });
  }

 private:
  plan::TriangularKernel kernel_;
  Routine trsm_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const plan::TriangularKernel& kernel,
                                    const Target& /*target*/) {
  return std::make_unique<Substituter>(kernel);
}

}  // namespace headrace::cpu
