// What -o stores, and how the flags that describe it apply.
#pragma once

#include <headrace/program.hpp>

#include "jobs/request.hpp"

namespace headrace::jobs {

struct OutputPlace {
  std::string name;
  std::filesystem::path file;
  std::string dataset;
};

std::vector<OutputPlace> stored_variables(const Request& request);

/// What an output was made from, besides the program.
Attributes provenance(const Request& request);

/// `text` is the program's, which the outputs record.
std::vector<Output> file_outputs(
    const Request& request, const Program& program, const std::string& text,
    const Lookahead& lookahead, const std::function<Array(const Array&)>& change = std::identity());

}  // namespace headrace::jobs
