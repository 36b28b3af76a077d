#include "engine/trace_file.hpp"

#include <unistd.h>

#include <fstream>

#include "core/errors.hpp"
#include "io/remote/url.hpp"

namespace headrace {

void check_trace_path(const std::filesystem::path& path, const Destinations& destinations) {
  if (io::is_url(path)) throw ProgramError("a trace must be a local file, not a URL");
  const auto name = printable(path.string());
  if (destinations.includes(path))
    fail<ProgramError>("{} cannot be both an output and the trace", name);
  std::error_code absent;
  const auto status = std::filesystem::status(path, absent);
  if (is_directory(status)) fail<ProgramError>("{} is a folder, so it cannot be the trace", name);
  if (is_regular_file(status) && file_size(path) > 0) {
    constexpr std::string_view opening = R"({"traceEvents")";
    std::string start(opening);
    if (!std::ifstream(path).read(start.data(), std::ssize(start)) || start != opening)
      fail<ProgramError>("{} exists and is not a trace; choose another name", name);
  }
  if (::access((exists(status) ? path : io::folder_of(path)).c_str(), W_OK) != 0) {
    fail<ResourceError>("{}: cannot be written: {}", name, system_message(errno));
  }
}

void save_trace(const exec::Trace& trace, const std::filesystem::path& path) {
  std::ofstream file(path);
  if (!(file << trace.to_json() << std::flush)) {
    fail<ResourceError>("{}: cannot be written: {}", printable(path.string()),
                        system_message(errno));
  }
}

}  // namespace headrace
