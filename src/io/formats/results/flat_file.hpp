// Writes the formats whose files are one array in C order, with some structure around it.
#pragma once

#include "io/formats/format.hpp"

namespace headrace::io {

struct FlatFile {
  struct Values {
    graph::NodePtr node;
    std::int64_t offset = 0;
  };
  std::vector<Values>
      values;  ///< The array, and then any numbers in the structure that come from it.
  std::function<void(const File&)> write_structure;
};

struct FlatRequest {
  std::string label;  ///< Of the file.
  graph::NodePtr node;
  StorageOptions options;
  Attributes stamps;  ///< Those of a job, which are short and plain text.
  graph::Compute compute;
};

struct FlatFormat {
  std::string_view kind;  ///< As in "a .npy file".
  bool (*recognises)(std::string_view start);
  /// Throws ProgramError.
  FlatFile (*lay_out)(const FlatRequest& request);
  bool takes_names = false;      ///< Whether those of the axes mean something to it.
  std::string_view attribute{};  ///< One that it has a place for.
};

std::unique_ptr<Transaction> begin_flat_file(const FlatFormat& format,
                                             const std::filesystem::path& file,
                                             graph::Compute compute);

/// The attributes with which a job or a resumed run marks its output.
Attributes stamps_among(const Attributes& attributes);
/// Whether they ask for a layout or for attributes, other than that one.
bool asks_for_storage(const StorageOptions& options, DType dtype, std::string_view attribute = {});

}  // namespace headrace::io
