// What -o stores, and how the flags that describe it apply.
#pragma once

#include <headrace/program.hpp>

#include "eval.hpp"

namespace headrace::command {

struct Stored {
  std::string name;
  std::filesystem::path file;
  std::string dataset;
};

std::vector<Stored> stored_variables(const EvalRequest& request);

/// How an output was made.
Attributes provenance(const EvalRequest& request, const std::string& text);

/// `text` is the program's, which the outputs record.
std::vector<Output> file_outputs(const EvalRequest& request, const Program& program,
                                 const std::string& text);

}  // namespace headrace::command
