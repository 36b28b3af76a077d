// The `headrace` command: its subcommands, and how it ends.
#include <fmt/format.h>

#include <csignal>
#include <headrace/headrace.hpp>

#include "completion.hpp"
#include "flags.hpp"
#include "interrupt.hpp"
#include "manual.hpp"
#include "run.hpp"
#include "table.hpp"

namespace {

namespace hr = headrace;
using namespace headrace::command;

void print_findings() {
  std::vector<Row> rows{{{"headrace", "ok", std::string(hr::version())}}};
  for (const auto& finding : hr::inspect_machine())
    rows.push_back({{finding.subject, finding.usable ? "ok" : "no", finding.detail}});
  print_table(rows);
}

/// An argument that is out of place may be a URL, and so hold secrets.
std::string without_urls(std::string message) {
  for (auto at = message.find("://"); at != std::string::npos; at = message.find("://", at + 1))
    message.replace(at + 3, message.find(' ', at) - at - 3, "...");
  return message;
}

int run(int argc, char** argv, std::optional<hr::Ranks>& ranks) {
  CLI::App app("Evaluates NumPy-style programs over arrays of any size.", "headrace");
  app.set_version_flag("--version", "headrace " + std::string(hr::version()));
  app.require_subcommand(0, 1);

  EvalRequest request;
  auto* eval = app.add_subcommand("eval", "Runs a program");
  define_eval(*eval, request);
  RunRequest batch;
  auto* run_job = app.add_subcommand("run", "Runs a job file, on one input or on many");
  define_run(*run_job, batch);
  CopyRequest copying;
  auto* copy = app.add_subcommand("copy", "Converts or rechunks a file, with all that it holds");
  define_copy(*copy, copying);
  ViewRequest viewing;
  auto* view = app.add_subcommand("view", "Draws a dataset or an expression of any size");
  define_view(*view, viewing);
  LsRequest listing;
  auto* ls = app.add_subcommand("ls", "Lists the datasets of a file, with their attributes");
  define_ls(*ls, listing);
  auto* doctor =
      app.add_subcommand("doctor", "Shows the devices and libraries, and why any cannot be used");
  BenchRequest measuring;
  auto* bench = app.add_subcommand("bench", "Measures this machine, for you and for --device auto");
  define_bench(*bench, measuring);
  std::string shell;
  auto* completion = app.add_subcommand("completion", "Prints a shell's script for the Tab key");
  completion->add_option("shell", shell, "bash, zsh or fish")
      ->type_name("SHELL")
      ->required()
      ->check(CLI::IsMember(choices_of("SHELL")).description(""));
  auto* manual = app.add_subcommand("manual", "Prints the manual page, for man -l -");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw hr::ProgramError(without_urls(hr::printable(error.what())) + "; see --help");
  }
  int status = 0;
  if (*eval) {
    run_eval(request, ranks);
  } else if (*run_job) {
    status = run_job_file(batch, ranks);
  } else if (*copy) {
    run_copy(copying, ranks);
  } else if (*view) {
    run_view(viewing);
  } else if (*completion) {
    fmt::print("{}", completion_script(app, shell));
  } else if (*manual) {
    fmt::print("{}", manual_page(app));
  } else if (*ls) {
    run_ls(listing);
  } else if (*bench) {
    run_bench(measuring);
  } else if (*doctor) {
    print_findings();
  } else {
    fmt::print(stderr, "{}", app.help());
    return 2;
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A file-size limit is then an error that can be cleaned up after.
  std::signal(SIGXFSZ, SIG_IGN);
  // After each call, OpenBLAS's threads would spin for 2^26 cycles on cores that the workers need.
  ::setenv("OPENBLAS_THREAD_TIMEOUT", "18", 0);
  hr::set_front_end(hr::FrontEnd::command);
  std::optional<hr::Ranks> ranks;
  try {
    return run(argc, argv, ranks);
  } catch (const std::exception& error) {
    const bool has_others = ranks && ranks->size() > 1;
    const auto* stop = dynamic_cast<const Interrupted*>(&error);
    if (has_others && stop != nullptr && stop->signal == 0) {
      // The rank that got the signal ends the job with its status, once the first has had time.
      std::this_thread::sleep_for(std::chrono::seconds(20));
    } else if (has_others) {
      stop != nullptr ? ranks->report(hr::Cancelled()) : ranks->report(error);
    }
    if (stop == nullptr) std::fprintf(stderr, "headrace: %s\n", error.what());
    if (has_others) ranks->abort(status_of(error));
    return status_of(error);
  }
}
