#include "exec/stores.hpp"

#include <utility>

#include "core/errors.hpp"
#include "exec/checkpoint/transfer.hpp"
#include "io/arrays/derived_chunks.hpp"
#include "io/arrays/indexed_rows.hpp"
#include "io/arrays/masking.hpp"
#include "io/arrays/memory.hpp"
#include "io/arrays/merged_runs.hpp"
#include "io/arrays/scratch.hpp"

namespace headrace::exec {

using plan::Place;

namespace {

class Alarm final : public Sink {
 public:
  explicit Alarm(std::string message) : message_(std::move(message)) {}

  std::int64_t write(const Shape& /*space*/, const Box& /*box*/, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    if (*from != std::byte{0}) throw InputError(message_);
    return 0;
  }

 private:
  std::string message_;
};

std::string key_of(std::size_t store) { return fmt::format("store {}", store); }

}  // namespace

Stores::Stores(const plan::Plan& plan, Device& device, std::vector<Sink*> outputs,
               std::filesystem::path scratch, const Control& control)
    : plan_(plan),
      device_(device),
      outputs_(std::move(outputs)),
      scratch_(std::move(scratch)),
      communicator_(control.communicator),
      checkpoints_(control.checkpoints) {
  std::vector<std::int64_t> spilled(plan.passes.size());
  for (const auto& store : plan.stores) {
    entries_.push_back(store.is_intermediate() ? Entry{} : open(entries_.size()));
    prepare_memory(entries_.size() - 1);
    if (store.place != Place::scratch) continue;
    for (auto pass = store.first_pass; pass <= store.last_pass; ++pass)
      spilled[pass] += store.bytes();
  }
  if (!has_scratch() || (checkpoints_ != nullptr && checkpoints_->resumes())) return;
  for (const auto bytes : spilled) {
    if (bytes == 0) continue;
    if (scratch_.empty()) scratch_ = io::default_scratch_folder();
    io::require_space(checkpoints_ != nullptr ? io::folder_of(scratch_) : scratch_, bytes,
                      in_own_words("scratch (see --scratch)"));
  }
}

Stores::Entry Stores::open(std::size_t number, Buffer memory) {
  const auto& store = plan_.stores[number];
  const auto& layout = store.layout;
  Entry entry;
  switch (store.place) {
    case Place::input:
      if (const auto* literal = store.origin->as<graph::Literal>()) {
        entry.source =
            std::make_shared<io::MemorySource>(*literal->bytes, layout.dtype, layout.shape);
      } else {
        entry.source = store.origin->as<graph::Input>()->source;
      }
      entry.address =
          const_cast<std::byte*>(entry.source->memory().data());  // Kernels only read it.
      return entry;
    case Place::output:
      entry.sink = outputs_.at(store.output);
      if (entry.sink != nullptr) entry.address = entry.sink->mutable_data();
      return entry;
    case Place::window: return entry;
    case Place::alarm:
      entry.own_sink = std::make_shared<Alarm>(store.origin->as<graph::Guard>()->message);
      break;
    case Place::derived:
      if (const auto* take = store.origin->as<graph::Take>()) {
        entry.source =
            io::indexed_rows(layout, take->axis, base(store.bases[0]), base(store.bases[1]));
      } else if (const auto* derive = store.origin->as<graph::Derive>()) {
        std::vector<io::Base> arguments;
        arguments.reserve(store.bases.size());
        for (const auto& each : store.bases) arguments.push_back(base(each));
        entry.source = io::derived_chunks(layout, derive->how, std::move(arguments));
      } else {
        const auto& merge = *store.origin->as<graph::MergeRuns>();
        entry.source = io::merged_runs(layout, merge.sorted, merge.fan, base(store.bases[0]));
      }
      return entry;
    case Place::device:
      entry.memory = memory ? std::move(memory) : device_.allocate(store.bytes());
      if (store.origin->as<graph::Reduce>() != nullptr)
        entry.own_sink = uploading_sink(device_, entry.memory.get(), layout.dtype);
      break;
    case Place::host:
      if (store.within) {
        const auto whole = std::ranges::find_if(plan_.stores, [&](const plan::Store& each) {
          return each.place == Place::output && each.output == store.output;
        });
        const auto part =
            std::make_shared<io::MemoryPart>(outputs_.at(store.output)->mutable_data(),
                                             whole->layout, Box{*store.within, layout.shape});
        entry.source = part;
        entry.own_sink = part;
        break;
      }
      entry.memory = memory ? std::move(memory) : allocate_pages(store.bytes());
      entry.source = std::make_shared<io::MemorySource>(
          std::span(entry.memory.get(), store.bytes()), layout.dtype, layout.shape);
      entry.own_sink = std::make_shared<io::MemorySink>(entry.memory.get(), layout.dtype);
      break;
    case Place::scratch: {
      if (!has_scratch()) return entry;
      const auto* kept = checkpoints_ != nullptr ? &kept_file(key_of(number)) : nullptr;
      const auto array =
          kept != nullptr ? std::make_shared<io::ScratchArray>(kept->file, layout, kept->checksums)
                          : std::make_shared<io::ScratchArray>(scratch_, layout);
      entry.source = array;
      entry.own_sink = array;
      break;
    }
  }
  if (const auto* pack = store.origin->as<graph::Pack>()) {
    entry.own_sink = io::masking_sink(std::move(entry.own_sink), layout,
                                      {pack->row, graph::Pack::block, pack->gives_positions},
                                      base(store.bases[0]), base(store.bases[1]));
  }
  entry.sink = entry.own_sink.get();
  entry.address = entry.memory.get();
  return entry;
}

io::Base Stores::base(const plan::Load& load) const {
  return {[this, store = load.store]() -> const Source& { return source(store); }, load.view};
}

std::byte* Stores::written_memory(std::size_t number) const {
  const auto& store = plan_.stores[number];
  const bool is_written = store.place == Place::output || store.is_intermediate();
  return is_written && !store.is_copy && store.bytes() > 0 ? entries_[number].address : nullptr;
}

void Stores::prepare_memory(std::size_t number) {
  auto* memory = written_memory(number);
  if (memory == nullptr) return;
  if (communicator_ != nullptr) std::fill_n(memory, plan_.stores[number].bytes(), std::byte{});
  if (checkpoints_ != nullptr && checkpoints_->has(key_of(number)))
    transfer_memory(number, io::Record::Way::load);
}

void Stores::transfer_memory(std::size_t number, io::Record::Way way) {
  const auto& store = plan_.stores[number];
  const auto& kept = kept_file(key_of(number));
  io::Record record(kept.file, way, kept.checksums.get());
  if (store.place == Place::device || store.layout.gpu)
    return save_or_load(device_, record, written_memory(number), store.bytes());
  record.bytes({written_memory(number), static_cast<std::size_t>(store.bytes())});
}

void Stores::open_for(std::size_t pass) {
  std::map<std::size_t, Buffer> opening;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto& store = plan_.stores[i];
    const bool is_open = entries_[i].sink != nullptr || entries_[i].address != nullptr;
    if (!store.is_intermediate() || is_open || pass < store.first_pass || pass > store.last_pass)
      continue;
    auto reused =
        store.within ? decltype(freed_)::node_type() : freed_.extract({store.place, store.bytes()});
    opening[i] = reused ? std::move(reused.mapped()) : Buffer();
  }
  freed_.clear();
  for (auto& [i, memory] : opening) {
    entries_[i] = open(i, std::move(memory));
    prepare_memory(i);
    entries_[i].saved = plan_.stores[i].first_pass < pass;
  }
}

