#include "journal.hpp"

#include <fmt/ranges.h>
#include <sys/file.h>

#include <numeric>
#include <sstream>

#include "status.hpp"

namespace headrace::command {
namespace {

std::string name_of(const Item& item) { return printable(item.file.string()); }

std::string listing(std::string_view verb, const Item& item) {
  return fmt::format("{:4} {}{}{}\n", verb, name_of(item),
                     item.file.empty() || item.request.outputs.empty() ? "" : " -> ",
                     printable(fmt::format("{}", fmt::join(item.request.outputs, " "))));
}

}  // namespace

Journal::Journal(const RunRequest& request, Console& console, std::size_t items)
    : request_(request), console_(console), items_(items) {
  if (request.log.empty() || request.each.dry_run || request.each.explain) return;
  std::filesystem::create_directories(std::filesystem::path(request.log).parent_path());
  log_.reset(std::fopen(request.log.c_str(), "ae"));
  if (!log_) throw std::system_error(errno, std::generic_category(), printable(request.log));
}

void Journal::skipped(const Item& item) {
  add(item, was_skipped, {{"status", "skipped"}},
      request_.each.dry_run ? listing("skip", item) : "");
}

void Journal::due(const Item& item) {
  add(item, was_done, {{"status", "due"}}, listing("run", item));
}

void Journal::done(const Item& item, const Evaluation& evaluation) {
  Json entry{{"status", "done"}};
  if (log_ || item.request.json) entry.update(evaluation.json());
  std::string text;
  std::istringstream lines(item.request.json ? "" : evaluation.text());
  for (std::string line; std::getline(lines, line);)
    text += fmt::format("{}{}{}\n", name_of(item), item.file.empty() ? "" : ": ", line);
  add(item, was_done, entry, text);
}

void Journal::failed(const Item& item, const std::exception& error) {
  {
    const std::scoped_lock lock(mutex_);
    status_ = std::max(status_, status_of(error));
    const std::string message = error.what();
    // A mistake in the program is every item's.
    const bool repeats = std::exchange(last_error_, message) == message;
    if (!item.file.empty())
      console_.say(message.starts_with(name_of(item))
                       ? message
                       : fmt::format("{}: {}", name_of(item), repeats ? "the same" : message));
  }
  add(item, has_failed,
      {{"status", "failed"}, {"exit_status", status_of(error)}, {"error", error.what()}}, "");
}

void Journal::stopped(const std::exception& cause) {
  const std::scoped_lock lock(mutex_);
  status_ = std::max(status_, status_of(cause));
}

void Journal::add(const Item& item, Count count, const Json& entry, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  ++counts_.at(count);
  if (!item.request.speaks()) return;
  Json line{{"item", item.file.empty() ? request_.file : item.file.string()},
            {"outputs", item.request.outputs}};
  line.update(entry);
  if (item.request.json || !text.empty()) {
    console_.erase();
    item.request.json ? print_json(line) : fmt::print("{}", text);
    std::fflush(stdout);
  }
  if (!log_) return;
  // The parts of a job array may share it, and appending is not atomic on NFS.
  ::flock(::fileno(log_.get()), LOCK_EX);
  const bool written =
      std::fputs(json_line(line).c_str(), log_.get()) >= 0 && std::fflush(log_.get()) == 0;
  const int code = errno;
  ::flock(::fileno(log_.get()), LOCK_UN);
  if (!written) throw std::system_error(code, std::generic_category(), printable(request_.log));
}

std::string Journal::progress() const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{} of {} items", std::reduce(counts_.begin(), counts_.end()), items_);
}

int Journal::close(Ranks* ranks, const std::stop_token& stop) {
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
  console_.say(fmt::format("{} {}, {} up to date, {} failed", counts_[was_done],
                           request_.each.dry_run   ? "to run"
                           : request_.each.explain ? "explained"
                                                   : "done",
                           counts_[was_skipped], counts_[has_failed]));
  return status_;
}

}  // namespace headrace::command
