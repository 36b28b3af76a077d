#pragma once

#include <map>

#include <filesystem>

#include "exec/device.hpp"
#include "exec/monitor.hpp"
#include "io/arrays/base.hpp"

namespace headrace::exec {

/// What the stores of a plan really are. An intermediate exists from its first pass to its last.
class Stores {
 public:
  /// `scratch` may be empty, unless there are checkpoints, and is then one of their folders.
  Stores(const plan::Plan& plan, Device& device, std::vector<Sink*> outputs,
         std::filesystem::path scratch, const Control& control);

  /// With what a checkpoint holds of them.
  void open_for(std::size_t pass);
  /// Only the copies of inputs that this pass fills.
  void open_copies(std::size_t filling);
  void close_copies_before(std::size_t pass);
  /// Gives every rank what any has written in the pass.
  void close_after(std::size_t pass);
  /// Writes what is in memory to files of the checkpoints, unless it is there.
  void save(std::size_t pass);
  /// How much that would write.
  std::int64_t unsaved_bytes() const;
  bool has_room_for(std::size_t pass) const;
  /// Another file of the checkpoints, beside the intermediates.
  io::ResumableFile& kept_file(const std::string& key) { return checkpoints_->file(key, scratch_); }
  /// Throws if an input has changed.
  void check_inputs() const;

  const Source& source(std::size_t store) const { return *entries_[store].source; }
  Sink& sink(std::size_t store) const { return *entries_[store].sink; }
  /// For a store that kernels address in place.
  std::byte* address(std::size_t store) const { return entries_[store].address; }

 private:
  struct Entry {
    Buffer memory;
    std::shared_ptr<const Source> source;
    std::shared_ptr<Sink> own_sink;
    Sink* sink = nullptr;
    std::byte* address = nullptr;
    bool saved = false;  ///< Whole, so that it need not be again.
  };

  Entry open(std::size_t number, Buffer memory = {});
  /// Null unless the store is written, has memory of its own, and is no copy.
  std::byte* written_memory(std::size_t number) const;
  /// Gives that what it starts with: what a checkpoint holds, or zeros for ranks to unite.
  void prepare_memory(std::size_t number);
  void transfer_memory(std::size_t number, io::Record::Way way);
  bool has_scratch() const { return communicator_ == nullptr || communicator_->rank() == 0; }
  io::Base base(const plan::Load& load) const;

  const plan::Plan& plan_;
  Device& device_;
  std::vector<Sink*> outputs_;
  std::filesystem::path scratch_;
  Communicator* communicator_;
  io::Checkpoints* checkpoints_;
  std::vector<Entry> entries_;
  /// What the last pass has freed, by place and size. A loop's next store is the same, and fresh
  /// memory is slow.
  std::multimap<std::pair<plan::Place, std::int64_t>, Buffer> freed_;
};

}  // namespace headrace::exec
