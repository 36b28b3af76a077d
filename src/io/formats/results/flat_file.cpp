#include "io/formats/results/flat_file.hpp"

#include "core/errors.hpp"
#include "io/chunked/sinks.hpp"
#include "io/formats/results/checks.hpp"

namespace headrace::io {
namespace {

class FlatTransaction final : public Transaction {
 public:
  FlatTransaction(const FlatFormat& format, std::filesystem::path path, graph::Compute compute)
      : format_(format),
        path_(std::move(path)),
        name_(printable(path_.string())),
        compute_(compute) {}

  void add(const graph::NodePtr& node, std::string_view name,
           const StorageOptions& options) override {
    if (!arrays_.empty())
      fail<ProgramError>("{} can hold only one array; give each output a file of its own", name_);
    check_labels(options, *node, name.empty() ? name_ : name);
    may_replace_ = options.overwrite;
    drops_options_ = asks_for_storage(options, node->dtype, format_.attribute) ||
                     (!options.dims.empty() && !format_.takes_names);
    file_ = format_.lay_out({name_, node, options, stamps_among(options.attrs), compute_});
    for (const auto& values : file_.values)
      arrays_.push_back({.path = {}, .dtype = values.node->dtype, .shape = values.node->shape});
  }

  std::vector<std::string> survey() override {
    if (auto file = open_to_replace(path_)) old_.emplace(std::move(*file));
    if (old_ && old_->status().st_size > 0) {
      std::string start(std::min<std::int64_t>(old_->status().st_size, KiB), '\0');
      old_->read(0, std::as_writable_bytes(std::span(start)));
      if (!format_.recognises(start))
        fail<ProgramError>("{} exists and is not {}; remove it or choose another name", name_,
                           format_.kind);
      if (!may_replace_) fail<ProgramError>("{} exists; --overwrite replaces it", name_);
    }
    if (!drops_options_) return {};
    return {
        fmt::format("{} holds only plain values, so it gets no names, attributes, compression, "
                    "chunks or shards",
                    name_)};
  }

  bool replaces() const override { return old_.has_value(); }

  std::vector<Result> results() override {
    std::vector<Result> all;
    for (auto& array : arrays_) all.push_back({&array, file_.values[all.size()].node});
    return all;
  }

  void identify(Digest& digest) const override { digest.add(Shape{file_.values[0].offset}); }

  std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                            const std::stop_token& /*stop*/) override {
    if (options.checkpoints == nullptr || !options.checkpoints->resumes())
      require_space(folder_of(path_), arrays_[0].bytes(), name_);
    const auto& file = pending_.emplace(lock, old_ ? &*old_ : nullptr, options.sync).file();
    file_.write_structure(file);
    kept_ = options.kept(*pending_);
    // A skeleton has its whole length, as has a file that other hosts write to.
    if (kept_ != nullptr || arrays_[0].by_ranks)
      file.hand_over(file_.values[0].offset + arrays_[0].bytes());
    std::vector<Sink*> sinks;
    for (const auto& array : arrays_) {
      std::vector<OutputExtent> extents;
      if (array.bytes() > 0)
        extents.push_back(
            {{&file, kept_, std::ssize(sinks)}, file_.values[sinks.size()].offset, array.bytes()});
      sinks.push_back(
          sinks_.emplace_back(array.by_ranks ? nullptr : contiguous_sink(extents, array)).get());
    }
    return sinks;
  }

  Shape places(const OutputArray& array, const Shape& wanted) override {
    return Shape(wanted.size() / 2, file_.values[&array - arrays_.data()].offset);
  }

  void finish() override {
    sinks_.clear();
    pending_->finish(kept_);
  }

  Pending& pending() override { return *pending_; }

 private:
  FlatFormat format_;
  std::filesystem::path path_;
  std::string name_;
  graph::Compute compute_;
  FlatFile file_;
  std::vector<OutputArray> arrays_;
  bool may_replace_ = false;
  bool drops_options_ = false;
  std::optional<File> old_;
  std::optional<PendingFile> pending_;
  ResumableFile* kept_ = nullptr;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace

std::unique_ptr<Transaction> begin_flat_file(const FlatFormat& format,
                                             const std::filesystem::path& file,
                                             graph::Compute compute) {
  return std::make_unique<FlatTransaction>(format, file, compute);
}

Attributes stamps_among(const Attributes& attributes) {
  Attributes stamps;
  for (const auto* name : {"headrace_job", "headrace_resume"}) {
    const std::string text(text_of(attributes, name));
    if (!text.empty() && text.size() < 100 &&
        text.find_first_not_of("0123456789abcdef+-") == std::string::npos)
      stamps.emplace(name, text);
  }
  return stamps;
}

bool asks_for_storage(const StorageOptions& options, DType dtype, std::string_view attribute) {
  const auto is_foreign = [&](const auto& entry) {
    return !entry.first.starts_with("headrace_") && entry.first != attribute;
  };
  return !FilterChain::for_output(options.compress, dtype).filters().empty() ||
         !options.chunks.empty() || options.shards > 1 || options.zarr_format != 0 ||
         !options.shard_shape.empty() || options.pyramid ||
         std::ranges::any_of(options.attrs, is_foreign);
}

}  // namespace headrace::io
