#include "flags.hpp"

#include <fmt/ranges.h>

#include <headrace/text.hpp>

#include "specs.hpp"

namespace headrace::command {
namespace {

void add_size(CLI::App& command, const std::string& flag, std::uint64_t& bytes,
              const std::string& help, const std::string& group) {
  const auto store = [&bytes, flag](const std::string& text) {
    try {
      bytes = parse_bytes(text);
    } catch (const ProgramError& error) {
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

CLI::Option* add_repeated(CLI::App& command, const std::string& flag,
                          std::vector<std::string>& values, const std::string& form,
                          const std::string& help) {
  return command.add_option(flag, values, help)
      ->type_name(form)
      ->allow_extra_args(false)
      ->take_all();
}

void define_inputs(CLI::App& command, EvalRequest& request) {
  add_repeated(
      command, "-i,--input", request.inputs, "NAME=FILE:/DATASET",
      "An input; FILE alone serves if it holds one numeric dataset, and a glob joins files");
  add_repeated(command, "--set", request.parameters, "NAME=VALUE", "Binds a Python literal");
}

void define_opening(CLI::App& command, EvalRequest& request) {
  add_repeated(command, "--stack", request.stacked, "NAME",
               "Joins that input's files along a new first axis");
  command
      .add_option_function<std::string>(
          "--overflow",
          [&request](const std::string& rule) {
            request.engine.overflow = rule == "wrap" ? Overflow::wrap : Overflow::error;
          },
          "error (the default), or wrap to let integers wrap around and NaN become 0")
      ->type_name("RULE")
      ->transform(CLI::IsMember({"error", "wrap"}, CLI::ignore_case).description(""));
  command.add_flag("--allow-missing-sources", request.open.allow_missing_sources,
                   "Reads the fill value where a virtual dataset lacks a source");
}

void define_resources(CLI::App& command, EngineOptions& engine) {
  command.add_option("--device", engine.device, "auto (the default), cpu, cuda or cuda:N")
      ->type_name("DEVICE")
      ->group("Resources");
  add_size(command, "--host-memory", engine.host_memory_bytes,
           "A hard budget, such as 512MiB; by default half of what is free", "Resources");
  add_size(command, "--device-memory", engine.device_memory_bytes, "The same for the GPU",
           "Resources");
  command.add_option("--scratch", engine.scratch, "Where intermediates that exceed the budget go")
      ->transform(with_home)
      ->type_name("DIR")
      ->group("Resources");
  command
      .add_flag("--trust-input", engine.trust_input,
                "Lets a GPU decode gzip and zstd, where it may not notice damage")
      ->group("Resources");
}

/// Those that a job file may have as well.
void define_options(CLI::App& command, EvalRequest& request) {
  define_opening(command, request);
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
  add_repeated(command, "--dims", request.dims, "NAME=a,b", "Names the axes of an output")
      ->group("Outputs");
  add_repeated(command, "--attr", request.attributes, "NAME.KEY=VALUE",
               "Gives an output an attribute")
      ->group("Outputs");
  command.add_flag("--overwrite", save.overwrite, "Allows replacing a dataset that exists")
      ->group("Outputs");
  command
      .add_flag("--allow-copy", save.allow_copy,
                "Allows copying a file of over 1 GiB in order to add to it")
      ->group("Outputs");
  command.add_flag("--sync", save.sync, "Waits until a new file is on the disk")->group("Outputs");

  auto& engine = request.engine;
  define_resources(command, engine);
  command
      .add_flag("--resume", request.resume,
                "Keeps checkpoints, and goes on from one if it is there")
      ->group("Batches");
  command.add_flag("--mpi", request.mpi, "Shares the work among the ranks of mpirun or srun")
      ->group("Batches");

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

/// A later flag overrides an earlier one, so that a script can append to a fixed set.
void let_the_last_win(CLI::App& command) {
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

}  // namespace

void define_eval(CLI::App& command, EvalRequest& request) {
  let_the_last_win(command);
  auto* text = command.add_option("program", request.text, "NumPy code, such as 'y = a + b'")
                   ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("-f,--file", request.file, "Reads the program from a file")
      ->type_name("FILE")
      ->excludes(text);
  define_inputs(command, request);
  add_repeated(command, "-o,--output", request.outputs, "NAME=FILE:/DATASET",
               "Stores a variable; FILE alone means /NAME");
  define_options(command, request);
}

void define_run(CLI::App& command, RunRequest& request) {
  let_the_last_win(command);
  command.add_option("job", request.file, "A job file, in TOML")
      ->type_name("FILE")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_repeated(command, "--set", request.parameters, "NAME=VALUE", "Changes one of its params");
  command.add_option("--part", request.part, "Takes every Nth item, from the Ith; I counts from 0")
      ->type_name("I/N");
  command.add_flag("--dry-run", request.each.dry_run, "Lists what would be done and skipped");
  command.add_option("--log", request.log, "Appends a line of JSON for each item")
      ->type_name("FILE");
  define_options(command, request.each);
}

void define_view(CLI::App& command, ViewRequest& request) {
  let_the_last_win(command);
  command
      .add_option("what", request.source.text, "FILE:/DATASET, or NumPy code such as 'log(x[0])'")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("--png", request.png, "Writes a picture, instead of drawing in the terminal")
      ->type_name("FILE");
  command
      .add_option("--size", request.size, "The most pixels in the plot; in the terminal, letters")
      ->type_name("WIDTHxHEIGHT")
      ->delimiter('x')
      ->allow_extra_args(false)
      ->check(CLI::Range(8, 8192).description(""));
  command.add_option("--range", request.scale.range, "The values at the ends of the scale")
      ->type_name("LOW,HIGH")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false);
  command.add_flag("--log", request.scale.logarithmic, "Makes the scale logarithmic");
  command
      .add_option("--colors", request.scale.colours,
                  fmt::format("One of {}", fmt::join(colour_map_names(), ", ")))
      ->type_name("MAP")
      ->transform(CLI::IsMember(colour_map_names(), CLI::ignore_case).description(""));
  define_inputs(command, request.source);
  define_opening(command, request.source);
  define_resources(command, request.source.engine);
}

void define_ls(CLI::App& command, LsRequest& request) {
  command.add_option("file", request.file, "An HDF5 file")->type_name("FILE")->required();
  command.add_flag("--brief", request.brief, "Prints one line for each dataset, and nothing else");
  command.add_flag("--json", request.json, "Prints everything, in full, as one object");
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

void apply_options(CLI::App& command, const JobOptions& options) {
  CLI::App known;
  EvalRequest unused;
  known.set_help_flag();
  define_options(known, unused);
  std::vector<std::string> names;
  for (const auto* option : known.get_options()) names.push_back(option->get_single_name());
  for (const auto& [key, values, place] : options) {
    auto name = key;
    std::ranges::replace(name, '_', '-');
    if (std::ranges::count(names, name) == 0)
      throw ProgramError(fmt::format("{}: '{}' is no option{}", place, printable(key),
                                     nearest_or_all(name, names)));
    auto* option = command.get_option("--" + name);
    if (option->count() > 0 || values.empty()) continue;
    try {
      const bool repeats = option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
      for (const auto& value :
           repeats ? values : std::vector{fmt::format("{}", fmt::join(values, ","))})
        option->add_result(value);
      option->run_callback();
    } catch (const CLI::Error& error) {
      throw ProgramError(fmt::format("{}: {}", place, printable(error.what())));
    }
  }
}

}  // namespace headrace::command
