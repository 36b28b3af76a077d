#pragma once

#include <headrace/engine.hpp>

namespace headrace::command {

/// A line on stderr, if that is a terminal, which is erased at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  static bool is_wanted();
  void show(const Progress& progress);
  void show(const std::string& line);

 private:
  bool shown_ = false;
};

}  // namespace headrace::command
