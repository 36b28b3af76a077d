// The cases that oracle/generate.py wrote to the folder in HEADRACE_ORACLE.
#pragma once

#include <map>

#include "support/harness.hpp"

namespace headrace::test {

struct Case {
  struct Result {
    std::string program;
    std::string dtype;
    Shape shape;
    std::int64_t offset = 0;
  };

  std::string name;
  std::map<std::string, std::string> inputs;
  std::vector<Result> results;
  std::vector<std::string> refused;
  double ulps = 0;
  double scale = 0;

  /// One for each result.
  std::vector<Array> arrays() const;
};

/// With HEADRACE_SHARD set to "I N", only every Nth case from the Ith, so that N processes can
/// share a GPU's compiling, or one can take a sample.
std::vector<Case> load_cases(const std::string& suite);

/// Checks that all of the case's results, computed in one plan, are NumPy's.
void check_results(const Case& test_case, exec::Device& device, const Setup& setup);
/// Checks that what NumPy refused is refused.
void check_refusals(const Case& test_case, exec::Device& device);

}  // namespace headrace::test
