// Every row of the tables and every builder, against NumPy, on the CPU and the simulated device.
#include "support/oracle.hpp"
#include "support/simulated_device.hpp"

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

namespace headrace::test {
namespace {

TEST_SUITE_BEGIN("numpy");

TEST_CASE("every row agrees with NumPy on every instruction set") {
  for (const auto* target : cpu::supported_targets()) {
    INFO(std::string(target->name));
    const auto device = cpu::make_device(*target);
    for (const auto* suite : {"functions", "promotion", "reductions"}) {
      for (const auto& test_case : load_cases(suite)) check_results(test_case, *device, {});
    }
  }
}

TEST_CASE("each row has a case" * doctest::skip(std::getenv("HEADRACE_SHARD") != nullptr)) {
  const auto has_case = [](const std::vector<Case>& cases, std::string_view name) {
    return std::ranges::any_of(cases, [&](const Case& c) {
      return !c.results.empty() && c.results[0].program.starts_with(std::string(name) + "(");
    });
  };
  const auto functions = load_cases("functions");
  for (const auto& name : ops::function_names()) CHECK_MESSAGE(has_case(functions, name), name);
  const auto reductions = load_cases("reductions");
  for (const auto& row : ops::reductions()) CHECK_MESSAGE(has_case(reductions, row.name), row.name);
}

TEST_CASE("each registered function has a case" *
          doctest::skip(std::getenv("HEADRACE_SHARD") != nullptr)) {
  std::set<std::string> called;
  const std::regex call(R"((\w+)\()");
  for (const auto* suite : {"functions", "reductions", "programs", "random", "crossing", "algebra",
                            "imaging", "climate", "signals", "storage"}) {
    for (const auto& test_case : load_cases(suite)) {
      for (const auto& result : test_case.results) {
        const auto& text = result.program;
        for (std::sregex_iterator each(text.begin(), text.end(), call), end; each != end; ++each)
          called.insert((*each)[1]);
      }
    }
  }
  // Those that NumPy cannot judge, such as dates and random numbers, are tested through the
  // command.
  std::ostringstream command_tests;
  for (const auto& file : std::filesystem::directory_iterator(HEADRACE_COMMAND_TESTS)) {
    if (file.path().extension() == ".py") command_tests << std::ifstream(file.path()).rdbuf();
  }
  const auto sources = command_tests.str();
  const std::set<std::string> own{"day",
                                  "dayofyear",
                                  "decode_cf",
                                  "hour",
                                  "month",
                                  "pack",
                                  "raw",
                                  "regrid",
                                  "resample",
                                  "truncated_svd",
                                  "year",
                                  "imaging.align",
                                  "imaging.estimate_alignment",
                                  "imaging.find_center",
                                  "imaging.sift"};
  for (const auto& function : dynamic::functions()) {
    const auto& name = function.name;
    const bool is_own = name.starts_with("random.") || own.contains(name);
    const auto bare = name.substr(name.find('.') + 1);
    CHECK_MESSAGE((is_own ? sources.find(bare) != std::string::npos : called.contains(bare)), name);
  }
}

TEST_CASE("what NumPy refuses is refused") {
  const auto device = cpu::make_device();
  for (const auto* suite : {"functions", "promotion", "reductions", "programs", "crossing",
                            "algebra", "imaging", "climate", "signals"}) {
    for (const auto& test_case : load_cases(suite)) check_refusals(test_case, *device);
  }
}

TEST_CASE("programs agree with NumPy however they are tiled") {
  const auto device = cpu::make_device();
  for (const auto* suite : {"reductions", "programs", "random", "storage"}) {
    for (const auto& test_case : load_cases(suite)) {
      check_results(test_case, *device, {});
      check_results(test_case, *device, {.tile_bytes = 700, .outputs_in_place = false});
      check_results(test_case, *device, {.budget = {2 * MiB}, .threads = 2});
    }
  }
}

TEST_CASE("programs agree with NumPy on the simulated device") {
  std::uint64_t seed = 0;
  for (const auto* suite : {"reductions", "programs", "random"}) {
    for (const auto& test_case : load_cases(suite)) {
      SimulatedDevice device(++seed);
      check_results(test_case, device, {});
      check_results(test_case, device, {.streams = static_cast<int>(seed % 4), .tile_bytes = 2000});
      check_results(test_case, device, {.budget = {3 * MiB, 1 * MiB}});
      CHECK(device.violations() == 0);
    }
  }
}

TEST_CASE("work that crosses tiles agrees with NumPy and SciPy on every instruction set") {
  for (const auto* target : cpu::supported_targets()) {
    INFO(std::string(target->name));
    const auto device = cpu::make_device(*target);
    for (const auto& test_case : load_cases("crossing")) check_results(test_case, *device, {});
  }
}

TEST_CASE("work that crosses tiles agrees with them however it is cut into blocks") {
  const auto cpu = cpu::make_device();
  std::uint64_t seed = 0;
  for (const auto* suite : {"crossing", "chains"}) {
    for (const auto& test_case : load_cases(suite)) {
      check_results(test_case, *cpu, {.tile_bytes = 500, .outputs_in_place = false});
      check_results(test_case, *cpu, {.budget = {1536 * KiB}, .threads = 2});
      SimulatedDevice device(++seed);
      check_results(test_case, device, {.tile_bytes = 1500, .always_decode = seed % 2 == 0});
      CHECK(device.violations() == 0);
    }
  }
}

TEST_CASE("wide windows agree with SciPy by the methods of the CPU and of GPUs") {
  const auto cpu = cpu::make_device();
  std::uint64_t seed = 0;
  for (const auto& test_case : load_cases("wide")) {
    SimulatedDevice device(++seed);
    check_results(test_case, *cpu, {});
    check_results(test_case, device, {});
    check_results(test_case, device, {.tile_bytes = 20000});
    CHECK(device.violations() == 0);
  }
}

TEST_CASE("linear algebra and transforms agree with NumPy however they are cut up") {
  const auto cpu = cpu::make_device();
  std::uint64_t seed = 0;
  for (const auto& test_case : load_cases("algebra")) {
    check_results(test_case, *cpu, {});
    check_results(test_case, *cpu, {.threads = 2, .tile_bytes = 100, .outputs_in_place = false});
    check_results(test_case, *cpu, {.budget = {1536 * KiB}, .threads = 1});
    SimulatedDevice device(++seed);
    check_results(test_case, device, {.tile_bytes = 200});
    CHECK(device.violations() == 0);
  }
}

TEST_CASE("imaging, climate and signals agree with their references however they are cut up") {
  const auto cpu = cpu::make_device();
  std::uint64_t seed = 0;
  auto cases = load_cases("imaging");
  for (const auto* suite : {"climate", "signals"})
    std::ranges::copy(load_cases(suite), std::back_inserter(cases));
  for (const auto& test_case : cases) {
    check_results(test_case, *cpu, {});
    check_results(test_case, *cpu, {.threads = 2, .tile_bytes = 200, .outputs_in_place = false});
    SimulatedDevice device(++seed);
    check_results(test_case, device, {.tile_bytes = 1500});
    CHECK(device.violations() == 0);
  }
}

TEST_CASE("results agree with NumPy when several devices, or one and the cores, share the work") {
  std::uint64_t seed = 0;
  for (const auto* suite : {"reductions", "programs", "random", "crossing", "algebra", "imaging",
                            "climate", "signals", "storage"}) {
    for (const auto& test_case : load_cases(suite)) {
      SimulatedDevice device(++seed);
      Setup setup{.threads = 2,
                  .tile_bytes = 1500,
                  .outputs_in_place = seed % 3 == 0,
                  .always_decode = true};
      setup.head_start = true;
      check_results(test_case, device, setup);
      setup.head_start = false;
      setup.gpus = 2 + static_cast<int>(seed % 2);
      check_results(test_case, device, setup);
      CHECK(device.violations() == 0);
    }
  }
}

TEST_CASE("stored arrays are the same when the simulated device decodes them") {
  std::uint64_t seed = 0;
  for (const auto& test_case : load_cases("storage")) {
    SimulatedDevice device(++seed);
    check_results(test_case, device, {.tile_bytes = 50000, .always_decode = true});
    check_results(test_case, device, {.tile_bytes = 700, .always_decode = true});
    CHECK(device.violations() == 0);
    for (const auto* name :
         {"lz4 of", "lz4 in blocks of", "bitshuffle-lz4 of", "zstd of", "smooth"}) {
      if (test_case.name.starts_with(name))
        CHECK_MESSAGE(device.packets_decoded() > 0, test_case.name);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace headrace::test
