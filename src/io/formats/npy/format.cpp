// NumPy's file of one array. It has no names, so that of a dataset is ignored.
#include "io/formats/format.hpp"

#include "io/chunked/sinks.hpp"
#include "io/chunked/sources.hpp"
#include "io/formats/npy/header.hpp"

namespace headrace::io {
namespace npy {
namespace {

struct Opened {
  BlobPtr blob;
  Header header;
};

Opened open_header(const std::filesystem::path& file, Retention retention) {
  const auto label = printable(file.string());
  const auto blob = store_of(file).open(file, retention, label);
  try {
    std::string start(std::min(blob->bytes(), most_header_bytes), '\0');
    blob->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
    const auto header = parse_header(start);
    if (byte_count(header.shape, header.dtype) > blob->bytes() - header.bytes)
      throw InputError("it is truncated: its data would lie past the end");
    return {blob, header};
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", label, error.what());
  }
}

/// The planner takes an array in one piece to be in C order. So this one has chunks for it instead,
/// each of which is a stretch of the file, and costs a transposition.
void lay_out_as_fortran(ArrayFormat& array) {
  auto& layout = array.layout;
  const Shape reversed(layout.shape.rbegin(), layout.shape.rend());
  array.placement = Placement::dense(reversed, width(layout.dtype));
  std::ranges::reverse(array.placement.pitches);
  layout.chunks = leading_box(reversed, gather_bytes / width(layout.dtype));
  std::ranges::reverse(layout.chunks);
  layout.codec_ns_per_byte = 0.3;
  layout.method = "in Fortran order, read in parallel";
}

Stored open_array(const std::filesystem::path& file, OpenRequest& request) {
  const auto [blob, header] = open_header(file, request.retention);
  const auto bytes = byte_count(header.shape, header.dtype);
  ArrayFormat array{
      {.dtype = header.dtype, .shape = header.shape, .label = printable(file.string())},
      blob,
      Placement::dense(header.shape, width(header.dtype)),
      header.is_swapped};
  if (header.is_fortran && header.shape.size() > 1 && bytes > 0) lay_out_as_fortran(array);
  Stored stored{array.layout.label, header.shape,
                contiguous_source(array, bytes, {{blob, header.bytes, bytes}})};
  if (const auto stamp = Stamp::of(file)) stored.id = {stamp->device, stamp->inode};
  stored.datasets = {stored.id};
  stored.attributes = header.stamps;
  stored.dimensions.resize(header.shape.size());
  return stored;
}

std::vector<DatasetInfo> list_array(const std::filesystem::path& file) {
  const auto header = open_header(file, Retention::pinned).header;
  return {{.path = "/",
           .type = std::string(to_string(header.dtype)),
           .shape = header.shape,
           .stored_bytes = static_cast<std::uint64_t>(byte_count(header.shape, header.dtype)),
           .attributes = header.stamps}};
}

bool is_stamp(const std::string& name, const Attribute& value) {
  const auto* text = value.text();
  return (name == "headrace_job" || name == "headrace_resume") && text != nullptr &&
         text->size() < 100 && text->find_first_not_of("0123456789abcdef+-") == std::string::npos;
}

class ArrayTransaction final : public Transaction {
 public:
  explicit ArrayTransaction(std::filesystem::path path)
      : path_(std::move(path)), name_(printable(path_.string())) {}

  void add(const graph::NodePtr& node, std::string_view /*name*/,
           const StorageOptions& options) override {
    if (node_)
      fail<ProgramError>("{} can hold only one array; give each output a file of its own", name_);
    node_ = node;
    array_ = {.path = {}, .dtype = node->dtype, .shape = node->shape};
    may_replace_ = options.overwrite;
    drops_options_ = !FilterChain::for_output(options.compress, node->dtype).filters().empty() ||
                     !options.chunks.empty() || options.shards > 1 || !options.dims.empty();
    Attributes stamps;
    for (const auto& [name, value] : options.attrs) {
      if (is_stamp(name, value)) stamps.emplace(name, value);
      drops_options_ |= !name.starts_with("headrace_");
    }
    header_ = header_text(node->dtype, node->shape, stamps);
  }

  std::vector<std::string> survey() override {
    if (auto file = open_to_replace(path_)) old_.emplace(std::move(*file));
    if (old_ && old_->status().st_size > 0) {
      if (!starts_as_npy(*old_))
        fail<ProgramError>("{} exists and is not a .npy file; remove it or choose another name",
                           name_);
      if (!may_replace_) fail<ProgramError>("{} exists; --overwrite replaces it", name_);
    }
    if (!drops_options_) return {};
    return {
        fmt::format("{} holds only plain values, so it gets no names, attributes, compression, "
                    "chunks or shards",
                    name_)};
  }

  const File* old_file() const override { return old_ ? &*old_ : nullptr; }
  std::vector<Result> results() override { return {{&array_, node_}}; }
  void identify(Digest& digest) const override { digest.add(Shape{std::ssize(header_)}); }

  std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                            const std::stop_token& /*stop*/) override {
    if (options.checkpoints == nullptr || !options.checkpoints->resumes())
      require_space(folder_of(path_), array_.bytes(), name_);
    const auto& file = pending_.emplace(lock, old_file(), options.sync).file();
    file.write(0, std::as_bytes(std::span(header_)));
    kept_ = options.kept(*pending_);
    // A skeleton has its whole length, as has a file that other hosts write to.
    if (kept_ != nullptr || array_.by_ranks) file.hand_over(std::ssize(header_) + array_.bytes());
    std::vector<OutputExtent> extents;
    if (array_.bytes() > 0)
      extents.push_back({{&file, kept_}, std::ssize(header_), array_.bytes()});
    if (!array_.by_ranks) sink_ = contiguous_sink(extents, array_);
    return {sink_.get()};
  }

  Shape places(const OutputArray& /*array*/, const Shape& wanted) override {
    return Shape(wanted.size() / 2, std::ssize(header_));
  }

  void finish() override {
    sink_.reset();
    pending_->finish(kept_);
  }

  PendingFile& pending() override { return *pending_; }

 private:
  static bool starts_as_npy(const File& file) {
    std::string start(std::min<std::size_t>(file.status().st_size, signature.size()), '\0');
    file.read(0, std::as_writable_bytes(std::span(start)));
    return start == signature;
  }

  std::filesystem::path path_;
  std::string name_;
  graph::NodePtr node_;
  OutputArray array_;
  std::string header_;
  bool may_replace_ = false;
  bool drops_options_ = false;
  std::optional<File> old_;
  std::optional<PendingFile> pending_;
  ResumableFile* kept_ = nullptr;
  std::unique_ptr<Sink> sink_;
};

}  // namespace
}  // namespace npy

Format npy_format() {
  return {.name = "npy",
          .extensions = {".npy"},
          .signature = npy::signature,
          .open = npy::open_array,
          .list_datasets = npy::list_array,
          .begin = [](const std::filesystem::path& file,
                      graph::Compute) -> std::unique_ptr<Transaction> {
            return std::make_unique<npy::ArrayTransaction>(file);
          }};
}

}  // namespace headrace::io
