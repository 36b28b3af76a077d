// A user's function is either put into OpenCL C, or refused as untranslatable. A line of dashes
// parts the preamble from the body.
#include "codegen/opencl/dialect.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace headrace;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const auto dashes = text.find("\n---\n");
  const bool has_preamble = dashes != std::string::npos;
  const ops::UserSource function{"f",
                                 {"x"},
                                 has_preamble ? text.substr(dashes + 5) : text,
                                 has_preamble ? text.substr(0, dashes) : "",
                                 DType::int32,
                                 DType::int32};
  const codegen::Source source{
      .text =
          "struct Arguments { i64 addresses[1]; };"
          "void run(const Arguments&, HR_LOCAL u64* memory) { *memory = user::call(1); }",
      .entries = {{"entry", "run"}},
      .addresses = 1,
      .users = {{"user", &function}}};
  try {
    if (codegen::opencl_text(source, {size % 2 == 0}).find("__kernel") == std::string::npos)
      std::abort();
  } catch (const codegen::Untranslatable&) {
    return 0;
  }
  return 0;
}
