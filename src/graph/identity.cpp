#include "graph/identity.hpp"

#include <bit>
#include <unordered_map>

#include <map>
#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "graph/kernel.hpp"
#include "ops/user_source.hpp"

namespace headrace::graph {
namespace {

using Words = std::vector<std::int64_t>;

std::int64_t address_of(const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

Words words_of(const Selection& selection) {
  Words words;
  for (const auto& map : selection)
    words.insert(words.end(), {map.start, map.step, word_of(map.from)});
  return words;
}

void check_compiled(Inputs inputs) {
  if (inputs == Inputs::by_state) {
    fail<ProgramError>(
        "a program with map_tiles or a functor cannot be resumed, since nothing tells whether that "
        "code has changed");
  }
}

/// Stored checkpoints know operations by these numbers. A kernel that has none goes by its name.
void add_kind(Digest& digest, const Node& node) {
  constexpr std::array<std::int64_t, std::variant_size_v<Operation> - 1> numbers{
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 26};
  static const std::map<std::string, std::int64_t> of_kernels{
      {"stencil", 10}, {"scan", 11},       {"sort", 12},    {"product", 20},
      {"factor", 21},  {"triangular", 22}, {"fourier", 23}, {"custom", 24}};
  const auto* kernel = kernel_of(node);
  if (kernel == nullptr) return digest.add(Shape{numbers.at(node.operation.index())});
  const auto known = of_kernels.find(kernel->name());
  known != of_kernels.end() ? digest.add(Shape{known->second}) : digest.add(kernel->name());
}

void add_operation(Digest& digest, const Node& node, Inputs inputs) {
  add_kind(digest, node);
  std::visit(
      Overloaded{[&](const Input& op) {
                   if (inputs == Inputs::by_state) return op.source->identify(digest);
                   if (inputs == Inputs::by_address) return digest.add(details(node));
                   digest.add_labelled(op.source->layout().label, {});
                 },
                 [&](const Literal& op) { digest.add_bytes(*op.bytes); },
                 [&](const Constant& op) { digest.add(op.draw != 0 ? Shape() : details(node)); },
                 [&](const Apply& op) {
                   if (op.function->compiled != nullptr) return check_compiled(inputs);
                   digest.add(op.function->name);
                   if (op.function->user != nullptr) digest.add(op.function->user->definition({}));
                 },
                 [&](const Reduce& op) {
                   auto words = details(node);
                   words.erase(words.begin());
                   digest.add(op.reduction->name);
                   digest.add(words);
                 },
                 [&](const KernelCall& op) {
                   op.kernel->user_code() != nullptr ? check_compiled(inputs)
                                                     : digest.add(details(node));
                 },
                 [](const Guard&) {}, [](const Check&) {},
                 [&](const auto&) { digest.add(details(node)); }},
      node.operation);
}

}  // namespace

Shape details(const Node& node) {
  return std::visit(
      Overloaded{
          [](const Input& op) { return Words{address_of(op.source.get())}; },
          [](const Literal& op) { return Words{address_of(op.bytes.get())}; },
          [&](const Constant& op) {
            const auto bits =
                std::bit_cast<std::array<std::int64_t, 2>>(ops::encode(op.value, node.dtype));
            return Words(bits.begin(), bits.end());
          },
          [](const Apply& op) { return Words{address_of(op.function)}; },
          [](const Select& op) { return words_of(op.selection); },
          [](const Reduce& op) {
            return Words{address_of(op.reduction), static_cast<std::int64_t>(op.axes.to_ullong()),
                         std::bit_cast<std::int64_t>(op.ddof), op.groups};
          },
          [](const Join& op) {
            Words words;
            for (const auto& start : op.starts)
              words.insert(words.end(), start.begin(), start.end());
            return words;
          },
          [](const KernelCall& op) {
            auto words = op.kernel->parameters();
            if (op.kernel->outputs.size() > 1) words.push_back(word_of(op.output));
            return words;
          },
          [](const MergeRuns& op) {
            return Words{op.sorted, op.fan, op.run};
          },
          [](const Derive& op) {
            auto words = op.how->parameters;
            words.insert(words.end(), op.how->chunks.begin(), op.how->chunks.end());
            words.insert(words.end(), op.how->name.begin(), op.how->name.end());
            return words;
          },
          [](const Take& op) { return Words{word_of(op.axis)}; },
          [](const Gather& op) {
            auto words = words_of(op.selection);
            words.push_back(word_of(op.axis));
            return words;
          },
          [](const Search& op) { return Words{word_of(op.right)}; },
          [](const Pack& op) { return op.gives_positions ? Words{} : Words{op.row}; },
          [](const Guard& op) { return Words(op.message.begin(), op.message.end()); },
          [](const Keep&) { return Words{}; },
          [](const Check&) { return Words{}; },
          [](const Iota&) { return Words{}; },
          [](const Cast& op) { return Words{word_of(op.keeps_bits)}; },
          [](const Reshape&) { return Words{}; },
      },
      node.operation);
}

std::string fingerprint(const std::vector<NodePtr>& roots, Inputs inputs,
                        const std::filesystem::path& folder) {
  Digest digest(printable((folder / "").string()));
  std::unordered_map<const Node*, std::int64_t> numbers;
  const auto add_numbers = [&](const std::vector<NodePtr>& nodes) {
    Shape list;
    for (const auto& node : nodes) list.push_back(numbers.at(node.get()));
    digest.add(list);
  };
  for (const auto& node : in_dependency_order(roots)) {
    add_operation(digest, *node, inputs);
    digest.add(to_string(node->dtype));
    digest.add(node->shape);
    add_numbers(node->arguments);
    numbers.emplace(node.get(), std::ssize(numbers));
  }
  add_numbers(roots);
  return digest.hex();
}

Shape fresh_seeds(const std::vector<NodePtr>& roots) {
  Shape seeds;
  for (const auto& node : in_dependency_order(roots)) {
    if (node->is_fresh_seed()) seeds.push_back(details(*node)[0]);
  }
  return seeds;
}

std::vector<Constant> drawn_seeds(const std::vector<NodePtr>& roots) {
  std::map<std::uint64_t, Constant> drawn;
  for (const auto& node : in_dependency_order(roots)) {
    for (const auto& seed :
         node->is_fresh_seed() ? std::vector{*node->as<Constant>()} : node->seeds)
      drawn.emplace(seed.draw, seed);
  }
  std::vector<Constant> seeds;
  seeds.reserve(drawn.size());
  for (const auto& entry : drawn) seeds.push_back(entry.second);
  return seeds;
}

std::vector<NodePtr> with_seeds(const std::vector<NodePtr>& roots, const Shape& seeds) {
  std::size_t next = 0;
  return replaced(roots, [&](const NodePtr& node) -> NodePtr {
    if (!node->is_fresh_seed()) return nullptr;
    const ops::Integer seed = static_cast<std::uint64_t>(seeds.at(next++));
    return make({.operation = Constant{seed, node->as<Constant>()->draw}, .dtype = DType::uint64});
  });
}

}  // namespace headrace::graph
