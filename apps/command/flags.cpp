#include "flags.hpp"

#include <fmt/ranges.h>

#include <headrace/text.hpp>

namespace headrace::command {
namespace {

CLI::Option* add_repeated(CLI::App& command, const std::string& flag,
                          std::vector<std::string>& values, const std::string& form,
                          const std::string& help) {
  return command.add_option(flag, values, help)
      ->type_name(form)
      ->allow_extra_args(false)
      ->take_all();
}

void define_inputs(CLI::App& command, Job& request) {
  add_repeated(command, "-i,--input", request.inputs, "NAME=FILE:/DATASET",
               "An input; FILE alone serves if it holds one numeric dataset, and a glob or a list "
               "with commas joins files");
  add_repeated(command, "--set", request.parameters, "NAME=VALUE", "Binds a Python literal");
}

/// Those of `JobOptions` that are wanted. The library checks their values.
void define_flags(CLI::App& command, Flags& flags,
                  const std::function<bool(const JobFlag&)>& is_wanted = {}) {
  for (const auto& flag : job_flags()) {
    if (is_wanted && !is_wanted(flag)) continue;
    const std::string name(flag.name);
    const std::string help(flag.help);
    const auto keep = [&flags, name](const std::vector<std::string>& values) {
      flags[name] = values;
    };
    CLI::Option* option = nullptr;
    if (flag.value.empty()) {
      option = command.add_flag_function(
          "--" + name, [keep](std::int64_t on) { keep({on > 0 ? "true" : "false"}); }, help);
    } else if (flag.repeats) {
      option = command.add_option_function<std::vector<std::string>>("--" + name, keep, help);
      option->allow_extra_args(false)->take_all();
    } else {
      option = command.add_option_function<std::string>(
          "--" + name, [keep](const std::string& value) { keep({value}); }, help);
    }
    option->type_name(std::string(flag.value))->group(std::string(flag.group));
  }
}

/// A later flag overrides an earlier one, so that a script can append to a fixed set.
void let_the_last_win(CLI::App& command) {
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

}  // namespace

void define_eval(CLI::App& command, EvalRequest& request) {
  let_the_last_win(command);
  auto* text =
      command.add_option("program", request.job.program, "NumPy code, such as 'y = a + b'")
          ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("-f,--file", request.file, "Reads the program from a file")
      ->type_name("FILE")
      ->excludes(text);
  define_inputs(command, request.job);
  add_repeated(command, "-o,--output", request.job.outputs, "NAME=FILE:/DATASET",
               "Stores a variable; FILE alone means /NAME");
  define_flags(command, request.flags, [](const JobFlag& flag) { return flag.name != "table"; });
}

void define_run(CLI::App& command, RunRequest& request) {
  let_the_last_win(command);
  command.add_option("job", request.file, "A job file, in TOML")
      ->type_name("FILE")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("items", request.items, "Files or globs, in the place of its foreach")
      ->type_name("FILE")
      ->take_all();
  add_repeated(command, "-i,--input", request.inputs, "NAME=FILE:/DATASET",
               "Changes one of its inputs");
  add_repeated(command, "--set", request.parameters, "NAME=VALUE", "Changes one of its params");
  command.add_option("--part", request.part, "Takes every Nth item, from the Ith; I counts from 0")
      ->type_name("I/N");
  command.add_flag("--dry-run", request.dry_run,
                   "Checks the program, and lists what would be done and skipped");
  command.add_option("--log", request.log, "Appends a line of JSON for each item")
      ->type_name("FILE");
  define_flags(command, request.flags);
}

void define_copy(CLI::App& command, CopyRequest& request) {
  let_the_last_win(command);
  for (const auto& [name, place, help] :
       {std::tuple("source", &request.source, "A file or store, or FILE:/GROUP, or FILE:/DATASET"),
        {"target", &request.target,
         "Its suffix says the format; FILE:/PATH says where the copy goes"}})
    command.add_option(name, *place, help)
        ->type_name("FILE")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_repeated(command, "--except", request.except, "PATH",
               "Leaves out a group, a dataset or, as PATH@NAME, an attribute");
  define_flags(command, request.flags, [](const JobFlag& flag) {
    constexpr std::array others{"attr",     "dims",    "follow", "json",
                                "overflow", "pyramid", "stack",  "table"};
    return std::ranges::count(others, flag.name) == 0;
  });
}

void define_view(CLI::App& command, ViewRequest& request) {
  let_the_last_win(command);
  auto& options = request.options;
  auto* text = command
                   .add_option("what", request.source.program,
                               "FILE:/DATASET, or NumPy code such as 'log(x[0])'")
                   ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  command.add_option("-f,--file", request.file, "Reads the program from a file")
      ->type_name("FILE")
      ->excludes(text);
  command.add_option("--png", request.png, "Writes a picture, instead of drawing in the terminal")
      ->type_name("FILE");
  command
      .add_option("--size", options.size, "The most pixels in the plot; in the terminal, letters")
      ->type_name("WIDTHxHEIGHT")
      ->delimiter('x')
      ->allow_extra_args(false)
      ->check(CLI::Range(8, 8192).description(""));
  command.add_option("--title", options.title, "Goes above the picture")->type_name("TEXT");
  command.add_option("--xlabel", options.xlabel, "Names the horizontal axis")->type_name("TEXT");
  command.add_option("--ylabel", options.ylabel, "Names the vertical axis")->type_name("TEXT");
  command.add_flag("--lines", options.lines,
                   "Draws each result, and each row of a matrix, as a line");
  command
      .add_option("--reduce", options.reduce, "mean, max or min of the elements that share a pixel")
      ->type_name("HOW");
  command.add_option("--range", options.range, "The values at the ends of the scale")
      ->type_name("LOW,HIGH")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false);
  command.add_flag("--log", options.log, "Makes the scale of values logarithmic");
  command.add_flag("--logx", options.logx, "Makes the horizontal axis logarithmic");
  command.add_flag("--logy", options.logy, "Makes the vertical axis logarithmic");
  command.add_option("--colors", options.colors, "viridis, magma, gray or diverging")
      ->type_name("MAP");
  define_inputs(command, request.source);
  define_flags(command, request.flags, [](const JobFlag& flag) {
    return flag.group == "Inputs" || flag.group == "Resources";
  });
}

void define_ls(CLI::App& command, LsRequest& request) {
  command.add_option("file", request.file, "A file of arrays, or FILE:/GROUP, or FILE:/DATASET")
      ->type_name("FILE")
      ->required();
  command.add_option("-d,--depth", request.depth, "Goes down only so many levels")
      ->type_name("N")
      ->check(CLI::Range(1, 1000).description(""));
  command.add_flag("--brief", request.brief, "Prints one line for each dataset, and nothing else");
  auto* json =
      command.add_flag("--json", request.json, "Prints everything, in full, as one object");
  command
      .add_flag("--tree", request.tree,
                "Draws the groups and datasets as a tree, without attributes")
      ->excludes(json);
}

void define_bench(CLI::App& command, BenchRequest& request) {
  auto& engine = request.options.engine;
  command.add_option("--scratch", engine.scratch, "A folder on the disk to measure")
      ->type_name("DIR");
  command
      .add_option_function<std::string>(
          "--size", [&](const std::string& text) { request.options.bytes = parse_bytes(text); },
          "Of the test data; 2GiB by default")
      ->type_name("SIZE");
  command
      .add_option("--device", engine.device,
                  "auto (the default), cpu, cuda[:N], opencl[:N], or a list such as cuda:0,cuda:1")
      ->type_name("DEVICE");
  command.add_option("--threads", engine.threads, "Workers")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  command.add_flag("--json", request.json, "Prints everything as one object");
}

}  // namespace headrace::command
