#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

template <std::size_t Count>
Value record_of(const std::array<NodePtr, Count>& nodes, std::vector<std::string> fields = {}) {
  std::vector<Value> items(Count);
  std::ranges::transform(nodes, items.begin(), [](const NodePtr& node) { return Value{node}; });
  auto tuple = tuple_of(std::move(items));
  std::get<Sequence>(tuple.held).fields = std::move(fields);
  return tuple;
}

Value svd_record(const std::array<NodePtr, 3>& parts) { return record_of(parts, {"U", "S", "Vh"}); }

DiagonalOptions diagonal_options(Args args) {
  return {args.integer("offset"), args.integer("axis1"), args.integer("axis2")};
}

Value call_eye(Args args) {
  const auto rows = to_integer(args["N"]);
  return {eye(rows, args.optional("M", to_integer).value_or(rows), args.integer("k"),
              args.dtype().value_or(DType::float64))};
}

Value call_tensordot(Args args) {
  const auto* both = args["axes"].items();
  if (both == nullptr) return {tensordot(args.node("a"), args.node("b"), args.integer("axes"))};
  if (both->size() != 2) fail<ProgramError>("axes is a count, or the axes of each of two arrays");
  return {
      tensordot(args.node("a"), args.node("b"), to_shape(both->front()), to_shape(both->back()))};
}

CovOptions cov_options(Args args) {
  return {args.optional("rowvar", to_bool).value_or(true),
          args.optional("ddof", to_integer).value_or(args.flag("bias") ? 0 : 1), args.dtype()};
}

Value call_norm(Args args) {
  NormOptions options{.axis = args.axes(), .keepdims = args.flag("keepdims")};
  const auto x = args.node("x");
  if (args["ord"].as<std::string>() != nullptr) {
    options.nuclear = to_choice<bool>(args["ord"], {{"fro", false}, {"f", false}, {"nuc", true}});
    if (options.axis.listed.value_or(x->shape).size() != 2)
      fail<ProgramError>("{} is a norm over two axes", kind_name(args["ord"]));
  } else {
    options.ord = args.optional("ord", to_real);
  }
  return {norm(x, options)};
}

Value call_qr(Args args) {
  enum class Mode : std::uint8_t { reduced, complete, r };
  const auto mode = args.optional("mode", [](const Value& value) {
    return to_choice<Mode>(
        value, {{"reduced", Mode::reduced}, {"complete", Mode::complete}, {"r", Mode::r}});
  });
  const auto both =
      qr(args.node("a"), mode == Mode::complete ? Factors::complete : Factors::reduced);
  return mode == Mode::r ? Value{both[1]} : record_of(both, {"Q", "R"});
}

Value call_svd(Args args) {
  if (!args.optional("compute_uv", to_bool).value_or(true))
    return {singular_values(args.node("a"))};
  const bool complete = args.optional("full_matrices", to_bool).value_or(true);
  return svd_record(svd(args.node("a"), complete ? Factors::complete : Factors::reduced));
}

Triangle triangle_of(Args args) {
  using enum Triangle;
  const auto named = [](const Value& value) {
    return to_choice<Triangle>(value, {{"L", lower}, {"U", upper}, {"l", lower}, {"u", upper}});
  };
  return args.optional("UPLO", named).value_or(args.flag("upper") ? upper : lower);
}

Value call_truncated_svd(Args args) {
  TruncatedSvdOptions options{args.optional("seed", to_seed)};
  options.n_oversamples = args.integer("n_oversamples");
  options.n_iter = args.integer("n_iter");
  return svd_record(truncated_svd(args.node("x"), to_integer(args["k"]), options));
}

