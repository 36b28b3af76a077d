#pragma once

#include "api/backends.hpp"
#include "api/destinations.hpp"
#include "exec/checkpointer.hpp"

namespace headrace {

/// A run that keeps checkpoints. They record the machine that it was planned for, so that a later
/// run makes the same plan, and gives the same bits, wherever it lands.
class Resumption {
 public:
  /// The destinations are claimed and surveyed. `scratch` may be empty.
  Resumption(const Destinations& destinations, const std::vector<plan::Output>& outputs,
             const std::filesystem::path& scratch, const RunOptions& options);

  /// As the latest checkpoint was, if there is one. Throws storage::Unsuitable, as do the
  /// destinations when they are opened.
  Placement place(Backends& backends, Destinations& destinations, Backends::Request request);
  /// `on_start` gets the pass that it goes on in, and the share of that which is done.
  void run(exec::Execution& execution, const std::function<void(std::size_t, double)>& on_start);

  storage::Checkpoints& checkpoints() { return *checkpoints_; }
  const std::filesystem::path& folder() const { return folder_; }
  /// For intermediates.
  const std::filesystem::path& scratch() const { return scratch_; }

 private:
  void transfer_preface(storage::Record& record);

  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  std::unique_ptr<storage::Claim> claim_;  ///< If no file's covers the folder.
  std::optional<storage::Checkpoints> checkpoints_;
  storage::Record* latest_ = nullptr;
  Shape machine_;
  Shape seeds_;
  std::string outline_;
};

}  // namespace headrace
