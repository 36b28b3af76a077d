#pragma once

#include "engine/outputs/destinations.hpp"
#include "engine/placement.hpp"
#include "exec/checkpoint/checkpointer.hpp"

namespace headrace {

/// A run that keeps checkpoints. They record the planner's choices and the machine that those were
/// for, so that a later run builds the same plan, and gives the same bits, wherever it lands.
/// Ranks that share the run each have one, and take its steps together.
class Resumption {
 public:
  /// The destinations are locked and surveyed. `scratch` may be empty, and `ranks` null.
  Resumption(const Destinations& destinations, const std::vector<plan::Output>& outputs,
             const std::filesystem::path& scratch, const RunOptions& options,
             exec::Communicator* ranks);

  /// As the latest checkpoint was, if there is one. Throws io::Unsuitable, as do the
  /// destinations when they are opened.
  Placement place(Devices& devices, Destinations& destinations, Devices::Request request);
  /// `on_start` gets the pass that it goes on in, and the share of that which is done.
  void run(exec::Execution& execution, const std::function<void(std::size_t, double)>& on_start);

  io::Checkpoints& checkpoints() { return *checkpoints_; }
  const std::filesystem::path& folder() const { return folder_; }
  /// For intermediates.
  const std::filesystem::path& scratch() const { return scratch_; }

 private:
  void transfer_preface(io::Record& record);
  /// Finds the latest checkpoint that all ranks have, and reads its preface.
  void load(const std::stop_token& stop);
  /// Throws io::Unsuitable on every rank, if any has a reason.
  void require_suitable(const std::string& reason) const;
  [[noreturn]] void refuse(std::string_view reason) const;

  exec::Communicator* ranks_;
  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  std::unique_ptr<io::FileLock> file_lock_;  ///< If no file's covers the folder.
  std::optional<io::Checkpoints> checkpoints_;
  io::Record* latest_ = nullptr;
  Shape machine_;
  Shape seeds_;
  std::string outline_;
  std::string choices_;  ///< As JSON. Format 1 has none.
};

}  // namespace headrace
