// The C++ functions build what the text language builds, which NumPy has checked.
#include <future>
#include <headrace/headrace.hpp>

#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("linear algebra and transforms in C++ are those of the language") {
  const auto a = random::normal(0, 1, {.size = Shape{6, 4}, .seed = 1});
  const auto s = matmul(matrix_transpose(a), a);
  const Bindings bindings{.inputs = {{"a", a}, {"s", s}}};
  const auto column = a(Slice{}, 0);
  for (const auto& [text, array] : std::vector<std::pair<std::string, Array>>{
           {"a.T @ a", s},
           {"dot(a, s)", dot(a, s)},
           {"tensordot(a, a)", tensordot(a, a)},
           {"tensordot(a, s, (1, 0))", tensordot(a, s, {1}, {0})},
           {"outer(a, s)", outer(a, s)},
           {"cov(a, rowvar=False, ddof=2)", cov(a, {false, 2})},
           {"corrcoef(a)", corrcoef(a)},
           {"norm(a, 1, 0)", norm(a, {1, 0})},
           {"eye(3, 4, 1) + diag(diagonal(a), 1)[:3, :4]",
            eye(3, 4, 1) + diag(diagonal(a), 1)(Slice{0, 3}, Slice{0, 4})},
           {"tril(a, 1) * trace(s) - triu(a)", tril(a, 1) * trace(s) - triu(a)},
           {"cholesky(s, upper=True)", cholesky(s, Triangle::upper)},
           {"solve(s, a.T)", solve(s, transpose(a))},
           {"inv(s) * det(s) + slogdet(s)[1]", inv(s) * det(s) + slogdet(s).logabsdet},
           {"qr(a, 'complete').Q", qr(a, Factors::complete).q},
           {"svd(a, False).U * svdvals(a)", svd(a).u * svdvals(a)},
           {"truncated_svd(a, 2, seed=3, n_iter=1).Vh", truncated_svd(a, 2, {3, 10, 1}).vh},
           {"lstsq(a, a[:, 0] ** 2)[1]", lstsq(a, column * column).residuals},
           {"eigh(s).eigenvectors * eigvalsh(s)", eigh(s).eigenvectors * eigvalsh(s)},
           {"ifft(fft(a, 9, 0, 'ortho'))", ifft(fft(a, {9, 0, FftNorm::ortho}))},
           {"irfft(rfft(a), 5)", irfft(rfft(a), {5})},
           {"ifft2(fft2(a, (3, 5)))", ifft2(fft2(a, {Shape{3, 5}}))},
           {"irfft2(rfft2(a[None]))", irfft2(rfft2(expand_dims(a, {0})))},
           {"fftn(a) + ifftn(a, axes=[0])", fftn(a) + ifftn(a, {.axes = 0})},
           {"irfftn(rfftn(a), (5, 5))", irfftn(rfftn(a), {Shape{5, 5}})},
           {"fftshift(fftfreq(5, 2)) + ifftshift(rfftfreq(9))",
            fftshift(fftfreq(5, 2)) + ifftshift(rfftfreq(9))},
           {"hanning(7) - 2 * hamming(7)", hanning(7) - 2 * hamming(7)}}) {
    const std::string program = text;
    INFO(program);
    const auto wanted = Program(program, bindings)["result"];
    CHECK(array.shape() == wanted.shape());
    CHECK(array.to_vector<std::complex<double>>() == wanted.to_vector<std::complex<double>>());
  }
}

TEST_CASE("a singular matrix fails its run, and the engine goes on") {
  CHECK_THROWS_AS(inv(ones({3, 3})).to_vector<double>(), InputError);
  CHECK_THROWS_AS(cholesky(-eye(3)).to_vector<double>(), InputError);
  CHECK(trace(inv(4 * eye(3))).item<double>() == 0.75);
}

TEST_CASE("engines that give OpenBLAS different numbers of threads keep their own bits") {
  const auto a = random::normal(0, 1, {.size = Shape{300, 300}, .seed = 1});
  const auto inverse = [&](int threads) {
    std::vector<double> values(a.size());
    Engine({.device = "cpu", .threads = threads})
        .run({Output(inv(a), std::as_writable_bytes(std::span(values)))});
    return values;
  };
  const std::array alone{inverse(1), inverse(3)};
  for (int round = 0; round < 3; ++round) {
    auto other = std::async(std::launch::async, inverse, 1);
    CHECK(inverse(3) == alone[1]);
    CHECK(other.get() == alone[0]);
  }
}

TEST_CASE("pinv is in C++ too") {
  const auto a = array({array({2.0, 0.0, 0.0}), array({0.0, 1e-3, 0.0})});
  CHECK(allclose(pinv(a), transpose(array({array({0.5, 0.0, 0.0}), array({0.0, 1e3, 0.0})})))
            .item<bool>());
  CHECK(allclose(pinv(ones({200, 4})), 1.0 / 800).item<bool>());
  CHECK(max(pinv(a, 0.1)).item<double>() == 0.5);
}

}  // namespace
}  // namespace headrace::test