void Stores::open_copies(std::size_t filling) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (plan_.stores[i].is_copy && plan_.stores[i].first_pass == filling) entries_[i] = open(i);
  }
}

void Stores::close_copies_before(std::size_t pass) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (plan_.stores[i].is_copy && plan_.stores[i].last_pass < pass) entries_[i] = {};
  }
}

void Stores::close_after(std::size_t pass) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto& store = plan_.stores[i];
    const auto lodges_in_it = [&](const plan::Store& part) {
      return part.within && store.place == Place::output && part.output == store.output &&
             part.first_pass == pass;
    };
    if (communicator_ != nullptr && written_memory(i) != nullptr &&
        (store.first_pass == pass || std::ranges::any_of(plan_.stores, lodges_in_it)))
      communicator_->unite({written_memory(i), static_cast<std::size_t>(store.bytes())});
    if (!store.is_intermediate() || store.last_pass != pass) continue;
    if (entries_[i].memory)
      freed_.emplace(std::pair(store.place, store.bytes()), std::move(entries_[i].memory));
    entries_[i] = {};
    if (checkpoints_ != nullptr) checkpoints_->retire(key_of(i));
  }
}

void Stores::save(std::size_t pass) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (written_memory(i) == nullptr || entries_[i].saved) continue;
    checkpoints_->retire(
        key_of(i));  // Earlier checkpoints keep the file that their checksums are of.
    transfer_memory(i, io::Record::Way::save);
    entries_[i].saved = plan_.stores[i].is_intermediate() && plan_.stores[i].first_pass < pass;
  }
}

std::int64_t Stores::unsaved_bytes() const {
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (written_memory(i) != nullptr && !entries_[i].saved) bytes += plan_.stores[i].bytes();
  }
  return bytes;
}

bool Stores::has_room_for(std::size_t pass) const {
  std::int64_t bytes = 0;
  for (const auto& store : plan_.stores) {
    if (store.place == Place::scratch && store.first_pass == pass) bytes += store.bytes();
  }
  std::error_code unknown;
  return bytes == 0 || !has_scratch() ||
         std::cmp_less_equal(bytes, space(io::folder_of(scratch_), unknown).available);
}

void Stores::check_inputs() const {
  for (const auto& entry : entries_) {
    if (entry.source) entry.source->check_unchanged();
  }
}

}  // namespace headrace::exec
