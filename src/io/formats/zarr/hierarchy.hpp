// The groups and arrays of a store. It reads each one's own metadata, since the consolidated copy
// may be stale. That gives only their names, where the store cannot be listed.
#pragma once

#include "io/formats/catalog.hpp"
#include "io/formats/zarr/reader.hpp"

namespace headrace::io::zarr {

struct Node {
  int version = 3;
  bool is_array = false;
  Json document{};
  Json attributes = Json::object();
  BlobPtr blob{};  ///< Of the document.

  /// The first of OME-Zarr's `multiscales`, or null.
  const Json& image() const;
};

/// Here the root's path may be empty. It throws InputError.
class Hierarchy final : public Catalog {
 public:
  explicit Hierarchy(const std::filesystem::path& store);

  /// Nothing if there is no metadata at that path.
  std::optional<Node> node(const std::string& path) const;
  /// The names in a group that may be those of nodes.
  std::vector<std::string> children(const std::string& path) const;
  /// Null if there is none. A remote store gives the one that it first found.
  BlobPtr document(const std::string& key) const;
  /// Visits a node and all below it, the outer ones first. One that cannot be read comes with the
  /// reason.
  void walk(
      const std::string& path,
      const std::function<void(const std::string&, const Node&, const std::string&)>& visit) const;

  std::vector<std::string> paths() const override;
  std::optional<DatasetInfo> describe(const std::string& path) const override;
  Stored values(const std::string& path) const override;
  Texts texts(const std::string& path) const override;

  std::uint64_t stored_bytes(const std::string& path) const;
  /// The full resolution, if the path is that of an OME-Zarr image.
  std::optional<std::string> image_array(const std::string& path) const;

 private:
  struct Array {
    ArrayPlace place;
    ArrayMetadata metadata;
    Json axes{};  ///< Those of its image.
    Json transformations{};
  };

  std::vector<std::string> consolidated_children(const std::string& path) const;
  std::optional<Array> array(const std::string& path) const;
  /// Null if there is none.
  Json read_document(const std::string& path, const char* name, BlobPtr& blob) const;

  TreePtr tree_;
  mutable std::map<std::string, Json> images_;  ///< By the group, and null for most.
};

}  // namespace headrace::io::zarr
