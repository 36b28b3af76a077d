// Plans that are run in parts: one after another from checkpoints, or side by side by ranks
// or devices.
#include <future>

#include "exec/checkpoint/checkpointer.hpp"
#include "io/commit/new_file.hpp"
#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"
#include "support/thread_team.hpp"

namespace headrace::test {
namespace {

/// Between them, every kind of state that a pass carries.
std::vector<std::vector<Array>> programs_over(const Array& x) {
  const auto flat = reshape(x, {-1, 50});
  return {{x - sum(x, {.axis = 0}), sum(x), max(x, {.axis = 1}), argmax(x, {.axis = 2})},
          {ndimage::maximum_filter(x, {3}) - x},
          {cumsum(x, 0), sum(cumsum(x, 1))},
          {sort(x, 1)},
          {group_sum(x, arange(24) % 5, {.axis = 0, .size = 5})},
          {matmul(matrix_transpose(flat), flat)}};
}

const Setup in_small_steps{
    .budget = {MiB, MiB}, .threads = 3, .tile_bytes = 8000, .outputs_in_place = false};

struct Killed {};

/// Kills each run while it writes its second checkpoint, until one gets to the end.
std::vector<Bytes> despite_kills(const std::vector<Array>& outputs, exec::Device& device, int& runs,
                                 const Setup& setup = in_small_steps,
                                 const TemporaryFolder& folder = {}) {
  while (true) {
    ++runs;
    io::Checkpoints checkpoints({folder.path()}, "identity");
    auto* latest = checkpoints.load();
    int written = 0;
    const auto drive = [&](exec::Execution& execution, const plan::Plan&) {
      const auto preface = [&](io::Record&) {
        if (++written == 2) throw Killed();
      };
      exec::Checkpointer checkpointer(execution, preface, {.seconds = 0});
      if (latest != nullptr) checkpointer.restore(*latest);
      checkpointer.run();
    };
    try {
      return compute(outputs, device, setup, drive, {.checkpoints = &checkpoints}, folder.path());
    } catch (const Killed&) {
      REQUIRE(runs < 1000);
    }
  }
}

TEST_CASE("a run that is killed at every checkpoint gives the same bits") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  const auto cpu = cpu::make_device();
  SimulatedDevice staged(1);
  for (auto* device : std::initializer_list<exec::Device*>{&staged, cpu.get()}) {
    for (const auto& outputs : programs_over(sin(a.array) * 1e8)) {
      int runs = 0;
      CHECK((despite_kills(outputs, *device, runs) == compute(outputs, *device, in_small_steps)));
      CHECK(runs > 1);
    }
  }
  CHECK(staged.violations() == 0);
}

TEST_CASE("an input that the device holds is read again after a kill, and is in no checkpoint") {
  const Fake a({4, 512, 1024}, {1, 512, 1024});
  const std::vector outputs{max(a.array - min(a.array), {.axis = 1})};
  const Setup setup{.budget = {64 * MiB, 64 * MiB}, .threads = 1, .tile_bytes = 4 * MiB};
  SimulatedDevice device(1);
  CHECK(std::ranges::count(plan_for(outputs, device, setup).stores, true, &plan::Store::is_copy) ==
        1);
  const TemporaryFolder folder;
  int runs = 0;
  CHECK((despite_kills(outputs, device, runs, setup, folder) == compute(outputs, device, setup)));
  CHECK(runs > 4);
  CHECK(setup.budget.covers(device.peak()));
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    CHECK(file.file_size() < MiB);
}

TEST_CASE("a checkpoint of a later format is refused, and kept") {
  const TemporaryFolder folder;
  const auto path = folder / "1.synced";
  io::Record record(std::make_shared<io::File>(io::create_file(path, nullptr, "it")),
                    io::Record::Way::save);
  std::string magic = "headrace checkpoint\n";
  int version = 1000;
  record.bytes(std::as_writable_bytes(std::span(magic)));
  record.number(version);
  record.seal();
  CHECK_THROWS_AS(io::Checkpoints({folder.path()}, "identity").load(), ResourceError);
  CHECK(exists(path));
}

/// What each rank ends up with.
std::vector<std::vector<Bytes>> by_ranks(const std::vector<Array>& outputs, int ranks,
                                         std::uint64_t seed) {
  ThreadTeam::World world(ranks);
  auto setup = in_small_steps;
  setup.ranks = ranks;
  std::vector<std::future<std::vector<Bytes>>> futures(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    futures[rank] = std::async(std::launch::async, [&, rank] {
      ThreadTeam communicator(world, rank);
      SimulatedDevice device(seed + rank);
      return compute(outputs, device, setup, {}, {.communicator = &communicator});
    });
  }
  std::vector<std::vector<Bytes>> results(ranks);
  std::ranges::transform(futures, results.begin(), [](auto& future) { return future.get(); });
  return results;
}

TEST_CASE("ranks with a device each agree with one process") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  const auto cpu = cpu::make_device();
  for (const auto& outputs : programs_over((a.array * 7919 % 101).astype(DType::float64))) {
    const auto wanted = compute(outputs, *cpu, {});
    for (const int ranks : {2, 7})
      CHECK(std::ranges::count(by_ranks(outputs, ranks, 0), wanted) == ranks);
  }
}

