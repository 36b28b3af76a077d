#pragma once

#include <headrace/engine.hpp>

#include "plan/lower.hpp"
#include "storage/hdf5/output.hpp"
#include "storage/memory.hpp"

namespace headrace {

/// Where a run's outputs go. Files appear all together, in `publish`, or not at all.
class Destinations {
 public:
  /// Checks the outputs, and creates nothing.
  explicit Destinations(const std::vector<Output>& outputs);

  /// Settles how each output is written on this machine.
  std::vector<plan::Output> planned_for(const plan::Machine& machine);
  /// The folder of the first file, or nothing.
  std::filesystem::path folder() const;
  bool includes(const std::filesystem::path& file) const;

  /// A sink for each output.
  std::vector<Sink*> open();
  /// Completes the files, under their temporary names.
  void finish();
  void publish();

 private:
  struct File {
    std::filesystem::path path;
    std::filesystem::path identity;
    std::vector<storage::hdf5::OutputDataset> datasets{};
    std::vector<std::size_t> outputs{};
    std::unique_ptr<storage::hdf5::OutputFile> open{};
  };

  void add_memory(const expr::NodePtr& node, std::span<std::byte> memory);
  void add_dataset(const expr::NodePtr& node, const Output& output);
  void check_overlaps() const;

  std::vector<plan::Output> planned_;
  std::vector<File> files_;
  std::vector<std::span<std::byte>> memories_;
  std::vector<std::unique_ptr<storage::MemorySink>> memory_sinks_;  ///< Null for a dataset.
};

}  // namespace headrace
