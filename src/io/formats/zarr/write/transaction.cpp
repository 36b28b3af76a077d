#include "io/formats/zarr/write/transaction.hpp"

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "io/commit/chunk_log.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/results/surroundings.hpp"
#include "io/formats/zarr/write/chunk_files.hpp"
#include "io/formats/zarr/write/labels.hpp"
#include "io/formats/zarr/write/publishing.hpp"
#include "io/formats/zarr/write/pyramid.hpp"

namespace headrace::io::zarr {
namespace {

namespace fs = std::filesystem;

class RankPart final : public RankShard {
 public:
  RankPart(const fs::path& store, const fs::path& draft, const NewArray& array, std::string label,
           std::size_t rank)
      : output_(array.output),
        draft_(draft),
        label_(std::move(label)),
        bucket_(is_url(store) ? std::make_shared<const Service>(store) : nullptr),
        lease_(bucket_ ? std::make_unique<SharedLease>(bucket_, lease_key(store)) : nullptr),
        uploads_(bucket_ ? std::make_unique<Uploads>(bucket_, *lease_) : nullptr),
        files_(std::make_unique<ChunkFiles>(
            draft.native() + output_.path, array.chunking, label_,
            uploads_ ? std::optional(ChunkUploads{*uploads_, Url(store).path + output_.path + '/'})
                     : std::nullopt,
            rank)) {}

  std::unique_ptr<Sink> own_sink() const override {
    return array_sink(output_, std::bind_front(&ChunkFiles::store, files_.get()));
  }

  void finish(bool synced) override {
    files_->leave_parts();
    if (uploads_) uploads_->drain();
    if (synced && !uploads_) sync_file_system(draft_, label_);
  }

 private:
  OutputArray output_;
  fs::path draft_;
  std::string label_;
  ServicePtr bucket_;
  std::unique_ptr<SharedLease> lease_;
  std::unique_ptr<Uploads> uploads_;
  std::unique_ptr<ChunkFiles> files_;
};

class StoreTransaction final : public Transaction {
 public:
  StoreTransaction(fs::path path, graph::Compute compute)
      : path_(std::move(path)), compute_(compute) {}

  void add(const graph::NodePtr& node, std::string_view name,
           const StorageOptions& options) override {
    claim(node_path(name), options);
    if (options.pyramid && !options.is_copy) {
      images_.push_back(plan_image(node, name, options, compute_));
    } else {
      arrays_.push_back(plan_array(node, name, options));
    }
  }

  void add_texts(const TextArray& array, std::string_view name,
                 const StorageOptions& options) override {
    claim(node_path(name), options);
    arrays_.push_back(plan_texts(array, name, options));
  }

  void add_group(std::string_view name, const StorageOptions& options) override {
    require_utf8(options.attrs, node_path(name));
    choose_version(options.zarr_format);
    groups_[node_path(name)] = options;
  }

  void describe(const FileOptions& options) override { whole_ = options; }

  void claim_store(const FileLock& lock, const std::function<void()>& wait) override {
    if (is_url(path_)) bucket_.emplace(path_, lock, wait);
  }

  std::vector<std::string> survey() override {
    auto& old = old_.emplace(path_, whole_.replaces_all);
    if (old.version() != 0 && version_ != 0 && version_ != old.version())
      fail<ProgramError>("{} is a store of version {}, so it can hold no array of version {}",
                         old.label({}), old.version(), version_);
    version_ = old.version() != 0 ? old.version() : version_ != 0 ? version_ : 3;
    for (const auto& array : arrays_) old.admit(array.output.path, array.options.overwrite, false);
    for (const auto& image : images_)
      old.admit(image.path, image.levels[0].options.overwrite, true);
    for (const auto& entry : groups_) old.admit_group(entry.first);
    old.drop_emptied_groups();
    add_root();
    for (const auto& [path, options] : groups_) group_attributes(path, options);
    auto warnings = add_labels(arrays_, old, compute_);
    for (auto* array : all()) {
      fit_to_version(*array, version_);
      if (is_url(path_) && old.goes(array->output.path)) take_other_keys(*array);
    }
    if (wants_shards_)
      warnings.push_back(message_of(
          "{} is many files already, so --shards is left out; --shard-shape groups its chunks",
          old.label({})));
    return warnings;
  }

  bool replaces() const override {
    return old_->version() != 0 || (whole_.replaces_all && old_->goes({}));
  }

  std::vector<Result> results() override {
    std::vector<Result> computed;
    for (auto& array : arrays_) {
      if (array.node) computed.push_back({&array.output, array.node});
    }
    for (auto& image : images_) computed.push_back({&image.levels[0].output, image.levels[0].node});
    return computed;
  }

