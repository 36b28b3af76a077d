#pragma once

#include <filesystem>

#include "exec/device.hpp"

namespace headrace::exec {

/// What the stores of a plan really are. An intermediate exists from its first pass to its last.
class Stores {
 public:
  Stores(const plan::Plan& plan, Device& device, std::vector<Sink*> outputs,
         std::filesystem::path scratch);

  void open_for(std::size_t pass);
  void close_after(std::size_t pass);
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
  };

  Entry open(const plan::Store& store);

  const plan::Plan& plan_;
  Device& device_;
  std::vector<Sink*> outputs_;
  std::filesystem::path scratch_;
  std::vector<Entry> entries_;
};

}  // namespace headrace::exec
