#include "manual.hpp"

#include <fmt/format.h>

#include <headrace/inspect.hpp>

namespace headrace::command {
namespace {

constexpr std::string_view closing_sections = R"(.SH ENVIRONMENT
.TP
.BR HEADRACE_DEVICE ", " HEADRACE_THREADS ", " HEADRACE_HOST_MEMORY ", " HEADRACE_SCRATCH
The default of the flag of that name.
.TP
.B HEADRACE_CACHE
The folder of compiled kernels and measured rates.
.TP
.B HEADRACE_LIBRARY_PATH
Folders that are searched first for the libraries of CUDA and OpenCL, OpenBLAS and FFTW.
.SH EXIT STATUS
0 when done, 2 for a wrong command or program, 3 for a bad input,
4 if a resource ran out or is missing, and 128 + N after signal N.
.SH EXAMPLES
.EX
headrace eval \(aqy = a + b\(aq \-i a=in.h5:/a \-i b=in.h5:/b \-o y=out.h5:/y
headrace view out.h5:/y \-\-png y.png
headrace run job.toml \-\-resume
.EE
.SH SEE ALSO
The whole manual, which is installed in
.IR share/doc/headrace/docs .
)";

std::string as_roff(std::string_view text) {
  std::string roff = "\\&";
  for (const char letter : text)
    roff += letter == '-'    ? "\\-"
            : letter == '\'' ? "\\(aq"
            : letter == '\\' ? "\\e"
                             : std::string{letter};
  return roff;
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string synopsis;
  std::string sections;
  for (const auto* command : app.get_subcommands({})) {
    std::string positionals;
    std::string entries;
    for (const auto* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const auto name = option->get_name(option->get_positional(), true);
      if (option->get_positional()) positionals += ' ' + name;
      const bool takes_value = option->nonpositional() && option->get_expected_min() > 0;
      entries += fmt::format(
          ".TP\n\\fB{}\\fR{}\n{}\n", as_roff(name),
          takes_value ? fmt::format(" \\fI{}\\fR", as_roff(option->get_type_name())) : "",
          as_roff(option->get_description()));
    }
    synopsis += fmt::format("{}\\fBheadrace {}\\fI{}\\fR{}\n", synopsis.empty() ? "" : ".br\n",
                            command->get_name(), positionals,
                            entries.find("\\-\\-") != std::string::npos ? " [flags]" : "");
    sections += fmt::format(".SS {}\n{}.\n{}", command->get_name(),
                            as_roff(command->get_description()), entries);
  }
  return fmt::format(
      ".TH HEADRACE 1 \"\" \"headrace {}\"\n.SH NAME\nheadrace \\- {}\n.SH SYNOPSIS\n{}.SH "
      "COMMANDS\n{}{}",
      version(), as_roff(app.get_description()), synopsis, sections, closing_sections);
}

}  // namespace headrace::command