  void identify(Digest& digest) const override {
    digest.add(Shape{version_});
    const auto add = [&](const NewArray& array) {
      digest.add(array.output.path);
      digest.add(array.chunking.chunks);
      for (const auto& filter : array.output.pipeline.filters()) {
        digest.add(filter.codec->name);
        digest.add(Shape(filter.parameters.begin(), filter.parameters.end()));
      }
    };
    std::ranges::for_each(arrays_, add);
    for (const auto& image : images_) add(image.levels[0]);
  }

  void record(const std::string& settings, const std::vector<std::uint64_t>& seeds) override {
    for (auto* array : all()) {
      if (array->is_result && !array->options.is_copy)
        add_run(array->attributes, array->node, settings, seeds);
    }
  }

  std::unique_ptr<RankShard> create_part(const OutputArray& array, const fs::path& temporary,
                                         std::size_t rank) const override {
    const auto found =
        std::ranges::find(arrays_, &array, [](const NewArray& each) { return &each.output; });
    return std::make_unique<RankPart>(path_, PendingFolder::draft_in(temporary), *found,
                                      old_->label(array.path), rank);
  }

  std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                            const std::stop_token& stop) override {
    std::int64_t least_bytes = 0;
    for (const auto* array : all()) {
      if (array->node && array->output.pipeline.filters().empty())
        least_bytes = std::min(least_bytes + array->output.bytes(), std::int64_t{1} << 62);
    }
    if (bucket_) {
      std::vector<std::string> paths;
      for (const auto* array : all()) paths.push_back(array->output.path);
      std::vector<std::string> images;
      for (const auto& image : images_) images.push_back(image.path);
      bucket_->begin(*old_, paths, images, std::ranges::any_of(all(), [](const NewArray* each) {
        return each->output.by_ranks;
      }));
    } else {
      require_space(folder_of(path_), least_bytes, old_->label({}));
    }
    pending_.emplace(lock, options.sync || replaces());
    if (auto* kept = options.kept(lock, nullptr, {})) log_.emplace(*kept);
    std::vector<Sink*> sinks;
    for (const auto& array : arrays_) {
      const auto store = open(array);
      if (array.texts && !array.texts->empty())
        store(Shape(array.output.shape.size()), texts_chunk(*array.texts));
      if (!array.node) continue;
      if (log_) log_->replay(std::ssize(sinks), array.output.shape, store, stop);
      sinks_.push_back(array.output.by_ranks
                           ? nullptr
                           : array_sink(array.output, logged(store, array, std::ssize(sinks))));
      sinks.push_back(sinks_.back().get());
    }
    for (const auto& image : images_)
      sinks.push_back(sinks_.emplace_back(open(image, std::ssize(sinks), stop)).get());
    return sinks;
  }

  void finish() override {
    sinks_.clear();
    for (auto& files : files_) files.join_parts();
    NewNodes nodes;
    for (const auto* array : all())
      nodes.emplace(array->is_coordinate() || !array->is_result ? nodes.begin() : nodes.end(),
                    array->output.path, array_documents(*array, version_));
    for (const auto& image : images_)
      nodes.emplace_back(image.path, group_documents(image.attributes(version_), version_));
    for (const auto& [path, options] : groups_)
      nodes.emplace_back(path, group_documents(group_attributes(path, options), version_));
    const auto complete = [&](auto& changes) {
      prepare_publishing(changes, *old_, nodes, version_);
      changes.finish();
    };
    bucket_ ? complete(*bucket_) : complete(*pending_);
  }

  Pending& pending() override { return bucket_ ? static_cast<Pending&>(*bucket_) : *pending_; }

  std::int64_t files() override {
    std::int64_t count = 0;
    for (const auto* array : all()) {
      if (element_count(array->output.shape) > 0)
        count += Grid::regular(array->output.shape, array->chunking.cells()).count();
    }
    return count;
  }

 private:
  void add_root() {
    const bool is_group = std::ranges::count(claimed_, "") == 0;
    if (!is_group && !whole_.given.empty())
      fail<ProgramError>("{} is one array, so give the attributes to that", old_->label({}));
    require_utf8(whole_.given, {});
    auto attributes = whole_.given;
    if (!old_->stays({})) attributes.insert(whole_.inherited.begin(), whole_.inherited.end());
    if (!is_group || (attributes.empty() && !old_->goes({}))) return;
    groups_[""].attrs.merge(attributes);
    groups_[""].overwrite = true;
  }

