// Stretches of a fused kernel that the system's compiler makes one loop of.
#include <fmt/format.h>

#include <headrace/program.hpp>

#include "backends/cpu/device.hpp"
#include "support/common.hpp"
#include "support/harness.hpp"

namespace headrace::test {
namespace {

/// Sets CXX for as long as it lives.
class NamedCompiler {
 public:
  explicit NamedCompiler(const char* name) { ::setenv("CXX", name, 1); }
  NamedCompiler(const NamedCompiler&) = delete;
  NamedCompiler& operator=(const NamedCompiler&) = delete;
  ~NamedCompiler() { ::setenv("CXX", before_.c_str(), 1); }

 private:
  std::string before_ = std::getenv("CXX") != nullptr ? std::getenv("CXX") : "";
};

/// Arithmetic on three dtypes, of which some is written, some summed, and some given to a routine.
std::vector<Array> random_arithmetic(Dice& dice) {
  constexpr std::array steps{"{0} + {1}",
                             "{0} * 0.37 - {1}",
                             "{0} / (abs({1}) + 1.5)",
                             "sqrt(abs({0})) * row",
                             "where({0} > {1}, {0}, -{1})",
                             "minimum({0}, 9) * floor({1} / 7)",
                             "float32({0}) * float32({1}) / 99",
                             "(counts & 63) * (({0} < 2) | ({1} >= 1)) + {0}",
                             "rint({0}) - column * sign({1})",
                             "{0} + arange(301)",
                             "fmax({0}, {1}) + sin({1})"};
  std::string program =
      "v0 = float32(x); v1 = x[::-1] * 3; row = x[0]; column = x[:, :1]; counts = int16(x * 99)\n";
  for (int i = 2; i < 22; ++i) {
    program += fmt::format("v{} = ", i) +
               fmt::format(fmt::runtime(steps.at(dice.between(0, std::ssize(steps) - 1))),
                           fmt::format("v{}", i - 1), fmt::format("v{}", dice.between(0, i - 1))) +
               '\n';
  }
  static const auto values =
      random::normal(0, 3, {.size = Shape{37, 301}, .seed = 1}).to_vector<double>();
  const Program made(program, {{{"x", borrow(values.data(), {37, 301})}}});
  return {made["v21"], made["v12"], sum(made["v17"], {.axis = 0}), made["v8"] > 0};
}

TEST_CASE("compiled loops give the interpreter's bits, which takes over without a compiler") {
  const auto targets = cpu::supported_targets();
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto outputs = random_arithmetic(dice);
    auto eager = *targets[seed % targets.size()];
    const Setup setup{.outputs_in_place = seed % 2 == 0};
    const auto plain = compute(outputs, *cpu::make_device(eager, {}), setup);
    eager.least_compiled_work = 0;
    const auto device = cpu::make_device(eager, {});
    const auto is_compiled = [&] {
      return std::ranges::any_of(plan_for(outputs, *device, setup).passes, [&](const auto& pass) {
        return device->prepare(pass.computation)->describe({}).find("compiled") !=
               std::string::npos;
      });
    };
    REQUIRE(is_compiled());
    const auto compiled = compute(outputs, *device, setup);
    // A sum's last bits depend on the length of the strips.
    for (const auto i : {0, 1, 3}) CHECK((compiled[i] == plain[i]));
    const NamedCompiler missing("no-such-compiler");
    CHECK(!is_compiled());
    CHECK((compute(outputs, *device, setup) == compiled));
  }
}

}  // namespace
}  // namespace headrace::test
