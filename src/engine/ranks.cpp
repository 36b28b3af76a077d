#include "engine/ranks.hpp"

#include <dlfcn.h>
#include <sched.h>

#include "core/errors.hpp"
#include "io/commit/file_lock.hpp"
#include "platform/library.hpp"

namespace headrace {
namespace {

platform::Library mpi_library() {
  Dl_info self{};
  ::dladdr(reinterpret_cast<void*>(&mpi_library), &self);
  const std::string name = "libheadrace-mpi.so";
  return {{name, std::filesystem::path(self.dli_fname).replace_filename(name)},
          "this build has no MPI, or cannot load it; install one, and build again"};
}

/// Under the launcher of another MPI, each process would take itself for the whole job.
void check_launcher(const exec::Communicator& communicator) {
  for (const auto* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = std::getenv(name);
    if (text == nullptr) continue;
    if (communicator.size() > 1 || std::strtol(text, nullptr, 10) <= 1) return;
    fail<ResourceError>(
        "{} is {}, but MPI sees one rank; use the mpirun of the MPI that Headrace was built with, "
        "or give srun --mpi=pmix",
        name, printable(text));
  }
}

LocalRank find_seat(exec::Communicator& communicator) {
  cpu_set_t mask{};
  ::sched_getaffinity(0, sizeof mask, &mask);
  Shape own;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) own.push_back(core);
  }
  const auto hosts = gather(communicator, io::this_host());
  const auto masks = gather(communicator, own);
  LocalRank local_rank{.neighbours = 0};
  Shape takers(CPU_SETSIZE);
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (hosts[rank] != hosts[communicator.rank()]) continue;
    if (rank == communicator.rank()) local_rank.number = local_rank.neighbours;
    ++local_rank.neighbours;
    for (const auto core : masks[rank]) ++takers[core];
  }
  double cores = 1e-6;
  for (const auto core : own) cores += 1 / static_cast<double>(takers[core]);
  local_rank.cores = std::max(1, static_cast<int>(cores));
  return local_rank;
}

}  // namespace

struct Ranks::State {
  std::unique_ptr<exec::Communicator> communicator;
  LocalRank local_rank{};
};

Ranks::Ranks() : state_(std::make_unique<State>()) {
  state_->communicator.reset(
      reinterpret_cast<exec::Communicator* (*)()>(mpi_library().symbol("headrace_join_world"))());
  state_->local_rank = find_seat(*state_->communicator);
  try {
    check_launcher(*state_->communicator);
  } catch (const ResourceError&) {
    state_->communicator.reset();  // While no exception is under way, so that the message is seen.
    throw;
  }
}

Ranks::~Ranks() = default;

int Ranks::rank() const { return state_->communicator->rank(); }
int Ranks::size() const { return state_->communicator->size(); }

std::vector<std::string> Ranks::gather(std::string_view mine, std::stop_token stop) {
  state_->communicator->stop = std::move(stop);
  return exec::gather(*state_->communicator, mine);
}

void Ranks::report(const std::exception& error) { state_->communicator->report(error); }

void Ranks::abort(int status) {
  state_->communicator->abort(status);
  std::abort();
}

exec::Communicator& RanksAccess::communicator(const Ranks& ranks) {
  return *ranks.state_->communicator;
}
const LocalRank& RanksAccess::local_rank(const Ranks& ranks) { return ranks.state_->local_rank; }

std::string mpi_library_path() { return printable(mpi_library().path()); }

}  // namespace headrace
