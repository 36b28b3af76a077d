#include "functions/linalg/kernels/factor.hpp"

#include "core/errors.hpp"
#include "functions/linalg/kernels/blocked.hpp"
#include "functions/linalg/kernels/product.hpp"
#include "functions/linalg/matrices.hpp"

namespace headrace::fn {
namespace {

using Routine = Factor::Kind;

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

const char* FactorKernel::routine() const {
  return routines.at(static_cast<std::size_t>(kind)).first;
}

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
  if (info < 0) fail<Error>("internal error: argument {} of {} was refused", -info, routine());
  if (info == 0 || kind == Routine::lu) return;
  if (kind == Routine::cholesky)
    throw InputError("cholesky: the matrix is not positive definite, but indefinite or singular");
  fail<InputError>("{} did not converge", routine());
}

FactorKernel::FactorKernel(Factor::Kind which, const Node& argument, Shape domain)
    : Kernel(std::move(domain), {argument.dtype}),
      kind(which),
      dtype(argument.dtype),
      rows(argument.shape.end()[-2]),
      columns(argument.shape.back()) {
  whole_axes = matrix_axes(shape.size());
  loads_library = blocks_queue = true;
}

Footprint FactorKernel::footprint(std::size_t /*input*/) const {
  auto input = shape;
  input.end()[-2] = rows;
  input.back() = columns;
  return Footprint::through(batch_of(input), input);
}

NodePtr FactorKernel::split(const NodePtr& node, const Limits& limits) const {
  const auto& x = node->arguments[0];
  switch (kind) {
    case Factor::Kind::cholesky: return matrix_transpose(blocked_cholesky(x, limits));
    case Factor::Kind::lu: return matrix_transpose(recursive_lu(x, limits));
    case Factor::Kind::r: return matrix_transpose(tall_r(x, limits));
    case Factor::Kind::q:
      if (rows_of(node) <= columns_of(x)) return matrix_transpose(tall_q(x, limits));
      if (const auto count = rows_of(x) * rows_of(x);
          count > std::max(limits.elements(x), 1L << 20)) {
        fail<ResourceError>(
            "a complete Q or U is made in memory, and this one has {}; ask for the columns that "
            "matter, with svd(x, full_matrices=False) or qr(x), or raise the budget",
            format_bytes(count * width(x->dtype)));
      }
      return node;
    default: return node;
  }
}

KernelPtr FactorKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  auto copy = std::make_shared<FactorKernel>(*this);
  const auto elements = rows * columns;
  const bool one_for_each =
      library_calls(shape) >= limits.threads && elements * width(dtype) <= limits.workspace_bytes;
  if (!limits.has_own_memory && elements >= 1 << 16 && !one_for_each)
    copy->threads = limits.threads;
  return copy;
}

std::string FactorKernel::obstacle(std::int64_t room_bytes) const {
  if (rows * columns * width(dtype) <= room_bytes / 8) return {};
  return fmt::format("{} must hold a matrix of {} x {} whole", routine(), rows, columns);
}

std::int64_t FactorKernel::library_calls(const Shape& extent) const {
  return element_count(restrict_to(extent, ~matrix_axes(extent.size())));
}

Shape FactorKernel::tile_for(const Shape& extent, int workers) const {
  if (threads > 1) return extent;
  const auto share = std::max<std::int64_t>(1, rows / result_rows());
  return batched_tile(extent, result_columns(), result_rows(),
                      workers * static_cast<int>(std::min<std::int64_t>(share, 16)));
}

double FactorKernel::cpu_ns_per_element() const {
  const auto products = static_cast<double>(rows * columns) *
                        static_cast<double>(std::min(rows, columns)) *
                        routines.at(static_cast<std::size_t>(kind)).second;
  return (500 + products * multiply_add_ns(dtype)) / threads /
         static_cast<double>(result_rows() * result_columns());
}

std::string FactorKernel::describe(const std::vector<std::string>& names) const {
  return fmt::format("{} = {}({}), of {} x {}", names[1], routine(), names[0], rows, columns);
}

}  // namespace headrace::fn
