// An array that a run adds to a store, and the metadata that describes it.
#pragma once

#include "io/formats/transaction.hpp"
#include "io/formats/zarr/metadata.hpp"

namespace headrace::io::zarr {

/// Lists the coordinates that were written for a result, and so may go with it.
constexpr const char* own_coordinates_key = "headrace_coordinates";

struct NewArray {
  OutputArray output;     ///< Its path is empty for the root.
  graph::NodePtr node{};  ///< Null if it holds texts.
  Texts texts{};
  StorageOptions options{};
  Attributes attributes{};
  bool is_result = true;  ///< Otherwise it is only there to label one.

  Chunking chunking{};
  std::optional<std::vector<std::string>> dims{};

  /// Whether it is the coordinate of its only axis.
  bool is_coordinate() const;
};

/// Checks the options, and settles the chunks and the attributes. Throws ProgramError.
NewArray plan_array(const graph::NodePtr& node, std::string_view name,
                    const StorageOptions& options);
NewArray plan_texts(const TextArray& array, std::string_view name, const StorageOptions& options);
/// Settles what depends on the store's version.
void fit_to_version(NewArray& array, int version);

/// Whether a group may hold an array or another group of this name.
bool is_node_name(std::string_view name);
/// As `normal_path`, but it takes only those.
std::string node_path(std::string_view name);
/// Throws ProgramError, which names them, unless JSON holds these as they are.
void require_utf8(const Attributes& attributes, const std::string& path);

/// The files of metadata in a node's folder, by their names.
using Documents = std::map<std::string, Json>;
Documents array_documents(const NewArray& array, int version);
Documents group_documents(const Json& attributes, int version);

/// The one chunk of an array of texts.
std::vector<std::byte> texts_chunk(const std::vector<std::string>& texts);

}  // namespace headrace::io::zarr
