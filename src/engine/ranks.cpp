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
void check_launcher(const exec::Communicator& team) {
  for (const auto* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = std::getenv(name);
    if (text == nullptr) continue;
    if (team.size() > 1 || std::strtol(text, nullptr, 10) <= 1) return;
    fail<ResourceError>(
        "{} is {}, but MPI sees one rank; use the mpirun of the MPI that Headrace was built with, "
        "or give srun --mpi=pmix",
        name, printable(text));
  }
}

Seat find_seat(exec::Communicator& team) {
  cpu_set_t mask{};
  ::sched_getaffinity(0, sizeof mask, &mask);
  Shape own;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) own.push_back(core);
  }
  const auto hosts = gather(team, io::this_host());
  const auto masks = gather(team, own);
  Seat seat{.neighbours = 0};
  Shape takers(CPU_SETSIZE);
  for (int rank = 0; rank < team.size(); ++rank) {
    if (hosts[rank] != hosts[team.rank()]) continue;
    if (rank == team.rank()) seat.number = seat.neighbours;
    ++seat.neighbours;
    for (const auto core : masks[rank]) ++takers[core];
  }
  double cores = 1e-6;
  for (const auto core : own) cores += 1 / static_cast<double>(takers[core]);
  seat.cores = std::max(1, static_cast<int>(cores));
  return seat;
}

}  // namespace

struct Ranks::State {
  std::unique_ptr<exec::Communicator> team;
  Seat seat{};
};

Ranks::Ranks() : state_(std::make_unique<State>()) {
  state_->team.reset(
      reinterpret_cast<exec::Communicator* (*)()>(mpi_library().symbol("headrace_join_world"))());
  state_->seat = find_seat(*state_->team);
  try {
    check_launcher(*state_->team);
  } catch (const ResourceError&) {
    state_->team.reset();  // While no exception is under way, so that the message is seen.
    throw;
  }
}

Ranks::~Ranks() = default;

int Ranks::rank() const { return state_->team->rank(); }
int Ranks::size() const { return state_->team->size(); }

std::vector<std::string> Ranks::gather(std::string_view mine, std::stop_token stop) {
  state_->team->stop = std::move(stop);
  return exec::gather(*state_->team, mine);
}

void Ranks::report(const std::exception& error) { state_->team->report(error); }

void Ranks::abort(int status) {
  state_->team->abort(status);
  std::abort();
}

exec::Communicator& RanksAccess::team(const Ranks& ranks) { return *ranks.state_->team; }
const Seat& RanksAccess::seat(const Ranks& ranks) { return ranks.state_->seat; }

std::string mpi_library_path() { return printable(mpi_library().path()); }

}  // namespace headrace
