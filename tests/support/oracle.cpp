#include "support/oracle.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ops/scalar.hpp"
#include "support/common.hpp"

namespace headrace::test {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case::Result, program, dtype, shape, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, name, inputs, results, refused, ulps, scale)

namespace {

std::filesystem::path folder() {
  const char* path = std::getenv("HEADRACE_ORACLE");
  if (path == nullptr) throw Error("run the tests through ctest, which sets HEADRACE_ORACLE");
  return path;
}

Bindings bindings_of(const Case& test_case) {
  Bindings bindings;
  for (const auto& [name, path] : test_case.inputs)
    bindings.inputs.emplace(name, open(folder() / "inputs.h5", path));
  return bindings;
}

bool agrees(const ops::Scalar& got, const ops::Scalar& wanted, DType dtype, const Case& test_case) {
  if (!is_inexact(dtype)) return got == wanted;
  const auto bytes = item_bytes(real_dtype(dtype));
  const double epsilon = bytes == 2 ? 0x1p-10 : bytes == 4 ? 0x1p-23 : 0x1p-52;
  const double smallest = bytes == 2 ? 0x1p-24 : bytes == 4 ? 0x1p-149 : 0x1p-1074;
  const auto [x, y] = std::pair(ops::to_complex(got), ops::to_complex(wanted));
  // Which part of a complex number is NaN or infinite differs between libraries.
  if (is_complex(dtype) && !std::isfinite(std::abs(y))) return !std::isfinite(std::abs(x));
  if (std::isnan(y.real())) return std::isnan(x.real());
  if (std::isinf(y.real())) return x == y;
  return std::abs(x - y) <= test_case.ulps * (epsilon * (std::abs(y) + test_case.scale) + smallest);
}

/// Empty if there is none.
std::string first_difference(const Case& test_case, const Case::Result& result, const Array& array,
                             const Bytes& got) {
  if (to_string(array.dtype()) != result.dtype || array.shape() != result.shape) {
    return fmt::format("is {} {}, not {} {}", to_string(array.dtype()), to_string(array.shape()),
                       result.dtype, to_string(result.shape));
  }
  Bytes wanted(got.size());
  std::ifstream file(folder() / "expected.bin", std::ios::binary);
  file.seekg(result.offset).read(reinterpret_cast<char*>(wanted.data()), std::ssize(wanted));
  if (!file) return "has no expected values";
  if (got == wanted) return {};
  for (std::int64_t i = 0; i < array.size(); ++i) {
    const auto x = ops::decode(got.data() + i * width(array.dtype()), array.dtype());
    const auto y = ops::decode(wanted.data() + i * width(array.dtype()), array.dtype());
    if (!agrees(x, y, array.dtype(), test_case))
      return fmt::format("has {} at {}, not {}", ops::to_text(x), i, ops::to_text(y));
  }
  return {};
}

}  // namespace

std::vector<Array> Case::arrays() const {
  const auto bindings = bindings_of(*this);
  std::vector<Array> values;
  values.reserve(results.size());
  for (const auto& result : results) values.push_back(Program(result.program, bindings)["result"]);
  return values;
}

std::vector<Case> load_cases(const std::string& suite) {
  static const auto index = nlohmann::json::parse(std::ifstream(folder() / "cases.json"));
  std::size_t shard = 0;
  std::size_t shards = 1;
  if (const char* text = std::getenv("HEADRACE_SHARD")) std::istringstream(text) >> shard >> shards;
  std::vector<Case> cases;
  for (auto i = shard; i < index.at(suite).size(); i += shards)
    cases.push_back(index.at(suite)[i].get<Case>());
  return cases;
}

void check_results(const Case& test_case, exec::Device& device, const Setup& setup) {
  try {
    const auto arrays = test_case.arrays();
    const auto values = compute(arrays, device, setup);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const auto difference =
          first_difference(test_case, test_case.results[i], arrays[i], values[i]);
      CHECK_MESSAGE(difference.empty(), test_case.name, ": ", test_case.results[i].program, " ",
                    difference);
    }
  } catch (const Error& error) {
    FAIL_CHECK(test_case.name, ": ", std::string(error.what()));
  }
}

void check_refusals(const Case& test_case, exec::Device& device) {
  const auto bindings = bindings_of(test_case);
  for (const auto& program : test_case.refused) {
    CHECK_THROWS_AS_MESSAGE(compute({Program(program, bindings)["result"]}, device, {}), Error,
                            program);
  }
}

}  // namespace headrace::test
