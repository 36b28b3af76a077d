#include <cstdlib>
#include <headrace/error.hpp>

#include "io/formats/npy/header.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace npy = headrace::io::npy;
  try {
    const auto header = npy::parse_header({data, size});
    const auto again = npy::parse_header(npy::header_text(header.dtype, header.shape, {}));
    if (again.dtype != header.dtype || again.shape != header.shape) std::abort();
  } catch (const headrace::InputError&) {
    return 0;
  }
  return 0;
}