TEST_CASE("ranks decode each chunk once, and combine sums in a fixed order") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  const std::vector outputs{sum(sin(a.array) * 1e8), var(sin(a.array), {.axis = 0})};
  const auto first = by_ranks(outputs, 5, 0);
  CHECK(a.source->decodes.size() == 48);
  for (const auto& entry : a.source->decodes) CHECK(entry.second == 1);
  for (std::uint64_t seed = 1; seed < 6; ++seed) CHECK((by_ranks(outputs, 5, seed) == first));
}

Setup shared_by(int gpus) {
  auto setup = in_small_steps;
  setup.gpus = gpus;
  return setup;
}

TEST_CASE("several devices give the bits of as many ranks, however often they are killed") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  SimulatedDevice device(1);
  for (const auto& outputs : programs_over(sin(a.array) * 1e8)) {
    int runs = 0;
    const auto wanted = by_ranks(outputs, 3, 0)[0];
    CHECK((compute(outputs, device, shared_by(3)) == wanted));
    CHECK((despite_kills(outputs, device, runs, shared_by(3)) == wanted));
  }
  CHECK(device.violations() == 0);
}

TEST_CASE("several devices share the passes that use scratch") {
  const Fake a({64, 64, 64}, {1, 64, 64});
  const std::vector outputs{sort(flip(a.array), {})};
  SimulatedDevice device(1);
  const auto plan = plan_for(outputs, device, shared_by(2));
  CHECK(std::ranges::count(plan.stores, plan::Place::scratch, &plan::Store::place) > 0);
  CHECK(plan.passes.back().division.ranks() == 2);
  CHECK((compute(outputs, device, shared_by(2)) == compute({arange(64 * 64 * 64)}, device, {})));
}

Setup with_head_start() {
  auto setup = in_small_steps;
  setup.budget.host = 4 * MiB;
  setup.tile_bytes = 32000;
  setup.head_start = true;
  return setup;
}

TEST_CASE("the cores and a device decode each chunk once, and give the same bits every time") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  const std::vector outputs{sum(sin(a.array) * 1e8), var(sin(a.array), {.axis = 0}), cos(a.array)};
  SimulatedDevice device(1);
  auto plan = plan_for(outputs, device, with_head_start());
  CHECK(head_start_for(outputs, device, with_head_start(), plan).value().share() == 0.5);
  const auto first = compute(outputs, device, with_head_start());
  CHECK(a.source->decodes.size() == 48);
  for (const auto& entry : a.source->decodes) CHECK(entry.second == 1);
  for (std::uint64_t seed = 2; seed < 6; ++seed) {
    SimulatedDevice other(seed);
    CHECK((compute(outputs, other, with_head_start()) == first));
  }
}

TEST_CASE("the cores take no part where one device's values would meet the other's") {
  const Fake a({24, 20, 50}, {2, 5, 50});
  SimulatedDevice device(1);
  for (const auto& output : {sin(a.array) == max(sin(a.array)), cumsum(a.array, 0)}) {
    auto plan = plan_for({output}, device, with_head_start());
    CHECK(!head_start_for({output}, device, with_head_start(), plan));
  }
}

TEST_CASE("a failure on any of the devices that share a pass ends it with that failure") {
  for (const auto& setup : {shared_by(3), with_head_start()}) {
    for (const int read : {1, 3, 6}) {
      const Fake a({48, 20, 50}, {2, 5, 50});
      a.source->reads_until_failure = read;
      SimulatedDevice device(read);
      CHECK(message_of<InputError>([&] { compute({sum(a.array, {.axis = 0})}, device, setup); }) ==
            "injected failure");
      CHECK(device.violations() + device.held().device == 0);
    }
  }
}

}  // namespace
}  // namespace headrace::test
