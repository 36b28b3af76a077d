// Tables of results, which are only written. A run stores the numbers as they are, under the
// temporary name, and the text then takes their place.
#include "io/formats/format.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "io/arrays/memory.hpp"
#include "io/chunked/sinks.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/csv/cells.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/axes.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/results/flat_file.hpp"
#include "io/formats/results/text_cell.hpp"

namespace headrace::io {
namespace csv {
namespace {

namespace fs = std::filesystem;

/// A table has no place for them, so they are extended attributes of the file.
constexpr std::array stamp_names{"headrace_job", "headrace_resume"};

/// The cells of one array, in C order.
class Cells {
 public:
  explicit Cells(Texts texts) : texts_(std::move(texts)) {}
  Cells(graph::NodePtr values, const Attributes& attributes)
      : node(std::move(values)),
        array{.path = {}, .dtype = node->dtype, .shape = node->shape},
        numbers_(NumberCells(node->dtype, attributes)) {}

  void append_next(std::string& line, const File& file) {
    const auto number = next_++;
    if (texts_) {
      line += text_cell(texts_->at(number));
      return;
    }
    constexpr std::int64_t buffer_bytes = 64 * KiB;
    const auto at = number * width(array.dtype);
    if (at % buffer_bytes == 0) {
      buffer_.resize(std::min(buffer_bytes, array.bytes() - at));
      file.read(offset + at, buffer_);
    }
    numbers_->append(line, &buffer_[at % buffer_bytes]);
  }

  graph::NodePtr node;  ///< Null for texts.
  OutputArray array;
  std::int64_t offset = 0;

 private:
  Texts texts_;
  std::optional<NumberCells> numbers_;
  std::vector<std::byte> buffer_;
  std::int64_t next_ = 0;
};

class TableTransaction final : public Transaction {
 public:
  TableTransaction(fs::path path, graph::Compute compute)
      : path_(std::move(path)), name_(printable(path_.string())), compute_(compute) {}

  void add(const graph::NodePtr& node, std::string_view name,
           const StorageOptions& options) override {
    const auto& shape = node->shape;
    if (shape.size() > 2)
      fail<ProgramError>("{} takes results of one or two axes, not of shape {}", name_,
                         to_string(shape));
    if (!columns_.empty() && (shape.size() == 2 || shape != columns_[0].array.shape))
      fail<ProgramError>(
          "{} holds one result of two axes, or several of one length; give the one of shape {} a "
          "file of its own",
          name_, to_string(shape));
    check_labels(options, *node, name);
    const auto axes = labelled_axes(node, shape.size(), options);
    if (!shape.empty() && axes[0].has_values() && rows_.has_values() &&
        !AxisRequest{axes[0]}.is_met_by(rows_, compute_))
      fail<ProgramError>(
          "{} cannot hold results whose coordinates differ; give each a file of its own", name_);
    if (!shape.empty() && !rows_.has_values()) rows_ = axes[0];
    if (shape.size() == 2 && axes[1].has_values()) heads_ = cells_of(axes[1]);
    columns_.emplace_back(node, inherited_attributes(*node));
    names_.push_back(name.empty() ? "value" : fs::path(name).filename());
    stamps_[fs::path(name).filename()] = stamps_among(options.attrs);
    may_replace_ &= options.overwrite;
    drops_options_ |= asks_for_storage(options, node->dtype);
  }

  std::vector<std::string> survey() override {
    if (auto file = open_to_replace(path_)) old_.emplace(std::move(*file));
    if (old_ && old_->status().st_size > 0 && !may_replace_)
      fail<ProgramError>("{} exists; --overwrite replaces it", name_);
    if (rows_.has_values()) labels_ = cells_of(rows_);
    for (auto* cells : computed())
      cells->offset = std::exchange(end_, end_ + round_up(cells->array.bytes(), 64));
    if (!drops_options_) return {};
    return {fmt::format("{} is plain text, so it gets no attributes, compression, chunks or shards",
                        name_)};
  }

  bool replaces() const override { return old_.has_value(); }

  std::vector<Result> results() override {
    std::vector<Result> all;
    for (auto* cells : computed()) all.push_back({&cells->array, cells->node});
    return all;
  }

  void identify(Digest& digest) const override { digest.add(Shape{end_}); }

  std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                            const std::stop_token& stop) override {
    require_space(folder_of(path_), end_, name_);
    stop_ = stop;
    syncs_ = options.sync;
    const auto& file = pending_.emplace(lock, old_ ? &*old_ : nullptr, syncs_).file();
    kept_ = options.kept(*pending_);
    std::vector<Sink*> sinks;
    for (const auto* cells : computed()) {
      const auto& array = cells->array;
      if (array.by_ranks) file.hand_over(end_);
      std::vector<OutputExtent> extents;
      if (array.bytes() > 0)
        extents.push_back({{&file, kept_, std::ssize(sinks)}, cells->offset, array.bytes()});
      sinks.push_back(
          sinks_.emplace_back(array.by_ranks ? nullptr : contiguous_sink(extents, array)).get());
    }
    return sinks;
  }

