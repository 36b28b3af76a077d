#include "ops/scalar.hpp"

#include <fmt/format.h>

#include "core/overloaded.hpp"
#include "ops/elements.hpp"

namespace headrace::ops {

using namespace portable;

DType default_dtype(const Scalar& value) {
  constexpr std::array dtypes{DType::boolean, DType::int64, DType::float64, DType::complex128};
  if (!fits(value, DType::int64) && fits(value, DType::uint64)) return DType::uint64;
  return dtypes.at(value.index());
}

bool fits(const Scalar& value, DType dtype) {
  const auto* integer = std::get_if<Integer>(&value);
  return integer == nullptr || with_element(dtype, [&]<class T>(T) {
           if constexpr (is_int<T>) return *integer >= lowest<T>() && *integer <= highest<T>();
           return true;
         });
}

Item encode(const Scalar& value, DType dtype) {
  return with_element(dtype, [&]<class T>(T) {
    const T element =
        std::visit(Overloaded{
                       [](Integer n) { return convert<T>(If<is_exact<T>, Integer, f64>(n)); },
                       [](std::complex<double> z) {
                         return convert<T>(c128{z.real(), z.imag()});
                       },
                       [](auto x) { return convert<T>(x); },
                   },
                   value);
    Item item{};
    std::memcpy(item.data(), &element, sizeof element);
    return item;
  });
}

Scalar decode(const std::byte* item, DType dtype) {
  return with_element(dtype, [&]<class T>(T element) -> Scalar {
    std::memcpy(&element, item, sizeof element);
    if constexpr (is_cplx<T>) {
      return std::complex<double>(element.re, element.im);
    } else if constexpr (is_bool<T>) {
      return element;
    } else {
      return convert<If<is_int<T>, Integer, f64>>(element);
    }
  });
}

std::complex<double> to_complex(const Scalar& value) {
  return std::visit(Overloaded{[](std::complex<double> z) { return z; },
                               [](auto x) { return std::complex<double>(static_cast<double>(x)); }},
                    value);
}

double to_double(const Scalar& value) { return to_complex(value).real(); }

std::string to_text(const Scalar& value) {
  return std::visit(
      Overloaded{
          [](bool truth) { return std::string(truth ? "True" : "False"); },
          [](std::complex<double> z) { return fmt::format("({}{:+}j)", z.real(), z.imag()); },
          [](auto x) { return fmt::format("{}", x); },
      },
      value);
}

}  // namespace headrace::ops
