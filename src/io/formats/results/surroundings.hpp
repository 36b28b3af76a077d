// What an output inherits besides its own attributes: its companions, and the file's attributes.
#pragma once

#include "io/formats/transaction.hpp"

namespace headrace::io {

/// Those that the options give, and those of the node of which the options say nothing.
std::vector<graph::Companion> output_companions(const graph::NodePtr& node,
                                                const StorageOptions& options);

/// Those of the inputs' files, with a new first line of `history`. Empty if the files have none,
/// unless it `wants_history`.
Attributes inherited_file_attributes(const graph::NodePtr& node, const StorageOptions& options,
                                     bool wants_history);

/// Notes among the inherited attributes which they are, so that `without_inherited` finds them.
void mark_inherited(FileOptions& options);
/// What is left of a file's attributes once the results that brought some are gone.
Attributes without_inherited(Attributes attributes);

/// Writes the attributes by which a result and its coordinates name their companions.
class CompanionLinks {
 public:
  explicit CompanionLinks(std::size_t rank) : nexus_axes_(rank, ".") {}

  /// One that is no bounds, under the name that it has got.
  void add(const graph::Companion& companion, const std::string& name, Attributes& result);
  /// Empty if it has none.
  std::vector<std::string> nexus_axes() const;

 private:
  std::vector<std::string> coordinates_;
  std::vector<std::string> nexus_axes_;
};

}  // namespace headrace::io
