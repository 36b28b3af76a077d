#include "io/formats/zarr/write/publishing.hpp"

#include "core/errors.hpp"
#include "io/commit/new_file.hpp"
#include "io/formats/results/checks.hpp"

namespace headrace::io::zarr {
namespace {

namespace fs = std::filesystem;

constexpr const char* consolidated_key = "consolidated_metadata";

fs::path relative_path(const std::string& path) { return fs::path(path).relative_path(); }

Documents documents_of(const Node& node) {
  if (node.version == 2)
    return {{node.is_array ? ".zarray" : ".zgroup", node.document}, {".zattrs", node.attributes}};
  auto document = node.document;
  document.erase(consolidated_key);
  return {{"zarr.json", document}};
}

template <class Changes>
class Publisher {
 public:
  Publisher(Changes& pending, const ExistingStore& old, const NewNodes& nodes, int version)
      : pending_(pending), old_(old), nodes_(nodes.begin(), nodes.end()), version_(version) {
    for (const auto& entry : nodes) {
      for (auto group = entry.first; !group.empty();) {
        group.resize(group.rfind('/'));
        above_.insert(group);
        if (!old.stays(group) || !old.group(group)) add_group(group);
      }
    }
  }

  void prepare(const NewNodes& in_order) {
    std::vector<std::string> consolidated;
    for (const auto& entry : nodes_) {
      if (entry.second.contains(".zgroup") ||
          (version_ == 3 && entry.second.at("zarr.json").at("node_type") == "group"))
        above_.insert(entry.first);
    }
    std::ranges::copy_if(above_, std::back_inserter(consolidated),
                         [&](const std::string& group) { return is_consolidated(group); });
    for (const auto& group : consolidated) {
      if (old_.stays(group))
        pending_.put_text(
            relative_path(group) / summary_name(),
            version_ == 2
                ? std::nullopt
                : std::optional(json_text(documents_of(*old_.group(group)).at("zarr.json"))));
    }
    put_nodes(pending_, in_order, consolidated);
    for (const auto& group : consolidated) {
      if (old_.stays(group) || std::is_same_v<Changes, PendingBucket>)
        pending_.put_text(relative_path(group) / summary_name(), json_text(summary(group)));
    }
  }

 private:
  const char* summary_name() const { return version_ == 2 ? ".zmetadata" : "zarr.json"; }

  void put_nodes(PendingFolder& pending, const NewNodes& in_order,
                 const std::vector<std::string>& consolidated) {
    for (auto [path, documents] : nodes_) {
      if (!old_.stays(path) && std::ranges::count(consolidated, path) != 0)
        documents[summary_name()] = summary(path);
      for (const auto& [name, document] : documents)
        write(pending, path, name, json_text(document));
    }
    std::set<std::string> moved;
    for (const auto& entry : in_order) {
      const auto unit = old_.first_new(entry.first);
      if (!old_.stays(entry.first) && moved.insert(unit).second) pending.put(relative_path(unit));
    }
  }

  /// Groups come first, so that no array is ever outside one, but without their attributes, which
  /// may describe the arrays.
  void put_nodes(PendingBucket& pending, const NewNodes& in_order,
                 const std::vector<std::string>& consolidated) {
    for (const auto& group : consolidated) pending.owe_summary(group);
    const auto put = [&](const std::string& path, const Documents& documents) {
      for (const auto* name : {".zattrs", ".zarray", ".zgroup", "zarr.json"}) {
        if (documents.contains(name))
          pending.put_text(relative_path(path) / name, json_text(documents.at(name)));
      }
    };
    for (const auto& group : above_) {
      if (!old_.stays(group)) put(group, group_documents(Json::object(), version_));
    }
    for (const auto& [path, documents] : in_order) put(path, documents);
  }

  void add_group(const std::string& path) {
    const auto kept = old_.group(path);
    nodes_.emplace(path, kept ? documents_of(*kept) : group_documents(Json::object(), version_));
  }

  bool is_consolidated(const std::string& group) const {
    const auto node = old_.group(group);
    if (!node) return group.empty();
    if constexpr (std::is_same_v<Changes, PendingBucket>) {
      if (pending_.owes_summary(group)) return true;
    }
    return version_ == 3
               ? !member(node->document, consolidated_key).is_null()
               : old_.hierarchy().document(relative_path(group) / ".zmetadata") != nullptr;
  }

  void write(PendingFolder& pending, const std::string& path, const std::string& name,
             const std::string& text) {
    if (old_.stays(path)) return pending.put_text(relative_path(path) / name, text);
    pending.make_folder(relative_path(path));
    auto file =
        create_file(pending.draft() / relative_path(path) / name, nullptr, old_.label(path));
    file.write(0, std::as_bytes(std::span(text)));
    file.close();
  }

  /// The consolidated metadata of a group, as it will be.
  Json summary(const std::string& group) const {
    std::map<std::string, Documents> all;
    std::ranges::copy_if(nodes_, std::inserter(all, all.end()),
                         [&](const auto& entry) { return lies_within(entry.first, group); });
    if (old_.stays(group)) {
      old_.hierarchy().walk(
          group, [&](const std::string& path, const Node& node, const std::string& problem) {
            if (problem.empty() && node.version == version_ && old_.stays(path) &&
                (path == group || all.contains(path.substr(0, path.rfind('/')))))
              all.emplace(path, documents_of(node));
          });
    }
    auto entries = Json::object();
    for (const auto& [path, documents] : all) {
      const auto inner = path.substr(std::min(group.size() + 1, path.size()));
      for (const auto& [name, document] : documents) {
        if (version_ == 2)
          entries[inner.empty() ? name : fmt::format("{}/{}", inner, name)] = document;
        if (version_ == 3 && !inner.empty()) entries[inner] = document;
      }
    }
    if (version_ == 2) return {{"zarr_consolidated_format", 1}, {"metadata", entries}};
    auto document = all.at(group).at("zarr.json");
    document[consolidated_key] = {
        {"kind", "inline"}, {"must_understand", false}, {"metadata", entries}};
    return document;
  }

  Changes& pending_;
  const ExistingStore& old_;
  std::map<std::string, Documents> nodes_;  ///< With the groups that lead to them.
  std::set<std::string> above_;             ///< The groups in which anything changes.
  int version_;
};

}  // namespace

void prepare_publishing(PendingFolder& pending, const ExistingStore& old, const NewNodes& nodes,
                        int version) {
  Publisher(pending, old, nodes, version).prepare(nodes);
}

void prepare_publishing(PendingBucket& pending, const ExistingStore& old, const NewNodes& nodes,
                        int version) {
  about_bucket([&] { Publisher(pending, old, nodes, version).prepare(nodes); });
}

}  // namespace headrace::io::zarr
