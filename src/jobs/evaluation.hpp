#pragma once

#include "jobs/json.hpp"
#include "jobs/printed_result.hpp"
#include "jobs/request.hpp"

namespace headrace::jobs {

/// One program, computed or explained, or in a dry run only checked.
class Evaluation {
 public:
  /// `watch` is for all its runs: those that find lengths, and the last. Throws Cancelled.
  Evaluation(const Request& request, const std::string& text, Bindings bindings, Engine& engine,
             RunOptions watch);

  /// The plan, or the printed results, with a line end after each.
  std::string text() const;
  /// As --json prints it. Arrays that are too large for it are left out.
  Json json() const;
  Cells cells() const;
  const Report& report() const { return total_; }
  /// Whether an earlier start had left it nothing to do.
  bool was_done() const { return was_done_; }

 private:
  void add(const Report& report);

  std::vector<PrintedResult> printed_;
  Report total_;
  std::optional<std::string> plan_;
  bool was_done_ = false;
};

}  // namespace headrace::jobs