  /// See bucket.hpp.
  void take_other_keys(NewArray& array) const {
    const auto old = old_->hierarchy().node(array.output.path).value();
    if (!about_bucket([&] {
           return parse_array(old.version, old.document, old.attributes);
         }).has_prefix)
      return;
    array.chunking.has_prefix = false;
    array.chunking.separator = '.';
  }

  void choose_version(int version) {
    if (version != 0 && version != 2 && version != 3)
      fail<ProgramError>("Zarr has the versions 2 and 3, not {}", version);
    if (version != 0 && version_ != 0 && version != version_)
      fail<ProgramError>("{} cannot be of both versions of Zarr", printable(path_.string()));
    version_ = std::max(version_, version);
  }

  void claim(const std::string& path, const StorageOptions& options) {
    for (const auto& other : claimed_) {
      const auto& [a, b] = std::minmax(other, path);
      if (lies_within(b, a))
        fail<ProgramError>("{} cannot hold both an output {} and an output {}",
                           printable(path_.string()), printable(a.empty() ? "/" : a),
                           printable(b.empty() ? "/" : b));
    }
    claimed_.push_back(path);
    choose_version(options.zarr_format);
    wants_shards_ |= options.shards > 1;
  }

  std::vector<NewArray*> all() {
    std::vector<NewArray*> list;
    for (auto& array : arrays_) list.push_back(&array);
    for (auto& image : images_) {
      for (auto& level : image.levels) list.push_back(&level);
    }
    return list;
  }

  /// Those that it has, and the new ones.
  Json group_attributes(const std::string& path, const StorageOptions& options) const {
    auto attributes = old_->group(path).value_or(Node()).attributes;
    if (old_->goes(path)) {
      const auto all = attributes_from(attributes);
      const auto kept = without_inherited(all);
      for (const auto& entry : all) {
        if (!kept.contains(entry.first)) attributes.erase(entry.first);
      }
    }
    for (const auto& entry : options.attrs) {
      if (!options.overwrite && attributes.contains(entry.first))
        fail<ProgramError>("{} has an attribute {}; give --overwrite to replace it",
                           old_->label(path), printable(entry.first));
      attributes.erase(entry.first);
    }
    attributes.update(attributes_json(options.attrs, version_), true);
    return attributes;
  }

  StoreChunk open(const NewArray& array) {
    const auto& path = array.output.path;
    pending_->make_folder(fs::path(path).relative_path());
    return std::bind_front(
        &ChunkFiles::store,
        &files_.emplace_back(pending_->draft().native() + path, array.chunking, old_->label(path),
                             bucket_ ? std::optional(bucket_->uploads_for(path)) : std::nullopt));
  }

  std::unique_ptr<Sink> open(const Image& image, std::int64_t number, const std::stop_token& stop) {
    const auto& first = image.levels[0];
    if (first.output.by_ranks)
      throw ProgramError(
          "ranks cannot share the writing of a pyramid; write a plain array, and then a pyramid of "
          "that without --mpi");
    const auto store = open(first);
    std::vector<std::unique_ptr<Sink>> sinks;
    for (const auto& level : image.levels)
      sinks.push_back(
          array_sink(level.output, sinks.empty() ? logged(store, first, number) : open(level)));
    auto sink = std::make_unique<PyramidSink>(image, std::move(sinks), pending_->draft());
    const auto store_again = [&](const Shape& origin, Bytes chunk) {
      store(origin, chunk);
      sink->add_encoded(origin, chunk);
    };
    if (log_) log_->replay(number, first.output.shape, store_again, stop);
    return sink;
  }

  StoreChunk logged(const StoreChunk& store, const NewArray& array, std::int64_t number) {
    if (!log_) return store;
    return [this, store, number, steps = pitches(array.output.shape)](const Shape& origin,
                                                                      Bytes chunk) {
      log_->add(number, dot(origin, steps), chunk);
      store(origin, chunk);
    };
  }

  fs::path path_;
  graph::Compute compute_;
  int version_ = 0;
  FileOptions whole_;
  bool wants_shards_ = false;
  std::vector<std::string> claimed_;
  std::deque<NewArray> arrays_;
  std::deque<Image> images_;
  std::map<std::string, StorageOptions> groups_;
  std::optional<ExistingStore> old_;
  std::optional<PendingFolder> pending_;
  std::optional<PendingBucket> bucket_;  ///< If it is in one, the folder is only for work.
  std::optional<ChunkLog> log_;
  std::deque<ChunkFiles> files_;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace

std::unique_ptr<Transaction> begin(const fs::path& store, graph::Compute compute) {
  return std::make_unique<StoreTransaction>(store, compute);
}

}  // namespace headrace::io::zarr
