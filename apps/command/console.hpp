#pragma once

#include <chrono>
#include <headrace/engine.hpp>
#include <mutex>

namespace headrace::command {

/// What goes to stderr while work is under way. Any thread may use it.
class Console {
 public:
  /// One that is quiet shows no progress and no warnings.
  explicit Console(bool quiet = false) : quiet_(quiet) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase(); }

  /// On a terminal, a line that takes the place of the last. Elsewhere, a plain one now and then.
  void show(const std::string& line);
  /// Has a run show its progress, and say its warnings, after `prefix`.
  RunOptions watching(std::stop_token stop, const std::string& prefix = {});
  /// A line that stays.
  void say(const std::string& message);
  void erase();

 private:
  void show(const Progress& progress, const std::string& prefix);

  bool quiet_;
  std::recursive_mutex mutex_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point next_iteration_ =
      last_line_ + std::chrono::milliseconds(300);
};

}  // namespace headrace::command
