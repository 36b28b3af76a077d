// What `headrace eval` and `headrace run` do, for C++ programs. See docs/batch.md.
#pragma once

#include <exception>
#include <headrace/engine.hpp>
#include <headrace/program.hpp>

#pragma GCC visibility push(default)
namespace headrace {

/// The flags of `headrace run`.
struct JobOptions {
  /// By the flag's name, with `-` or `_`, and what the command line would give it each time. That
  /// replaces what it had. Throws ProgramError.
  void set(std::string_view name, const std::vector<std::string>& values);
  /// `save`, with what `chunks` and `shard_shape` say.
  SaveOptions with_shapes() const;

  OpenOptions open{};
  EngineOptions engine{};
  SaveOptions save{};
  std::vector<std::string> stacked{};
  std::vector<std::string> dims{};        ///< NAME=a,b
  std::vector<std::string> attributes{};  ///< NAME.KEY=VALUE
  std::string chunks{};
  std::string shard_shape{};
  std::optional<DType> pack{};
  std::string trace{};
  std::string table{};  ///< A CSV file for the printed results of all of a job's items.
  bool explain = false;
  bool json = false;    ///< Whether printed results are given in full, or refused if too large.
  bool follow = false;  ///< Whether to keep up with inputs that are being written.
  bool resume = false;
  bool mpi = false;  ///< It needs `engine.ranks`.

  // A job file cannot have these.
  bool dry_run = false;
  std::string part{};  ///< I/N
  std::filesystem::path log{};
};

/// One of the names that `JobOptions::set` takes.
struct JobFlag {
  std::string_view name;
  std::string_view value;  ///< Such as "SIZE". Empty if it is only on or off.
  std::string_view group;
  std::string_view help;
  bool repeats = false;
};
std::vector<JobFlag> job_flags();

struct Job {
  /// A job file. Throws ProgramError or InputError.
  static Job read(const std::filesystem::path& file);
  /// Takes the program from a file. Throws InputError.
  void read_program(const std::filesystem::path& file);
  /// Takes NAME=VALUE. Throws ProgramError if the job has no use for that name.
  void set_parameter(const std::string& setting);
  // The paths that these two take are relative to the current folder, and not to the job's.
  /// Takes the place of `foreach`.
  void set_items(const std::vector<std::string>& patterns);
  /// Takes what -i does. Throws ProgramError if the job has no use for that name.
  void set_input(const std::string& binding);

  /// Whether this process is the one to report what all its ranks find.
  bool speaks() const;

  std::string program{};
  std::vector<std::string> foreach{};  ///< Files and globs. Empty for a job of one item.
  // These are NAME=FILE:/DATASET, as -i and -o take them, and NAME=VALUE as --set does.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  std::vector<std::string> parameters{};
  JobOptions options{};
  std::filesystem::path folder{};  ///< Its paths are relative to this, or else to the current one.
  std::string name{};              ///< For its log, if it has no `foreach`.
  /// Whether its table also has the items of earlier runs, as it has after `set_items`.
  bool keeps_other_rows = false;
};

/// What became of one item.
struct JobItem {
  enum class Status : std::uint8_t { done, skipped, failed, due };

  std::filesystem::path file{};  ///< What `foreach` matched, if the job has that.
  std::vector<std::string> outputs{};
  Status status = Status::done;
  std::exception_ptr error{};
  Report report{};
  std::string text{};  ///< The plan, or the printed results, with a line end after each.
  std::string json{};  ///< The line that `--json` prints.
};

/// Several threads may call these at once.
struct JobWatcher {
  std::stop_token stop{};
  /// Gives the callbacks for an item's runs.
  std::function<RunOptions(const std::filesystem::path& item)> on_start{};
  std::function<void(const JobItem&)> on_item{};
  /// Takes the place of the items' own progress while several are under way.
  std::function<void(std::size_t ended, std::size_t items)> on_count{};
  /// Gets a sentence for each outdated output that is set aside.
  std::function<void(const std::string&)> on_note{};
};

/// Runs the items that are not up to date, and returns all, in order. One that fails does not stop
/// the others, so look at each. A job without `foreach` throws its one item's error.
[[nodiscard]] std::vector<JobItem> run_job(Job job, const JobWatcher& watcher = {});

/// The job's inputs, opened, and its parameters. It has no `foreach`.
Bindings bindings_of(const Job& job);

/// Runs the program on those, as `headrace eval` does. Unlike a job, it creates no folder, and is
/// skipped only where `options.resume` finds that the same run has finished.
JobItem evaluate(const Job& job, Bindings bindings, const RunOptions& options = {});

struct Location {
  std::filesystem::path file;
  std::string dataset;  ///< Empty if it was left out.
};

/// Splits FILE:/DATASET. The file is the longest stretch, up to a colon or the end, that exists. If
/// none does, it ends at the last ":/", or else at the last colon, unless what follows that looks
/// like a file's name.
Location locate(std::string text, const std::filesystem::path& folder = {});

/// 2 for a ProgramError, 3 for an InputError, 4 for a lack of resources, and else 1.
int exit_status(const std::exception& error);

}  // namespace headrace
#pragma GCC visibility pop
