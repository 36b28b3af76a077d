#pragma once

#include <cstdio>

#include "console.hpp"
#include "evaluation.hpp"
#include "items.hpp"

namespace headrace::command {

/// What became of a job's items: on the console, on stdout and in the log. Any thread may use it.
class Journal {
 public:
  Journal(const RunRequest& request, Console& console, std::size_t items);

  void skipped(const Item& item);
  /// For a dry run.
  void due(const Item& item);
  void done(const Item& item, const Evaluation& evaluation);
  void failed(const Item& item, const std::exception& error);
  /// The remaining items will not be done.
  void stopped(const std::exception& cause);

  /// Such as "3 of 500 items".
  std::string progress() const;
  /// Prints how many ended in each way, and returns the exit status. With `ranks`, for all of them.
  int close(Ranks* ranks, const std::stop_token& stop);

 private:
  enum Count : std::uint8_t { was_done, was_skipped, has_failed };

  void add(const Item& item, Count count, const Json& entry, const std::string& text);

  const RunRequest& request_;
  Console& console_;
  std::size_t items_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> log_{nullptr, std::fclose};
  mutable std::mutex mutex_;
  std::array<std::size_t, 3> counts_{};
  int status_ = 0;
  std::string last_error_;
};

}  // namespace headrace::command
