#include "platform/host.hpp"

#include <fstream>
#include <map>

#include "support/common.hpp"

namespace headrace::test {
namespace {

using Texts = std::map<std::string, std::string>;

/// The cores and the MiB that a rank may take of a host of 64 cores and 64 GiB.
std::pair<int, std::int64_t> allowance(Texts files, const Texts& slurm = {}, int ranks = 1) {
  const TemporaryFolder root;
  files["proc/meminfo"] = "MemTotal: 99999999 kB\nMemAvailable: 67108864 kB\n";
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  for (const auto* name : {"CPUS_PER_TASK", "CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU",
                           "STEP_TASKS_PER_NODE", "NODEID"})
    ::unsetenv((std::string("SLURM_") + name).c_str());
  for (const auto& [name, text] : slurm) ::setenv(name.c_str(), text.c_str(), 1);
  const platform::Host host{root.path(), ranks};
  const std::pair found(platform::usable_cores(64 / ranks, host),
                        platform::free_host_bytes(host) / MiB);
  for (const auto& entry : slurm) ::unsetenv(entry.first.c_str());
  return found;
}

TEST_CASE("a process keeps within its control groups, and ranks share them") {
  using Allowed = std::pair<int, std::int64_t>;
  CHECK(allowance({}) == Allowed(64, 65536));
  CHECK(allowance({}, {}, 4) == Allowed(16, 16384));

  const Texts second{{"proc/self/cgroup", "0::/job/step\n"},
                     {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"},
                     {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                     {"sys/fs/cgroup/job/cpu.max", "750000 100000\n"},
                     {"sys/fs/cgroup/job/memory.max", "4294967296\n"},
                     {"sys/fs/cgroup/job/memory.stat", "file 2147483648\nanon 1073741824\n"}};
  CHECK(allowance(second) == Allowed(8, 3072));
  CHECK(allowance(second, {}, 2) == Allowed(4, 1536));

  CHECK(allowance({{"proc/self/cgroup", "5:memory:/job\n3:cpu,cpuacct:/job\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                   {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1073741824\n"}}) ==
        Allowed(2, 1024));

  CHECK(allowance({}, {{"SLURM_CPUS_PER_TASK", "3"}, {"SLURM_MEM_PER_CPU", "500"}}, 2) ==
        Allowed(3, 1500));
  CHECK(allowance({}, {{"SLURM_CPUS_ON_NODE", "8"}, {"SLURM_MEM_PER_NODE", "4000"}}, 4) ==
        Allowed(2, 1000));
  CHECK(allowance({}, {{"SLURM_CPUS_ON_NODE", "many"}, {"SLURM_MEM_PER_NODE", "0"}}) ==
        Allowed(64, 65536));
  CHECK(allowance({{"proc/self/cgroup", "0::/job\n"},
                   {"sys/fs/cgroup/job/memory.high", "1073741824\n"}}) == Allowed(64, 1024));

  for (const auto& [node, tasks] : {std::pair("0", 4), {"1", 4}, {"2", 2}, {"3", 8}}) {
    const Texts step{{"SLURM_STEP_TASKS_PER_NODE", "4(x2),2,8"},
                     {"SLURM_NODEID", node},
                     {"SLURM_CPUS_ON_NODE", "8"}};
    CHECK(allowance({}, step) == Allowed(8 / tasks, 65536 / tasks));
    CHECK(allowance({}, step, tasks) == Allowed(8 / tasks, 65536 / tasks));
  }
}

}  // namespace
}  // namespace headrace::test
