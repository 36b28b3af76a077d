// The `headrace` command: its arguments and its exit statuses.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <headrace/headrace.hpp>

#include "bench.hpp"
#include "eval.hpp"
#include "interrupt.hpp"
#include "ls.hpp"
#include "table.hpp"

namespace {

namespace hr = headrace;
using namespace headrace::command;

enum Status : std::uint8_t {
  done = 0,
  internal = 1,
  wrong_use = 2,
  bad_input = 3,
  no_resource = 4
};

void add_size(CLI::App& command, const std::string& flag, std::uint64_t& bytes,
              const std::string& help, const std::string& group) {
  const auto store = [&bytes, flag](const std::string& text) {
    try {
      bytes = hr::parse_bytes(text);
    } catch (const hr::ProgramError& error) {
      throw CLI::ValidationError(flag, error.what());
    }
  };
  command.add_option_function<std::string>(flag, store, help)->type_name("SIZE")->group(group);
}

void add_count(CLI::App& command, const std::string& flag, int& value, const std::string& help,
               const std::string& group) {
  command.add_option(flag, value, help)
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""))
      ->group(group);
}

void define_eval(CLI::App& command, EvalRequest& request) {
  // A later flag overrides an earlier one, so that a script can append to a fixed set.
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  const auto repeated = [&](const std::string& flag, std::vector<std::string>& values,
                            const std::string& form, const std::string& help) {
    return command.add_option(flag, values, help)
        ->type_name(form)
        ->allow_extra_args(false)
        ->take_all();
  };
  auto* text = command.add_option("program", request.text, "NumPy code, such as 'y = a + b'")
                   ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("-f,--file", request.file, "Reads the program from a file")
      ->type_name("FILE")
      ->excludes(text);
  repeated("-i,--input", request.inputs, "NAME=FILE:/DATASET",
           "An input; FILE alone serves if it holds one numeric dataset, and a glob joins files");
  repeated("-o,--output", request.outputs, "NAME=FILE:/DATASET",
           "Stores a variable; FILE alone means /NAME");
  repeated("--set", request.parameters, "NAME=VALUE", "Binds a Python literal");
  repeated("--stack", request.stacked, "NAME", "Joins that input's files along a new first axis");
  command.add_flag("--allow-missing-sources", request.open.allow_missing_sources,
                   "Reads the fill value where a virtual dataset lacks a source");
  command.add_flag("--strict", request.engine.strict, "Makes warnings errors");

  auto& save = request.save;
  command
      .add_option("--compress", save.compress,
                  "none (the default), gzip:4, zstd:3, lz4 or bitshuffle-lz4")
      ->type_name("CODEC")
      ->group("Outputs");
  command.add_option("--chunks", request.chunks, "Such as 1,256,256; -1 is a whole axis")
      ->type_name("SHAPE")
      ->group("Outputs");
  command.add_option("--shards", save.shards, "Writes N files at once, behind a virtual dataset")
      ->type_name("N")
      ->check(CLI::Range(1, 128).description(""))
      ->group("Outputs");
  repeated("--dims", request.dims, "NAME=a,b", "Names the axes of an output")->group("Outputs");
  repeated("--attr", request.attributes, "NAME.KEY=VALUE", "Gives an output an attribute")
      ->group("Outputs");
  command.add_flag("--overwrite", save.overwrite, "Allows replacing a dataset that exists")
      ->group("Outputs");
  command
      .add_flag("--allow-copy", save.allow_copy,
                "Allows copying a file of over 1 GiB in order to add to it")
      ->group("Outputs");
  command.add_flag("--sync", save.sync, "Waits until a new file is on the disk")->group("Outputs");

  auto& engine = request.engine;
  command.add_option("--device", engine.device, "auto (the default), cpu, cuda or cuda:N")
      ->type_name("DEVICE")
      ->group("Resources");
  add_size(command, "--host-memory", engine.host_memory_bytes,
           "A hard budget, such as 512MiB; by default half of what is free", "Resources");
  add_size(command, "--device-memory", engine.device_memory_bytes, "The same for the GPU",
           "Resources");
  command.add_option("--scratch", engine.scratch, "Where intermediates that exceed the budget go")
      ->type_name("DIR")
      ->group("Resources");
  command
      .add_flag("--trust-input", engine.trust_input,
                "Lets a GPU decode gzip and zstd, where it may not notice damage")
      ->group("Resources");

  command.add_flag("--explain", request.explain, "Prints the plan and runs nothing")
      ->group("Reports");
  command.add_flag("--json", request.json, "Prints results, warnings and a report as one object")
      ->group("Reports");
  command.add_option("--trace", request.trace, "Writes a timeline that Perfetto opens")
      ->type_name("FILE")
      ->group("Reports");

  add_count(command, "--threads", engine.threads, "Workers", "Overrides");
  add_count(command, "--streams", engine.streams, "Tiles in flight on the GPU", "Overrides");
  add_size(command, "--tile", engine.tile_bytes, "The size of a tile of the widest array",
           "Overrides");
  add_count(command, "--block-threads", engine.block_threads, "Threads in a CUDA block",
            "Overrides");
}

