// For jobs of many runs, or of many processes. See docs/batch.md.
#pragma once

#include <headrace/engine.hpp>

#pragma GCC visibility push(default)
namespace headrace {

/// The processes of an MPI job, of which each makes one. An engine that has it in its options runs
/// a plan together with theirs: all must then make the same calls, in the same order.
class Ranks {
 public:
  /// Starts MPI, unless it has been. Throws ResourceError if this build has none.
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  /// If an exception is under way, it ends the whole job.
  ~Ranks();

  int rank() const;
  int size() const;
  /// Waits until all have called it, and returns what each gave.
  std::vector<std::string> gather(std::string_view mine, std::stop_token stop = {});

  /// A rank that has caught an error calls this, and then `abort`. It makes the first rank throw
  /// the same, so that it leaves no output and ends the job. It returns at once on that rank, and
  /// on the others only if the job is still there ten seconds later.
  void report(const std::exception& error);
  [[noreturn]] void abort(int status);

 private:
  friend struct RanksAccess;
  struct State;
  std::unique_ptr<State> state_;
};

/// Arrays that several programs start from. Programs that have it in their `Lookahead` compute a
/// reduction, filter or the like of these alone only once. Several threads may use it.
class Common {
 public:
  explicit Common(const std::vector<Array>& arrays);

 private:
  friend class LookaheadEvaluator;
  class State;
  std::shared_ptr<State> state_;
};

/// 32 digits that change with the text, with how the arrays are computed, and with the inode, size
/// or time of any file that they read. They are the same in every process.
std::string fingerprint(const std::vector<Array>& arrays, std::string_view text = {});

/// The files that match a pattern, in natural order.
std::vector<std::filesystem::path> find_files(const std::filesystem::path& pattern);

}  // namespace headrace
#pragma GCC visibility pop
