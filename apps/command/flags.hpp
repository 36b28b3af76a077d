// The arguments of each subcommand.
#pragma once

#include <CLI/CLI.hpp>

#include "bench.hpp"
#include "copy.hpp"
#include "eval.hpp"
#include "ls.hpp"
#include "run.hpp"
#include "view.hpp"

namespace headrace::command {

void define_eval(CLI::App& command, EvalRequest& request);
void define_run(CLI::App& command, RunRequest& request);
void define_copy(CLI::App& command, CopyRequest& request);
void define_view(CLI::App& command, ViewRequest& request);
void define_ls(CLI::App& command, LsRequest& request);
void define_bench(CLI::App& command, BenchRequest& request);

}  // namespace headrace::command
