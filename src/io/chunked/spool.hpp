#pragma once

#include <optional>

#include "io/chunked/output_array.hpp"
#include "io/commit/chunk_log.hpp"

namespace headrace::io {

/// Holds what one rank writes of an array, until the array's file can take it. Chunks are kept as
/// they will be stored. It throws ResourceError.
class Spool {
 public:
  /// In a file of the checkpoints. The array outlasts it.
  Spool(const OutputArray& array, ResumableFile& kept) : array_(array), log_(kept) {}
  /// In a scratch file.
  Spool(const OutputArray& array, const std::filesystem::path& folder);

  std::unique_ptr<Sink> sink();
  const ChunkLog& log() const { return log_; }
  /// Repeats every write.
  void replay(Sink& sink) const;

 private:
  bool encodes() const { return !array_.chunks.empty() && array_.working_bytes == 0; }

  const OutputArray& array_;
  std::optional<ResumableFile> scratch_;
  ChunkLog log_;
};

}  // namespace headrace::io
