// Running: an Engine computes any number of outputs in one plan.
#pragma once

#include <functional>
#include <headrace/array.hpp>
#include <headrace/options.hpp>
#include <stop_token>

#pragma GCC visibility push(default)
namespace headrace {

class Common;
class Ranks;

/// Whatever is left empty or zero comes from the environment variable beside it, if that is set,
/// and is otherwise chosen by the engine.
struct EngineOptions {
  /// "auto", "cpu", "cuda[:N]" or "opencl[:N]". A list such as "cuda:0,cuda:1" or "cuda,cpu" shares
  /// the work. HEADRACE_DEVICE
  std::string device{};
  std::uint64_t host_memory_bytes = 0;    ///< A hard budget for all buffers. HEADRACE_HOST_MEMORY
  std::uint64_t device_memory_bytes = 0;  ///< Likewise, on each GPU.
  std::filesystem::path scratch{};        ///< For intermediates that do not fit. HEADRACE_SCRATCH
  std::filesystem::path cache{};          ///< For kernels and rates. HEADRACE_CACHE
  bool strict = false;                    ///< Makes a warning a ProgramError.

  int threads = 0;  ///< HEADRACE_THREADS
  int streams = 0;
  std::uint64_t tile_bytes = 0;  ///< Of one tile of the widest array.
  int block_threads = 0;

  /// Lets a GPU decode zstd, where damage may then go unnoticed or crash the process.
  bool trust_input = false;

  /// How many engines divide the budgets between them, as they run at once.
  int engines = 1;
  /// These outlive the engine. It takes its share of the node's cores and memory, and a GPU by its
  /// place there. A budget that is given is each rank's.
  Ranks* ranks = nullptr;
  bool alone = false;  ///< Whether it runs plans of its own all the same.

  Overflow overflow = Overflow::error;
  /// Whether it is made for one run. If so, "auto" lets the cores take a part while a GPU starts.
  bool runs_once = false;
};

/// Labels for an output. One with the name of its only axis is that axis's coordinate, and any
/// other is stored beside the output, as an auxiliary coordinate of the CF conventions.
struct Coordinate {
  std::string name;
  std::vector<std::string> dims;          ///< Some of the output's.
  std::variant<Array, Attribute> values;  ///< Numbers with the array's attributes, or strings.
};

/// The array with a name for each axis, and with those coordinates that label one. It then meets
/// others as a dataset with these labels would.
Array with_labels(const Array& array, const std::vector<std::string>& dims,
                  const std::vector<Coordinate>& coords = {});

struct SaveOptions {
  std::string compress{};  ///< "none", "gzip:4", "zstd:3", "lz4" or "bitshuffle-lz4".
  Shape chunks{};  ///< A length for each axis, or -1 for all of it. Without them, chosen if needed.
  /// A name for each axis. One that is empty, like all if there are none, keeps the name it has.
  std::vector<std::string> dims{};
  Attributes attrs{};  ///< These are added to what it inherits, and take the place of any of that.
  bool overwrite = false;  ///< Allows replacing a dataset that exists.
  /// Allows copying a file of over 1 GiB in order to add to it, where it cannot be cloned.
  bool allow_copy = false;
  /// Waits until a new file is on the disk. One that replaces another always is.
  bool sync = false;
  /// Above 1, the most files to write at once, in a folder beside this one, behind a virtual
  /// dataset.
  int shards = 0;
  std::vector<Coordinate> coords{};  ///< These take the place of inherited ones, and need `dims`.

  // These are for Zarr.
  int zarr_format = 0;  ///< 2 or 3. By default that of the store, or 3 for a new one.
  Shape shard_shape{};  ///< Groups the chunks into shards of this shape, each of which is one file.
  bool pyramid = false;  ///< Writes an OME-Zarr image, with all its levels.

  Attributes file_attrs{};  ///< For the file or store itself.
  /// Keeps nothing of what the file or store holds, if any of its outputs says so.
  bool replace_file = false;
  /// For `Output::verbatim` to HDF5: those of `dims` along which others may append.
  std::vector<std::string> unlimited{};
  /// The text of the program, for the attribute `headrace_program`. Many outputs may share one.
  std::shared_ptr<const std::string> program{};
};

class HeldArray;
class Sink;
struct CopiedPart;

/// An array and where it goes.
class Output {
 public:
  /// A dataset of a file or store, whose format goes by its suffix. Several outputs may share one.
  /// Groups are created, and whatever else the file holds is kept.
  Output(Array array, std::filesystem::path file, std::string dataset, SaveOptions options = {});
  /// Host memory of exactly the array's size, in C order. It may not overlap an input.
  Output(Array array, std::span<std::byte> memory);
  /// The same for a device pointer. A run first waits for all that is queued on that GPU.
  static Output on_gpu(Array array, void* data, std::size_t bytes);
  /// Numbers or strings with just the dimensions and attributes of the options, as in a copy.
  static Output verbatim(const std::variant<Array, Attribute>& values, std::filesystem::path file,
                         std::string dataset, SaveOptions options);

 private:
  friend class Destinations;
  friend class LookaheadEvaluator;
  friend class Copier;
  friend class FrameCache;
  Output(Array array, Sink& sink, std::filesystem::path scratch);

