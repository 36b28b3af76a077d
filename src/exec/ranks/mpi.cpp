// The team of MPI_COMM_WORLD. It is a library of its own, which is loaded on first use, so that
// nothing else depends on MPI.
//
// Every call is one that does not block. A rank that waits then sleeps rather than spins, and sees
// a stop or another's failure.
#include <mpi.h>

#include <headrace/error.hpp>
#include <mutex>
#include <thread>

#include "exec/ranks/communicator.hpp"

namespace headrace::mpi {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

enum Tag : std::uint8_t { states, failure };
/// MPI takes memory of its own in proportion.
constexpr std::size_t most_united_bytes = 4 * MiB;

class World final : public exec::Communicator {
 public:
  World() {
    int started = 0;
    int level = 0;
    MPI_Initialized(&started);
    owns_mpi_ = started == 0;
    owns_mpi_ ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level)
              : MPI_Query_thread(&level);
    if (level < MPI_THREAD_SERIALIZED) throw ResourceError("MPI must allow MPI_THREAD_SERIALIZED");
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override {
    // The others would wait for ever.
    if (std::uncaught_exceptions() > 0 || interrupted_) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_free(&world_);
    if (owns_mpi_) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void unite(std::span<std::byte> bytes) override {
    while (!bytes.empty()) {
      const auto count = std::min(bytes.size(), most_united_bytes);
      complete([&](MPI_Request* request) {
        MPI_Iallreduce(MPI_IN_PLACE, bytes.data(), static_cast<int>(count), MPI_BYTE, MPI_BOR,
                       world_, request);
      });
      bytes = bytes.subspan(count);
    }
  }

  void send(int to, std::span<const std::byte> bytes) override {
    complete([&](MPI_Request* request) {
      MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, states, world_,
                request);
    });
  }

  const std::byte* receive(int from, std::int64_t bytes) override {
    complete([&](MPI_Request* request) {
      MPI_Irecv(received_.data(), static_cast<int>(bytes), MPI_BYTE, from, states, world_, request);
    });
    return received_.data();
  }

  void check() override {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock.owns_lock()) throw_reported();
  }

  void report(const std::exception& error) override {
    if (rank_ == 0) return;
    const std::scoped_lock lock(mutex_);
    const char kind = dynamic_cast<const ProgramError*>(&error) != nullptr ? 'p'
                      : dynamic_cast<const InputError*>(&error) != nullptr ? 'i'
                      : dynamic_cast<const Cancelled*>(&error) != nullptr  ? 'c'
                                                                           : 'r';
    failure_ = kind + ("rank " + std::to_string(rank_) + ": " + error.what());
    MPI_Request request = MPI_REQUEST_NULL;
    if (!interrupted_)
      MPI_Isend(failure_.data(), static_cast<int>(failure_.size()), MPI_CHAR, 0, failure, world_,
                &request);
    int sent = interrupted_ ? 1 : 0;
    for (const auto end = Clock::now() + 10s; Clock::now() < end;
         std::this_thread::sleep_for(1ms)) {
      if (sent == 0) MPI_Test(&request, &sent, MPI_STATUS_IGNORE);
    }
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  template <class Start>
  void complete(Start start) {
    const std::scoped_lock lock(mutex_);
    if (interrupted_) throw_reported();
    MPI_Request request = MPI_REQUEST_NULL;
    start(&request);
    interrupted_ = true;
    const auto begun = Clock::now();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (const auto waited = Clock::now() - begun; waited > 2ms) {
        if (stop.stop_requested()) throw Cancelled();
        look_for_failure();
        if (!failure_.empty()) throw_reported();
        std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 2ms));
      }
    }
    interrupted_ = false;
  }

  void look_for_failure() {
    int arrived = 0;
    MPI_Status status{};
    if (rank_ == 0 && failure_.empty())
      MPI_Iprobe(MPI_ANY_SOURCE, failure, world_, &arrived, &status);
    if (arrived == 0) return;
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    failure_.resize(length);
    MPI_Recv(failure_.data(), length, MPI_CHAR, status.MPI_SOURCE, failure, world_,
             MPI_STATUS_IGNORE);
  }

  void throw_reported() {
    if (!interrupted_) look_for_failure();
    if (failure_.starts_with('p')) throw ProgramError(failure_.substr(1));
    if (failure_.starts_with('i')) throw InputError(failure_.substr(1));
    if (failure_.starts_with('r')) throw ResourceError(failure_.substr(1));
    if (interrupted_ || !failure_.empty()) throw Cancelled();
  }

  bool owns_mpi_ = false;
  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<std::byte> received_ = std::vector<std::byte>(message_bytes);
  std::mutex mutex_;
  std::string failure_;  ///< A letter for its kind, and its message.
  /// Whether a request was given up. Its memory may be gone, so MPI must not be called again.
  bool interrupted_ = false;
};

}  // namespace
}  // namespace headrace::mpi

extern "C" [[gnu::visibility("default")]] headrace::exec::Communicator* headrace_join_world() {
  return new headrace::mpi::World();
}
