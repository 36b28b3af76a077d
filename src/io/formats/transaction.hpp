// All that one run does to one file. The file is built under another name, and then either takes
// the place of the old one or is abandoned.
#pragma once

#include "graph/companions.hpp"
#include "io/chunked/output_array.hpp"
#include "io/commit/checkpoints.hpp"
#include "io/commit/pending_file.hpp"

namespace headrace::io {

/// A `Coordinate` of the public API. It holds either numbers or texts.
struct OutputCoordinate {
  std::string name;
  std::vector<std::string> dims;
  Shape shape{};
  graph::NodePtr numbers{};
  Texts texts{};
};

bool labels_an_axis(const OutputCoordinate& coordinate);
/// Throws ProgramError unless it suits an output with these axes.
void check_coordinate(const OutputCoordinate& coordinate, const std::vector<std::string>& dims,
                      const Shape& shape);
/// Whether every format takes this as the name of a dimension.
bool is_dimension_name(std::string_view name);

/// `SaveOptions` of the public API, as far as they concern one array.
struct StorageOptions {
  std::string compress{};
  Shape chunks{};
  std::vector<std::string> dims{};
  Attributes attrs{};
  bool overwrite = false;
  int shards = 0;
  std::vector<OutputCoordinate> coords{};
  int zarr_format = 0;
  Shape shard_shape{};
  bool pyramid = false;  ///< For a copy: whether it is one level of an image.
  bool is_copy = false;  ///< Whether it gets exactly these attributes, as some file had them.
  /// The `coords` that label no axis, and what it inherits.
  std::vector<graph::Companion> companions{};
  std::vector<std::string> unlimited{};  ///< For a copy.
  std::shared_ptr<const std::string> program{};
};

/// What the outputs say of the file or store as a whole.
struct FileOptions {
  Attributes inherited{};  ///< Only a new one gets these attributes.
  Attributes given{};
  bool replaces_all = false;
};

struct TextArray {
  Shape shape;
  Texts texts;  ///< In C order.
};

struct CreateOptions {
  bool allow_copy = false;
  bool sync = false;
  Checkpoints* checkpoints = nullptr;  ///< If its values are to be kept for a later run.
  std::size_t number = 0;              ///< Among the run's files.
  bool is_uploaded = false;            ///< If so, the checkpoints must outlast its completion.
  std::int64_t spare_bytes = 0;  ///< Of the budget, for all that a library holds of open files.

  /// Where a checkpoint keeps the values of the file, or of a named part. Null without checkpoints.
  ResumableFile* kept(const PendingFile& pending, std::string_view part = {}) const;
  ResumableFile* kept(const FileLock& lock, const File* like, std::string_view part) const;
};

/// Files of its own, in which one rank writes its part of an array.
class RankShard {
 public:
  virtual ~RankShard() = default;
  virtual std::unique_ptr<Sink> own_sink() const = 0;
  virtual void finish(bool synced) = 0;
};

/// The steps come in this order, and throw ProgramError or ResourceError. Where ranks share a run,
/// all take those before `create`, and only the first takes the rest.
class Transaction {
 public:
  /// An array whose values the run computes.
  struct Result {
    OutputArray* array;
    graph::NodePtr node;
    bool wants_shards = false;
  };

  virtual ~Transaction() = default;

  /// Checks what can be checked without a look at the file.
  virtual void add(const graph::NodePtr& node, std::string_view name,
                   const StorageOptions& options) = 0;
  /// For copies. A format that `has_names` has these two.
  virtual void add_texts(const TextArray& /*array*/, std::string_view /*name*/,
                         const StorageOptions& /*options*/) {}
  virtual void add_group(std::string_view /*name*/, const StorageOptions& /*options*/) {}
  /// For a format that `has_names`, after all of those.
  virtual void describe(const FileOptions& /*options*/) {}
  /// Only the first rank of a run takes this step. A store that other hosts write to without
  /// sharing that lock takes one of its own, and calls `wait` as a `FileLock` does.
  virtual void claim_store(const FileLock& /*lock*/, const std::function<void()>& /*wait*/) {}
  /// Looks at the file, if it exists, and settles what it is to hold. Returns warnings.
  virtual std::vector<std::string> survey() = 0;
  /// Whether something that is there now will go.
  virtual bool replaces() const = 0;
  /// Those that were added, and whatever else must be computed, such as coordinates.
  virtual std::vector<Result> results() = 0;
  /// How many files those make, in a format of folders.
  virtual std::int64_t files() { return 1; }
  /// Adds how they are stored. Checkpoints record the digest, so it must not change.
  virtual void identify(Digest& digest) const = 0;
  /// Gives the results a note of the run's settings, and those that are random its seeds.
  virtual void record(const std::string& /*settings*/,
                      const std::vector<std::uint64_t>& /*seeds*/) {}

  /// Makes one shard of a result that wants shards. Each rank does so for its own, and its sink
  /// takes the part as an array of that shape.
  virtual std::unique_ptr<RankShard> create_shard(const OutputArray& /*array*/,
                                                  std::size_t /*rank*/) const {
    return nullptr;
  }

  /// For a result that is `by_ranks` and has no shards. Null unless its chunks are files, which
  /// need no `places`.
  virtual std::unique_ptr<RankShard> create_part(const OutputArray& /*array*/,
                                                 const std::filesystem::path& /*temporary*/,
                                                 std::size_t /*rank*/) const {
    return nullptr;
  }

  /// Makes the new file, under the lock's temporary name. Returns a sink for each result, or null
  /// for one that is `by_ranks`.
  virtual std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                                    const std::stop_token& stop) = 0;
  /// For a result that other processes write. Given the number of the first element and the size of
  /// each of some chunks, or of all of a contiguous array, it gives the offsets of those.
  virtual Shape places(const OutputArray& /*array*/, const Shape& /*wanted*/) { return {}; }
  /// Completes the file. The caller then publishes it.
  virtual void finish() = 0;
  virtual Pending& pending() = 0;
};

}  // namespace headrace::io