  Array array_;
  std::filesystem::path file_;
  std::string dataset_;
  SaveOptions options_;
  std::optional<std::span<std::byte>> memory_;
  bool on_gpu_ = false;
  Sink* sink_ = nullptr;
  std::shared_ptr<const CopiedPart> copied_;
};

struct CopyOptions {
  std::string from{};  ///< The group or dataset to copy; by default all.
  std::string to{};    ///< Where that goes in the target; by default where it was.
  /// Groups and datasets to leave out, and attributes as PATH@NAME. These are patterns, as a shell
  /// has them.
  std::vector<std::string> except{};
  /// Chunks and shards apply to the arrays with as many axes. It has no `dims`, `attrs`, `coords`
  /// or `pyramid`.
  SaveOptions save{};
  OpenOptions open{};
};

/// The outputs that copy a file or store, with all its arrays, text and attributes. Throws
/// ProgramError, which names what the target cannot hold.
std::vector<Output> copies(const std::filesystem::path& source, const std::filesystem::path& target,
                           const CopyOptions& options = {});

struct Progress {
  double fraction = 0;      ///< Of the whole run.
  std::uint64_t bytes = 0;  ///< Read and written so far, as decoded.
  double seconds = 0;       ///< Since the first pass began.
  std::size_t pass = 0;     ///< From 1.
  std::size_t passes = 0;
  double resumed = 0;           ///< The part of `fraction` that earlier runs did.
  std::int64_t iteration = 0;   ///< The latest of a loop that this pass works on, from 1.
  std::int64_t iterations = 0;  ///< Of that loop, unless it is a `while`.
};

struct RunOptions {
  /// Called about ten times a second, by any of the run's threads, but one at a time.
  std::function<void(const Progress&)> on_progress{};
  /// Called for each warning, before any work starts.
  std::function<void(const std::string&)> on_warning{};
  /// Called once, with its path, if the run has to wait for another that is writing the same file.
  std::function<void(const std::filesystem::path&)> on_wait{};
  /// Makes the run throw Cancelled.
  std::stop_token stop{};
  /// Where to write a timeline that Perfetto opens.
  std::filesystem::path trace{};
  /// Keeps checkpoints, and goes on from one if it is there. A stop then first writes one.
  bool resume = false;
  /// A checkpoint knows the inputs by their paths from this folder, if they are named through it.
  std::filesystem::path folder{};
};

struct Report {
  std::string device;
  double seconds = 0;
  double startup_seconds = 0;  ///< The part of `seconds` before the first pass.
  std::size_t passes = 0;
  std::uint64_t bytes_read = 0;     ///< From files, as stored.
  std::uint64_t bytes_written = 0;  ///< To files, as stored.
  std::uint64_t peak_host_bytes = 0;
  std::uint64_t peak_device_bytes = 0;
  std::vector<std::string> warnings;
  double resumed = 0;  ///< The fraction of the work that a checkpoint held.
  int ranks = 1;       ///< Bytes read and written are the sums over these, and peaks this one's.
  /// Those that were drawn for random arrays without one, in the order in which those were made.
  std::vector<std::uint64_t> seeds{};
  // Over a network, with every attempt, and summed over the ranks.
  std::uint64_t requests = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t bytes_sent = 0;
};

/// Owns a device, its buffers and its compiled kernels. Calls from several threads take turns.
class Engine {
 public:
  /// Checks the options. The device is not touched until it is needed.
  explicit Engine(EngineOptions options = {});
  Engine(Engine&& other) noexcept;
  Engine& operator=(Engine&& other) noexcept;
  ~Engine();

  /// Either every file gets its outputs, complete, or this throws and all stay as they were.
  Report run(const std::vector<Output>& outputs, const RunOptions& options = {});

  /// The plan in words. It writes nothing, and reads no values but coordinates. An output's
  /// host memory may have a null address. `resume` is that of the run.
  std::string explain(const std::vector<Output>& outputs, std::stop_token stop = {},
                      bool resume = false);

 private:
  friend class FrameCache;
  friend class LookaheadEvaluator;
  const std::filesystem::path& scratch() const;
  std::shared_ptr<HeldArray> hold(DType dtype, const Shape& shape);
  std::int64_t make_room(std::int64_t bytes);

  class State;
  std::unique_ptr<State> state_;
};

/// How to find a length that depends on values, such as that of `x[x > 0]`. What it takes is
/// computed when the array is made, in runs of its own.
struct Lookahead {
  Engine* engine = nullptr;  ///< By default, the default one.
  RunOptions run{};
  std::function<void(const Report&)> on_report{};
  std::filesystem::path scratch{};  ///< Unless the engine names a folder.
  /// Takes masks to keep everything, without computing them. The arrays can then only be explained.
  bool estimate = false;
  Common* common = nullptr;  ///< It and the engine must outlive a Program.
  /// A folder in which a Program's loops keep what they compute, and from which they go on.
  std::filesystem::path journal{};
};

/// Runs one output with the default engine, which has the default options.
Report save(const Array& array, const std::filesystem::path& file, const std::string& dataset,
            const SaveOptions& options = {});

}  // namespace headrace
#pragma GCC visibility pop