void define_bench(CLI::App& command, BenchRequest& request) {
  auto& engine = request.options.engine;
  command.add_option("--scratch", engine.scratch, "A folder on the disk to measure")
      ->type_name("DIR");
  add_size(command, "--size", request.options.bytes, "Of the test data; 2GiB by default",
           "Options");
  command.add_option("--device", engine.device, "auto (the default), cpu, cuda or cuda:N")
      ->type_name("DEVICE");
  add_count(command, "--threads", engine.threads, "Workers", "Options");
  command.add_flag("--json", request.json, "Prints everything as one object");
}

void print_findings() {
  std::vector<Row> rows{{{"headrace", "ok", std::string(hr::version())}}};
  for (const auto& finding : hr::inspect_machine())
    rows.push_back({{finding.subject, finding.usable ? "ok" : "no", finding.detail}});
  print_table(rows);
}

int run(int argc, char** argv) {
  CLI::App app("Evaluates NumPy-style programs over HDF5 datasets of any size.", "headrace");
  app.set_version_flag("--version", "headrace " + std::string(hr::version()));
  app.require_subcommand(0, 1);

  EvalRequest request;
  auto* eval = app.add_subcommand("eval", "Runs a program");
  define_eval(*eval, request);
  LsRequest listing;
  auto* ls = app.add_subcommand("ls", "Lists the datasets of a file, with their attributes");
  ls->add_option("file", listing.file, "An HDF5 file")->required();
  ls->add_flag("--brief", listing.brief, "Prints one line for each dataset, and nothing else");
  ls->add_flag("--json", listing.json, "Prints everything, in full, as one object");
  auto* doctor =
      app.add_subcommand("doctor", "Shows the devices and libraries, and why any cannot be used");
  BenchRequest measuring;
  auto* bench = app.add_subcommand("bench", "Measures this machine, for you and for --device auto");
  define_bench(*bench, measuring);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw hr::ProgramError(hr::printable(error.what()) + "; see --help");
  }
  if (*eval) {
    run_eval(request);
  } else if (*ls) {
    run_ls(listing);
  } else if (*bench) {
    run_bench(measuring);
  } else if (*doctor) {
    print_findings();
  } else {
    fmt::print(stderr, "{}", app.help());
    return wrong_use;
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
  return done;
}

int report(const std::exception& error, Status status) {
  std::fprintf(stderr, "headrace: %s\n", error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ,
              SIG_IGN);  // A file-size limit is then an error that can be cleaned up after.
  try {
    return run(argc, argv);
  } catch (const Interrupted& stop) {
    return 128 + stop.signal;
  } catch (const hr::ProgramError& error) {
    return report(error, wrong_use);
  } catch (const hr::InputError& error) {
    return report(error, bad_input);
  } catch (const hr::ResourceError& error) {
    return report(error, no_resource);
  } catch (const std::bad_alloc& error) {
    return report(error, no_resource);
  } catch (const std::system_error& error) {
    return report(error, no_resource);
  } catch (const std::exception& error) {
    return report(error, internal);
  }
}
