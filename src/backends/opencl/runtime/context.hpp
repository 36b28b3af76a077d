#pragma once

#include <filesystem>
#include <headrace/error.hpp>

#include "backends/opencl/runtime/properties.hpp"

namespace headrace::opencl {

/// The device works, but its compiler does not take a program.
struct CompilerRefusal : ResourceError {
  using ResourceError::ResourceError;
};

/// A device has one context for as long as the process, since CLBlast keeps programs for it.
class Context {
 public:
  /// Binaries are kept in `cache`, unless that is empty.
  Context(Properties device, std::filesystem::path cache);

  cl_context handle() const { return handle_; }
  Owned<cl_command_queue> make_queue(cl_command_queue_properties options = 0) const;
  /// From the cache, if this device's driver has built the same before. If it does not compile, the
  /// ResourceError has the compiler's message.
  Owned<cl_program> build(const std::string& text, const std::string& options) const;

  const Properties properties;

 private:
  Owned<cl_program> compiled(const std::string& text, const std::string& options) const;
  /// Null if the driver does not take it.
  Owned<cl_program> loaded(const std::string& binary, const std::string& options) const;

  std::filesystem::path cache_;
  cl_context handle_;
};

}  // namespace headrace::opencl
