#include "plan/search/repeats.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/digest.hpp"
#include "plan/cost/constants.hpp"

namespace headrace::plan {
namespace {

using graph::word_of;

void add_computation(Digest& digest, const Pass& part) {
  if (const auto* kernel = part.kernel()) {
    digest.add(kernel->name());
    return digest.add(kernel->parameters());
  }
  const auto& fused = std::get<FusedKernel>(part.computation);
  for (const auto& step : fused.tape) {
    digest.add(Shape{word_of(step.code), word_of(step.dtype), word_of(step.operand),
                     word_of(step.uniform), std::bit_cast<std::int64_t>(step.function)});
    digest.add(Shape(step.arguments.begin(), step.arguments.end()));
  }
  for (const auto& fold : fused.folds)
    digest.add(
        Shape{std::bit_cast<std::int64_t>(fold.reduction), word_of(fold.value), fold.groups});
}

void add_operand(Digest& digest, const Operand& operand) {
  digest.add(Shape{word_of(operand.role), word_of(operand.residence), operand.item_bytes,
                   word_of(operand.varying.to_ullong()),
                   operand.along ? word_of(*operand.along) : -1});
  digest.add(operand.linear.strides);
  for (const auto& map : operand.view ? *operand.view->selection() : Selection())
    digest.add(Shape{map.start, map.step, word_of(map.from)});
  for (const auto& range : operand.ranges)
    digest.add(
        Shape{word_of(range.from), word_of(range.pace), word_of(range.low), word_of(range.high)});
}

}  // namespace

void cut_long_chains(const std::vector<Output>& outputs, StorageChoices& choices) {
  struct Chain {
    int length = 0;  ///< The most kernels on any way to a node from what is stored.
    /// The same for the earliest kernel whose result its own elementwise work reads.
    int earliest = most_chained_kernels;
  };
  std::unordered_map<const graph::Node*, Chain> chains;
  for (const auto& node : graph::in_dependency_order(roots_of(outputs))) {
    const bool is_kernel = kernel_of(*node) != nullptr;
    Chain own;
    for (const auto& argument : node->arguments) {
      auto& chain = chains[argument.get()];
      if (choices.kept.contains(argument.get())) chain = {};
      if (choices.shared.contains(argument.get())) chain.earliest = most_chained_kernels;
      if (is_kernel && (chain.length >= most_chained_kernels ||
                        chain.length - chain.earliest >= most_kernels_read_again)) {
        choices.kept.try_emplace(argument.get());
        chain = {};
      }
      own = {std::max(own.length, chain.length), std::min(own.earliest, chain.earliest)};
    }
    if (is_kernel) own = {own.length + 1, own.length + 1};
    chains[node.get()] = node->is_one_of<graph::Reduce, graph::Pack, graph::Keep>() ? Chain() : own;
  }
}

std::string PassCache::key_of(const Pass& pass, const std::vector<Store>& stores,
                              const Budget& room) {
  Digest digest;
  digest.add(pass.device->name);
  digest.add(Shape{room.host, room.device});
  std::map<std::size_t, std::int64_t> numbers;  // Of stores, in the order in which they appear.
  for (const auto* part : pass.parts()) {
    digest.add(part->domain);
    digest.add(part->origin);
    add_computation(digest, *part);
    for (const auto& operand : part->operands) {
      if (operand.irregular || (operand.view && operand.view->selection() == nullptr)) return {};
      add_operand(digest, operand);
      for (const auto number : operand.stores) {
        const auto& store = stores[number];
        if (store.place == Place::output || !store.bases.empty()) return {};
        digest.add(Shape{std::bit_cast<std::int64_t>(store.source())});
        digest.add(Shape{numbers.try_emplace(number, std::ssize(numbers)).first->second,
                         word_of(store.place), word_of(store.layout.dtype),
                         store.layout.spare_bytes});
        digest.add(store.layout.shape);
        digest.add(store.layout.chunks);
      }
    }
  }
  return digest.hex();
}

const PassChoices* PassCache::find(const std::string& key) const {
  const auto found = known_.find(key);
  return found != known_.end() ? &found->second : nullptr;
}

void PassCache::add(const std::string& key, PassChoices choices) {
  if (!key.empty()) known_.emplace(key, std::move(choices));
}

}  // namespace headrace::plan
