#include "plan/factor.hpp"

#include "core/errors.hpp"
#include "plan/footprint.hpp"
#include "plan/product.hpp"

namespace headrace::plan {
namespace {

using Routine = expr::Factor::Kind;

/// In the order of the kinds. The work is in multiples of a product of rows x columns x columns.
constexpr std::array<std::pair<const char*, double>, 8> routines{{{"cholesky", 0.3},
                                                                  {"lu", 1},
                                                                  {"qr_r", 3},
                                                                  {"qr_q", 6},
                                                                  {"svdvals", 8},
                                                                  {"svd", 20},
                                                                  {"eigvalsh", 4},
                                                                  {"eigh", 10}}};

}  // namespace

const char* FactorKernel::name() const { return routines.at(static_cast<std::size_t>(kind)).first; }

std::optional<std::int64_t> FactorKernel::in_place() const {
  switch (kind) {
    case Routine::cholesky: return 0;
    case Routine::eigh: return 1;
    case Routine::lu: return 2;
    default: return std::nullopt;
  }
}

std::int64_t FactorKernel::copy_bytes() const {
  const auto widest = kind == Routine::q ? std::max(columns, result_columns()) : columns;
  return in_place() ? 0 : round_up(rows * widest * width(dtype), buffer_alignment);
}

std::vector<double> FactorKernel::row_columns(std::span<const std::int64_t> exchanged) const {
  const std::int64_t parts = is_complex(dtype) ? 2 : 1;
  std::vector<double> values(2 * rows * parts);
  for (std::int64_t row = 0; row < rows; ++row) values[row * parts] = static_cast<double>(row);
  for (std::int64_t row = 0; row < std::ssize(exchanged); ++row) {
    const auto other = exchanged[row] - 1;
    if (other <= row || other >= rows) continue;
    std::swap(values[row * parts], values[other * parts]);
    values[(rows + row) * parts] = 1;
  }
  return values;
}

void FactorKernel::check(std::int64_t info) const {
  if (info < 0) fail<Error>("internal error: argument {} of {} was refused", -info, name());
  if (info == 0 || kind == Routine::lu) return;
  if (kind == Routine::cholesky)
    throw InputError("cholesky: the matrix is not positive definite, but indefinite or singular");
  fail<InputError>("{} did not converge", name());
}

AxisSet whole_axes(const FactorKernel& kernel) { return matrix_axes(kernel.shape.size()); }

Shape tile_for(const FactorKernel& kernel, const Shape& extent, int workers) {
  if (kernel.threads > 1) return extent;
  const auto share = std::max<std::int64_t>(1, kernel.rows / kernel.result_rows());
  return batched_tile(extent, kernel.result_columns(), kernel.result_rows(),
                      workers * static_cast<int>(std::min<std::int64_t>(share, 16)));
}

double cpu_ns_per_element(const FactorKernel& kernel) {
  const auto products = static_cast<double>(kernel.rows * kernel.columns) *
                        static_cast<double>(std::min(kernel.rows, kernel.columns)) *
                        routines.at(static_cast<std::size_t>(kernel.kind)).second;
  return (500 + products * multiply_add_ns(kernel.dtype)) / kernel.threads /
         static_cast<double>(kernel.result_rows() * kernel.result_columns());
}

std::vector<std::string> describe(const FactorKernel& kernel,
                                  const std::vector<std::string>& names) {
  return {fmt::format("{} = {}({}), of {} x {}", names[1], kernel.name(), names[0], kernel.rows,
                      kernel.columns)};
}

}  // namespace headrace::plan