  Shape places(const OutputArray& array, const Shape& wanted) override {
    const auto all = computed();
    return Shape(wanted.size() / 2, (*std::ranges::find(all, &array, [](const Cells* cells) {
                                      return &cells->array;
                                    }))->offset);
  }

  void finish() override {
    sinks_.clear();
    const auto& lock = pending_->file_lock();
    const File numbers(::fcntl((kept_ != nullptr ? *kept_->file : pending_->file()).descriptor(),
                               F_DUPFD_CLOEXEC, 0),
                       name_);
    ::unlink(lock.temporary().c_str());
    const auto& file = pending_.emplace(lock, old_ ? &*old_ : nullptr, syncs_).file();
    write_table(numbers, file);
    write_stamps(file);
    pending_->finish(nullptr);
  }

  Pending& pending() override { return *pending_; }

 private:
  static Cells cells_of(const graph::Axis& axis) {
    return axis.texts ? Cells(axis.texts)
                      : Cells(axis.coordinate, inherited_attributes(*axis.coordinate));
  }

  std::vector<Cells*> computed() {
    std::vector<Cells*> all;
    all.reserve(columns_.size() + 2);
    for (auto& column : columns_) all.push_back(&column);
    for (auto* labels : {&labels_, &heads_}) {
      if (*labels && (*labels)->node) all.push_back(&**labels);
    }
    return all;
  }

  void write_table(const File& numbers, const File& file) {
    const auto& shape = columns_[0].array.shape;
    const auto across = shape.size() == 2 ? shape[1] : std::ssize(columns_);
    std::string text;
    std::int64_t written = 0;
    const auto flush = [&] {
      if (stop_.stop_requested()) throw Cancelled();
      file.write(std::exchange(written, written + std::ssize(text)),
                 std::as_bytes(std::span(text)));
      text.clear();
    };
    for (std::int64_t row = -1; row < (shape.empty() ? 1 : shape[0]); ++row) {
      if (labels_ && row < 0) text += text_cell(rows_.name);
      if (labels_ && row >= 0) labels_->append_next(text, numbers);
      for (std::int64_t i = 0; i < across; ++i) {
        if (labels_ || i > 0) text += ',';
        if (row >= 0 || heads_) {
          (row < 0 ? *heads_ : columns_[shape.size() == 2 ? 0 : i]).append_next(text, numbers);
        } else {
          text += shape.size() == 2 ? std::to_string(i) : text_cell(names_[i]);
        }
        if (std::ssize(text) > MiB) flush();
      }
      text += '\n';
    }
    flush();
  }

  void write_stamps(const File& file) const {
    for (const auto* kind : stamp_names) {
      std::string lines;
      for (const auto& [column, stamps] : stamps_) {
        if (stamps.contains(kind)) lines += fmt::format("{}/{}/", column, text_of(stamps, kind));
      }
      // Without them a job cannot tell that the file is its own, and says so.
      const auto key = fmt::format("user.{}", kind);
      ::fremovexattr(file.descriptor(), key.c_str());
      if (!lines.empty())
        ::fsetxattr(file.descriptor(), key.c_str(), lines.data(), lines.size(), 0);
    }
  }

  fs::path path_;
  std::string name_;
  graph::Compute compute_;
  std::vector<Cells> columns_;
  std::vector<std::string> names_;
  std::map<std::string, Attributes> stamps_;
  graph::Axis rows_;
  std::optional<Cells> labels_;  ///< Of the rows.
  std::optional<Cells> heads_;   ///< Of the columns of a matrix.
  std::int64_t end_ = 0;
  bool may_replace_ = true;
  bool drops_options_ = false;
  bool syncs_ = false;
  std::stop_token stop_;
  std::optional<File> old_;
  std::optional<PendingFile> pending_;
  ResumableFile* kept_ = nullptr;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

[[noreturn]] std::vector<DatasetInfo> refuse_to_read(const fs::path& file) {
  fail<InputError>("{}: a .csv file can be written, but not read", printable(file.string()));
}

Stored open_stamps(const fs::path& file, OpenRequest& request) {
  if (!request.wants_only_stamps) refuse_to_read(file);
  auto stored = stored_in(file, std::make_shared<MemorySource>(Bytes(), DType::uint8, Shape{0}));
  const auto column = fmt::format("/{}/", fs::path(request.name).filename().native());
  for (const auto* kind : stamp_names) {
    std::string lines(64 * KiB, '/');
    lines.resize(1 +
                 std::max<ssize_t>(::getxattr(file.c_str(), fmt::format("user.{}", kind).c_str(),
                                              &lines[1], lines.size() - 1),
                                   0));
    const auto found = lines.find(column);
    if (const auto at = found + column.size(); found != std::string::npos)
      stored.attributes.emplace(kind, lines.substr(at, lines.find('/', at) - at));
  }
  return stored;
}

}  // namespace
}  // namespace csv

Format csv_format() {
  return {.name = "CSV",
          .extensions = {".csv"},
          .open = csv::open_stamps,
          .list_datasets = csv::refuse_to_read,
          .begin = [](const std::filesystem::path& file,
                      graph::Compute compute) -> std::unique_ptr<Transaction> {
            return std::make_unique<csv::TableTransaction>(file, compute);
          }};
}

}  // namespace headrace::io