Value call_matmul(Args args) { return {matmul(args.node("a"), args.node("b"))}; }

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function linalg_rows[] = {
    {"corrcoef", "x, y=None, rowvar=True, *, dtype=None", "The matrix of correlation coefficients",
     [](Args a) { return Value{corrcoef(a.node("x"), a.optional_node("y"), cov_options(a))}; }},
    {"cov", "m, y=None, rowvar=True, bias=False, ddof=None, *, dtype=None", "The covariance matrix",
     [](Args a) { return Value{cov(a.node("m"), a.optional_node("y"), cov_options(a))}; }},
    {"diag", "v, k=0", "The diagonal of a matrix, or the matrix with a given diagonal",
     [](Args a) { return Value{diag(a.node("v"), a.integer("k"))}; }},
    {"diagonal", "a, offset=0, axis1=0, axis2=1", "The diagonal over two axes",
     [](Args a) { return Value{diagonal(a.node("a"), diagonal_options(a))}; }},
    {"dot", "a, b", "The sum of products over the last axis of a and the second last of b",
     [](Args a) { return Value{fn::dot(a.node("a"), a.node("b"))}; }},
    {"eye", "N, M=None, k=0, dtype=None", "A matrix with ones on one diagonal", call_eye},
    {"matmul", "a, b", "The matrix product", call_matmul},
    {"matrix_transpose", "x", "The array with its last two axes exchanged",
     [](Args a) { return Value{matrix_transpose(a.node("x"))}; }},
    {"outer", "a, b", "The product of each element of a with each of b",
     [](Args a) { return Value{outer(a.node("a"), a.node("b"))}; }},
    {"tensordot", "a, b, axes=2", "The sum of products over some axes", call_tensordot},
    {"trace", "a, offset=0, axis1=0, axis2=1, dtype=None", "The sum of a diagonal",
     [](Args a) { return Value{trace(a.node("a"), diagonal_options(a), a.dtype())}; }},
    {"tril", "m, k=0", "The lower triangle, with zeros above it",
     [](Args a) { return Value{tril(a.node("m"), a.integer("k"))}; }},
    {"triu", "m, k=0", "The upper triangle, with zeros below it",
     [](Args a) { return Value{triu(a.node("m"), a.integer("k"))}; }},
    {"truncated_svd", "x, k, *, seed=None, n_oversamples=10, n_iter=5 -> tuple",
     "The k largest singular values and their vectors, by randomised iteration",
     call_truncated_svd},

    {"linalg.cholesky", "a, *, upper=False", "The Cholesky factor of a positive definite matrix",
     [](Args a) { return Value{cholesky(a.node("a"), triangle_of(a))}; }},
    {"linalg.det", "a", "The determinant", [](Args a) { return Value{det(a.node("a"))}; }},
    {"linalg.eigh", "a, UPLO='L' -> tuple",
     "The eigenvalues and eigenvectors of a Hermitian matrix",
     [](Args a) {
       return record_of(eigh(a.node("a"), triangle_of(a)), {"eigenvalues", "eigenvectors"});
     }},
    {"linalg.eigvalsh", "a, UPLO='L'", "The eigenvalues of a Hermitian matrix",
     [](Args a) { return Value{eigvalsh(a.node("a"), triangle_of(a))}; }},
    {"linalg.inv", "a", "The inverse of a matrix", [](Args a) { return Value{inv(a.node("a"))}; }},
    {"linalg.lstsq", "a, b, rcond=None -> tuple",
     "The least-squares solution, its residuals, the rank and the singular values",
     [](Args a) {
       return record_of(
           lstsq(a.node("a"), a.node("b"), a.optional("rcond", to_real), a.evaluator()));
     }},
    {"linalg.matmul", "a, b", "The matrix product", call_matmul},
    {"linalg.norm", "x, ord=None, axis=None, keepdims=False", "The norm of a vector or a matrix",
     call_norm},
    {"linalg.qr", "a, mode='reduced' -> any", "The factors Q and R", call_qr},
    {"linalg.slogdet", "a -> tuple", "The sign of the determinant, and the logarithm of its size",
     [](Args a) {
       return record_of(slogdet(a.node("a")), {"sign", "logabsdet"});
     }},
    {"linalg.solve", "a, b", "The x for which a @ x is b",
     [](Args a) { return Value{solve(a.node("a"), a.node("b"))}; }},
    {"linalg.svd", "a, full_matrices=True, compute_uv=True -> any",
     "The singular value decomposition", call_svd},
    {"linalg.svdvals", "x", "The singular values",
     [](Args a) { return Value{singular_values(a.node("x"))}; }},
};

}  // namespace

std::span<const Function> linalg_functions() { return linalg_rows; }

}  // namespace headrace::fn
