// URLs, AWS's files of settings and a server's ranges. No request is made.
#include <cstdlib>
#include <headrace/error.hpp>

#include "io/remote/service.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = headrace::io;
  const std::string text(data, size);
  io::aws::parse_sections(text);
  const auto range = io::http::Response{.headers = {{"content-range", text}}}.range();
  if (range && ((*range)[1] < 1 || (*range)[0] + (*range)[1] > (*range)[2])) std::abort();
  try {
    const auto place = io::without_secrets(text);
    if (io::without_secrets(place).native() != place.native()) std::abort();
    if (!io::is_url(place) || io::is_s3(place)) return 0;
    const io::Url url(place);
    const auto request = io::Service(place).request("GET", url.path);
    if (place.native().find('?') != std::string::npos ||
        !request.url.starts_with(url.scheme + "://" + url.host + '/') ||
        request.url.find_first_of(" \r\n#") != std::string::npos)
      std::abort();
  } catch (const headrace::ProgramError&) {
    return 0;
  }
  return 0;
}
