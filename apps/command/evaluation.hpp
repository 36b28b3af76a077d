#pragma once

#include "eval.hpp"
#include "json.hpp"
#include "printed_result.hpp"

namespace headrace::command {

/// One program, computed or explained.
class Evaluation {
 public:
  /// `watch` is for all its runs: those that find lengths, and the last. Throws Cancelled.
  Evaluation(const EvalRequest& request, const std::string& text, Bindings bindings, Engine& engine,
             RunOptions watch);

  /// The plan, or the printed results, with a line end after each.
  std::string text() const;
  /// As --json prints it. Arrays that are too large for it are left out.
  Json json() const;
  const Report& report() const { return total_; }
  /// Whether an earlier start had left it nothing to do.
  bool was_done() const { return was_done_; }

 private:
  void add(const Report& report);

  std::vector<PrintedResult> shown_;
  Report total_;
  std::optional<std::string> plan_;
  bool was_done_ = false;
};

}  // namespace headrace::command
