#include "exec/stores.hpp"

#include "core/errors.hpp"
#include "storage/memory.hpp"
#include "storage/packed.hpp"
#include "storage/regrouped.hpp"
#include "storage/scratch.hpp"
#include "storage/taken.hpp"

namespace headrace::exec {

using plan::Place;

namespace {

class Alarm final : public Sink {
 public:
  explicit Alarm(std::string message) : message_(std::move(message)) {}

  std::int64_t write(const Shape& /*space*/, const Box& /*box*/, const std::byte* from,
                     std::span<std::byte> /*scratch*/) override {
    if (*from != std::byte{0}) throw InputError(message_);
    return 0;
  }

 private:
  std::string message_;
};

}  // namespace

Stores::Stores(const plan::Plan& plan, Device& device, std::vector<Sink*> outputs,
               std::filesystem::path scratch)
    : plan_(plan), device_(device), outputs_(std::move(outputs)), scratch_(std::move(scratch)) {
  std::vector<std::int64_t> spilled(plan.passes.size());
  for (const auto& store : plan.stores) {
    entries_.push_back(store.is_intermediate() ? Entry{} : open(store));
    if (store.place != Place::scratch) continue;
    for (auto pass = store.first_pass; pass <= store.last_pass; ++pass)
      spilled[pass] += store.bytes();
  }
  for (const auto bytes : spilled) {
    if (bytes == 0) continue;
    if (scratch_.empty()) scratch_ = storage::default_scratch_folder();
    storage::require_space(scratch_, bytes, "scratch (see --scratch)");
  }
}

Stores::Entry Stores::open(const plan::Store& store) {
  const auto& layout = store.layout;
  Entry entry;
  switch (store.place) {
    case Place::input:
      if (const auto* literal = store.origin->as<expr::Literal>()) {
        entry.source =
            std::make_shared<storage::MemorySource>(*literal->bytes, layout.dtype, layout.shape);
      } else {
        entry.source = store.origin->as<expr::Input>()->source;
      }
      entry.address =
          const_cast<std::byte*>(entry.source->memory().data());  // Kernels only read it.
      return entry;
    case Place::output:
      entry.sink = outputs_.at(store.output);
      entry.address = entry.sink->mutable_data();
      return entry;
    case Place::window: return entry;
    case Place::alarm:
      entry.own_sink = std::make_shared<Alarm>(store.origin->as<expr::Guard>()->message);
      break;
    case Place::derived:
      if (const auto* take = store.origin->as<expr::Take>()) {
        entry.source =
            storage::taken(layout, take->axis, base(store.bases[0]), base(store.bases[1]));
      } else {
        const auto& merge = *store.origin->as<expr::Regroup>();
        entry.source = storage::regrouped(layout, merge.sorted, merge.fan, base(store.bases[0]));
      }
      return entry;
    case Place::device: entry.memory = device_.allocate(store.bytes()); break;
    case Place::host:
      if (store.within) {
        const auto whole = std::ranges::find_if(plan_.stores, [&](const plan::Store& each) {
          return each.place == Place::output && each.output == store.output;
        });
        const auto part =
            std::make_shared<storage::MemoryPart>(outputs_.at(store.output)->mutable_data(),
                                                  whole->layout, Box{*store.within, layout.shape});
        entry.source = part;
        entry.own_sink = part;
        break;
      }
      entry.memory = allocate_pages(store.bytes());
      entry.source = std::make_shared<storage::MemorySource>(
          std::span(entry.memory.get(), store.bytes()), layout.dtype, layout.shape);
      entry.own_sink = std::make_shared<storage::MemorySink>(entry.memory.get(), layout.dtype);
      break;
    case Place::scratch: {
      const auto array = std::make_shared<storage::ScratchArray>(scratch_, layout);
      entry.source = array;
      entry.own_sink = array;
      break;
    }
  }
  if (const auto* pack = store.origin->as<expr::Pack>()) {
    entry.own_sink =
        storage::packing(std::move(entry.own_sink), layout, {pack->row, expr::Pack::block},
                         base(store.bases[0]), base(store.bases[1]));
  }
  entry.sink = entry.own_sink.get();
  entry.address = entry.memory.get();
  return entry;
}

storage::Base Stores::base(const plan::Load& load) const {
  return {[this, store = load.store]() -> const Source& { return source(store); }, load.view};
}

void Stores::open_for(std::size_t pass) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto& store = plan_.stores[i];
    if (store.is_intermediate() && store.first_pass == pass) entries_[i] = open(store);
  }
}

void Stores::close_after(std::size_t pass) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto& store = plan_.stores[i];
    if (store.is_intermediate() && store.last_pass == pass) entries_[i] = {};
  }
}

void Stores::check_inputs() const {
  for (const auto& entry : entries_) {
    if (entry.source) entry.source->check_unchanged();
  }
}

}  // namespace headrace::exec
