#include "run.hpp"

#include <fmt/ranges.h>

#include <headrace/text.hpp>
#include <sstream>

#include "console.hpp"
#include "interrupt.hpp"
#include "json.hpp"

namespace headrace::command {
namespace {

/// Tells what becomes of a job's items, on the console and on stdout. Any thread may use it.
class Journal {
 public:
  Journal(const Job& job, Console& console) : job_(job), console_(console) {}

  void add(const JobItem& item) {
    const std::scoped_lock lock(mutex_);
    ++counts_.at(item.error ? failed : item.status == JobItem::Status::skipped ? skipped : done);
    if (item.error) tell_error(item);
    const auto text = job_.options.json ? item.json : text_of(item);
    if (!job_.speaks() || text.empty()) return;
    console_.erase();
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  /// The remaining items will not be done.
  void stopped(const Interrupted& cause) { status_ = std::max(status_, status_of(cause)); }

  /// Prints how many ended in each way, and returns the exit status. With `ranks`, for all of them.
  int close(Ranks* ranks, const std::stop_token& stop) {
    if (ranks != nullptr) {
      const Json own{{"counts", std::exchange(counts_, {})}, {"status", status_}};
      for (const auto& text : ranks->gather(own.dump(), stop)) {
        const auto other = Json::parse(text);
        for (std::size_t i = 0; i < counts_.size(); ++i)
          counts_.at(i) += other["counts"][i].get<std::size_t>();
        status_ = std::max(status_, other["status"].get<int>());
      }
      if (ranks->rank() > 0) return status_;
    }
    const auto* verb = job_.options.dry_run   ? "to run"
                       : job_.options.explain ? "explained"
                                              : "done";
    console_.say(fmt::format("{} {}, {} up to date, {} failed", counts_[done], verb,
                             counts_[skipped], counts_[failed]));
    return status_;
  }

 private:
  enum Count : std::uint8_t { done, skipped, failed };

  void tell_error(const JobItem& item) try {
    std::rethrow_exception(item.error);
  } catch (const std::exception& error) {
    status_ = std::max(status_, status_of(error));
    const std::string message = error.what();
    const auto name = printable(item.file.string());
    // A mistake in the program is every item's.
    const bool repeats = std::exchange(last_error_, message) == message;
    if (name.empty()) return;
    console_.say(message.starts_with(name)
                     ? message
                     : fmt::format("{}: {}", name, repeats ? "the same" : message));
  }

  std::string text_of(const JobItem& item) const {
    const auto name = printable(item.file.string());
    if (job_.options.dry_run && !item.error) {
      return fmt::format("{:4} {}{}{}\n", item.status == JobItem::Status::due ? "run" : "skip",
                         name, name.empty() || item.outputs.empty() ? "" : " -> ",
                         printable(fmt::format("{}", fmt::join(item.outputs, " "))));
    }
    std::string text;
    std::istringstream lines(item.text);
    for (std::string line; std::getline(lines, line);)
      text += fmt::format("{}{}{}\n", name, name.empty() ? "" : ": ", line);
    return text;
  }

  const Job& job_;
  Console& console_;
  std::mutex mutex_;
  std::array<std::size_t, 3> counts_{};
  int status_ = 0;
  std::string last_error_;
};

/// Reads the job, and makes its folder the current one, so that messages name its files as it does.
/// The paths of the command line stay what they were.
Job enter_job(const RunRequest& request) {
  namespace fs = std::filesystem;
  auto job = Job::read(request.file);
  command::apply(request.flags, job);
  for (const auto& setting : request.parameters) job.set_parameter(setting);
  for (const auto& input : request.inputs) job.set_input(input);
  if (!request.items.empty()) job.set_items(request.items);
  auto& options = job.options;
  options.part = request.part;
  options.dry_run = request.dry_run;
  if (!request.log.empty()) options.log = fs::absolute(request.log);
  if (request.flags.contains("trace") && !options.trace.empty())
    options.trace = fs::absolute(options.trace);
  if (request.flags.contains("table") && !options.table.empty())
    options.table = fs::absolute(options.table);
  if (auto& scratch = options.engine.scratch; request.flags.contains("scratch") && !scratch.empty())
    scratch = absolute(scratch);
  if (!job.folder.empty()) current_path(std::exchange(job.folder, {}));
  return job;
}

}  // namespace

int run_job_file(const RunRequest& request, std::optional<Ranks>& joined) {
  auto job = enter_job(request);
  join_ranks(job, joined);
  auto* ranks = job.foreach.empty() ? nullptr : job.options.engine.ranks;
  const Interrupt interrupt;
  Console console(!job.speaks());
  Journal journal(job, console);
  const JobWatcher watcher{interrupt.token(),
                           [&](const std::filesystem::path& item) {
                             return console.watching(
                                 {}, item.empty() ? "" : printable(item.string()) + ": ");
                           },
                           [&](const JobItem& item) { journal.add(item); },
                           [&](std::size_t ended, std::size_t items) {
                             console.show(fmt::format("{} of {} items", ended, items));
                           },
                           [&](const std::string& note) { console.say(note); }};
  return interrupt.during([&] {
    try {
      std::ignore = run_job(job, watcher);
    } catch (const Cancelled&) {
      if (ranks == nullptr) throw;
      journal.stopped(Interrupted(interrupt.signal()));
    }
    if (!job.speaks()) return 0;
    if (ranks == nullptr) return journal.close(nullptr, {});
    // The first rank to leave ends the job, so it waits for the others' checkpoints.
    const Grace grace(interrupt.token(), std::chrono::seconds(60));
    return journal.close(ranks, grace.token());
  });
}

}  // namespace headrace::command
