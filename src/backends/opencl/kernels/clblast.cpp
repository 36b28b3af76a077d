#include "backends/opencl/kernels/clblast.hpp"

#include <clblast_c.h>

#include "backends/opencl/kernels/libraries.hpp"
#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

using Form = fn::Product::Form;

const platform::Library& clblast_library() {
  static const platform::Library library{
      {"libclblast.so.1"}, "CLBlast is not installed, so the CPU multiplies matrices"};
  return library;
}

/// One dtype's routines.
#define HR_ROUTINES(Name, Scalar, Letter, one_value)                 \
  struct Name {                                                      \
    const platform::Library& library = clblast_library();            \
    Scalar one one_value;                                            \
    HR_ROUTINE(size, CLBlast##Letter##GemmTempBufferSize);           \
    HR_ROUTINE(multiply, CLBlast##Letter##gemmWithTempBuffer);       \
    HR_ROUTINE(multiply_batch, CLBlast##Letter##gemmStridedBatched); \
    HR_ROUTINE(copy, CLBlast##Letter##omatcopy);                     \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define HR_ROUTINE(member, name) \
  decltype(&::name) member = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)
HR_ROUTINES(Single, float, S, {1});
HR_ROUTINES(Double, double, D, {1});
HR_ROUTINES(ComplexSingle, cl_float2, C, {{1}});
HR_ROUTINES(ComplexDouble, cl_double2, Z, {{1}});
#undef HR_ROUTINE
#undef HR_ROUTINES

template <class Routines>
const Routines& routines() {
  static const Routines loaded;
  return loaded;
}

template <class Call>
void with_routines(DType dtype, std::string_view action, Call call) {
  const int status = dtype == DType::float32     ? call(routines<Single>())
                     : dtype == DType::float64   ? call(routines<Double>())
                     : dtype == DType::complex64 ? call(routines<ComplexSingle>())
                                                 : call(routines<ComplexDouble>());
  // Its own codes lie below OpenCL's.
  if (status < -100 || status == CLBlastOpenCLBuildProgramFailure)
    fail<ResourceError>("CLBlast cannot {}: status {}; use --device cpu", action, status);
  check(status, action);
}

CLBlastTranspose transposition(Form form) {
  return form == Form::plain     ? CLBlastTransposeNo
         : form == Form::adjoint ? CLBlastTransposeConjugate
                                 : CLBlastTransposeYes;
}

/// Its offset is in elements.
Location location_of(const Clblast& library, const Matrices& matrices) {
  const auto [buffer, offset] = library.memory.locate_nearby(matrices.first);
  return {buffer, offset / width(library.dtype)};
}

}  // namespace

std::string clblast_path() {
  routines<Single>();
  return printable(clblast_library().path());
}

std::int64_t Clblast::copy_bytes(const Multiplication& p) const {
  // It copies any matrix that does not start its buffer, and one of a batch may not.
  const auto offset = [&](const Matrices& each) {
    return p.count > 1 || location_of(*this, each).offset > 0 ? 1 : 0;
  };

  auto* own = queue;
  std::size_t bytes = 0;
  with_routines(dtype, "size a product", [&](const auto& routine) {
    return routine.size(CLBlastLayoutRowMajor, transposition(p.left.form),
                        transposition(p.right.form), p.rows, p.columns, p.depth, offset(p.left),
                        p.left.pitch, offset(p.right), p.right.pitch, offset(p.result),
                        p.result.pitch, &own, &bytes);
  });
  return static_cast<std::int64_t>(bytes);
}

void Clblast::multiply(const Multiplication& p, const std::byte* copies, std::int64_t bytes) const {
  const auto a = location_of(*this, p.left);
  const auto b = location_of(*this, p.right);
  const auto c = location_of(*this, p.result);
  auto* spare = bytes > 0 ? memory.buffer_from(copies) : nullptr;
  auto* own = queue;
  with_routines(dtype, "multiply matrices", [&](const auto& routine) {
    const auto so_far = p.adds ? routine.one : decltype(routine.one){};
    const auto [left, right] = std::pair(transposition(p.left.form), transposition(p.right.form));
    if (p.count == 1) {
      return routine.multiply(CLBlastLayoutRowMajor, left, right, p.rows, p.columns, p.depth,
                              routine.one, a.buffer, a.offset, p.left.pitch, b.buffer, b.offset,
                              p.right.pitch, so_far, c.buffer, c.offset, p.result.pitch, &own,
                              nullptr, spare);
    }
    return routine.multiply_batch(CLBlastLayoutRowMajor, left, right, p.rows, p.columns, p.depth,
                                  routine.one, a.buffer, a.offset, p.left.pitch, p.left.step,
                                  b.buffer, b.offset, p.right.pitch, p.right.step, so_far, c.buffer,
                                  c.offset, p.result.pitch, p.result.step, p.count, &own, nullptr);
  });
}

void Clblast::copy(const Matrices& from, const Matrices& to, std::int64_t rows,
                   std::int64_t columns) const {
  const auto a = location_of(*this, from);
  const auto b = location_of(*this, to);
  if (from.form != Form::plain) std::swap(rows, columns);
  auto* own = queue;
  with_routines(dtype, "copy a matrix", [&](const auto& routine) {
    return routine.copy(CLBlastLayoutRowMajor, transposition(from.form), rows, columns, routine.one,
                        a.buffer, a.offset, from.pitch, b.buffer, b.offset, to.pitch, &own,
                        nullptr);
  });
}

}  // namespace headrace::opencl
