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
Memory::Part part_of(const Clblast& library, const Matrices& matrices, std::int64_t rows,
                     std::int64_t columns, std::int64_t count) {
  if (matrices.form != Form::plain) std::swap(rows, columns);
  const auto elements = (count - 1) * matrices.step + (rows - 1) * matrices.pitch + columns;
  auto part = library.memory.part(matrices.first, elements * width(library.dtype));
  part.offset /= width(library.dtype);
  return part;
}

}  // namespace

std::string clblast_path() {
  routines<Single>();
  return printable(clblast_library().path());
}

std::int64_t Clblast::copy_bytes(const Multiplication& p) const {
  // It copies any matrix that does not start its buffer, and one of a batch may not.
  const auto offset = [&](const Matrices& each) {
    return p.count > 1 || memory.aligned(each.first) != each.first ? 1 : 0;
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
  const auto a = part_of(*this, p.left, p.rows, p.depth, p.count);
  const auto b = part_of(*this, p.right, p.depth, p.columns, p.count);
  const auto c = part_of(*this, p.result, p.rows, p.columns, p.count);
  const auto spare = bytes > 0 ? memory.part(copies, bytes).buffer : nullptr;
  auto* own = queue;
  with_routines(dtype, "multiply matrices", [&](const auto& routine) {
    const auto so_far = p.adds ? routine.one : decltype(routine.one){};
    const auto [left, right] = std::pair(transposition(p.left.form), transposition(p.right.form));
    if (p.count == 1) {
      return routine.multiply(CLBlastLayoutRowMajor, left, right, p.rows, p.columns, p.depth,
                              routine.one, a.buffer.get(), a.offset, p.left.pitch, b.buffer.get(),
                              b.offset, p.right.pitch, so_far, c.buffer.get(), c.offset,
                              p.result.pitch, &own, nullptr, spare.get());
    }
    return routine.multiply_batch(
        CLBlastLayoutRowMajor, left, right, p.rows, p.columns, p.depth, routine.one, a.buffer.get(),
        a.offset, p.left.pitch, p.left.step, b.buffer.get(), b.offset, p.right.pitch, p.right.step,
        so_far, c.buffer.get(), c.offset, p.result.pitch, p.result.step, p.count, &own, nullptr);
  });
}

void Clblast::copy(const Matrices& from, const Matrices& to, std::int64_t rows,
                   std::int64_t columns) const {
  const auto a = part_of(*this, from, rows, columns, 1);
  const auto b = part_of(*this, to, rows, columns, 1);
  if (from.form != Form::plain) std::swap(rows, columns);
  auto* own = queue;
  with_routines(dtype, "copy a matrix", [&](const auto& routine) {
    return routine.copy(CLBlastLayoutRowMajor, transposition(from.form), rows, columns, routine.one,
                        a.buffer.get(), a.offset, from.pitch, b.buffer.get(), b.offset, to.pitch,
                        &own, nullptr);
  });
}

}  // namespace headrace::opencl
