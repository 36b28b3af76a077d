#pragma once

#include <headrace/engine.hpp>
#include <set>
#include "engine/outputs/joint_outputs.hpp"
#include "io/arrays/memory.hpp"
#include "io/remote/remote_file.hpp"
#include "plan/lower/lower.hpp"

namespace headrace {

io::OutputCoordinate output_coordinate(const Coordinate& given);

/// Waits until no other run has it.
std::unique_ptr<io::FileLock> lock_file(const std::filesystem::path& file,
                                        const RunOptions& options);

/// Where a run's outputs go. Files change all together, in `publish`, or not at all. The steps come
/// in this order.
class Destinations {
 public:
  /// Checks the outputs, and creates nothing.
  /// Remote outputs have their stand-ins in `scratch`.
  Destinations(const std::vector<Output>& outputs, Overflow overflow,
               std::filesystem::path scratch);

  /// The folder of the first file, or nothing.
  std::filesystem::path folder() const;
  std::vector<std::filesystem::path> files() const;
  bool includes(const std::filesystem::path& file) const;
  /// Whether all that is not for a file is in the host's memory.
  bool is_on_host() const;
  /// Whether they are the engine's own, for later runs to read.
  bool are_held() const { return are_held_; }
  /// Whether they, or their inputs, are remote.
  bool uses_network() const;
  /// About how many requests it takes to write them.
  std::int64_t uploads() const;

  /// Waits until no other run is writing these files. Only a plan can do without.
  /// It first removes what dead runs left in their folders, except in those that have been `swept`.
  void lock_files(const RunOptions& options, std::set<std::filesystem::path>& swept);
  /// Looks at the files that exist, and settles what is added to them.
  void survey();
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Settles how each output is written on this machine. Coordinates are outputs too.
  std::vector<plan::Output> planned_for(const plan::Machine& machine);
  /// A digest of where in the files those go, and how they are stored.
  std::string identity() const;
  /// The seeds go to the results that have some.
  void record(const std::string& settings, const std::vector<std::uint64_t>& seeds);
  /// Makes the steps below ones that all ranks take, though only the first has locked the files.
  void share_with(exec::Communicator& communicator, const plan::Plan& plan);

  /// A sink for each of those.
  std::vector<Sink*> open(const std::stop_token& stop, io::Checkpoints* checkpoints,
                          std::int64_t spare_bytes);
  /// Completes the files, under their temporary names.
  void finish();
  void publish();

 private:
  struct Memory {
    graph::NodePtr node;
    std::span<std::byte> bytes;
    Layout layout;
    std::shared_ptr<Sink> sink;
  };

  struct File {
    std::filesystem::path path;  ///< For a remote one, of its stand-in.
    std::filesystem::path identity;
    std::filesystem::path name;  ///< The same, or its URL.
    io::FileOptions whole{};
    io::CreateOptions options{};
    std::unique_ptr<io::FileLock> file_lock{};
    std::unique_ptr<io::RemoteFile> remote{};  ///< Null for a store, which uploads itself.
    std::unique_ptr<io::Transaction> transaction{};
  };

  /// Messages that name its stand-in get its URL instead.
  static void under_its_name(const File& file, const std::function<void()>& action);
  void add_memory(const graph::NodePtr& node, std::span<std::byte> bytes, bool on_gpu);
  void add_dataset(const graph::NodePtr& node, const Output& output);
  bool holds_files() const { return files_.empty() || files_[0].file_lock; }
  void check_overlaps() const;
  void check_inputs_among_files() const;

  Overflow overflow_;
  std::filesystem::path stand_ins_;
  std::vector<graph::NodePtr> roots_;
  std::vector<Memory> memories_;
  std::vector<File> files_;
  std::filesystem::path scratch_;
  bool are_held_ = false;
  std::vector<std::string> warnings_;
  std::optional<JointOutputs> joint_;
};

}  // namespace headrace
