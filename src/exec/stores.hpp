#pragma once

#include <filesystem>

#include "exec/device.hpp"
#include "storage/base.hpp"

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

  /// Puts a window in place. Its first element has the number `origin` in the whole array, were
  /// that laid out with the window's pitches.
  void show(std::size_t window, std::byte* address, std::int64_t origin) {
    entries_[window].address = address;
    entries_[window].origin = origin;
  }
  std::int64_t origin(std::size_t window) const { return entries_[window].origin; }

 private:
  struct Entry {
    Buffer memory;
    std::shared_ptr<const Source> source;
    std::shared_ptr<Sink> own_sink;
    Sink* sink = nullptr;
    std::byte* address = nullptr;
    std::int64_t origin = 0;
  };

  Entry open(const plan::Store& store);
  storage::Base base(const plan::Load& load) const;

  const plan::Plan& plan_;
  Device& device_;
  std::vector<Sink*> outputs_;
  std::filesystem::path scratch_;
  std::vector<Entry> entries_;
};

}  // namespace headrace::exec
