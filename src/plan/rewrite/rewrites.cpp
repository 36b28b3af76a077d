#include "plan/rewrite/rewrites.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/errors.hpp"
#include "plan/rewrite/chains.hpp"
#include "plan/rewrite/lookups.hpp"
#include "plan/rewrite/overlays.hpp"
#include "plan/rewrite/simplify.hpp"

namespace headrace::plan {
namespace {

/// What a replacement has made may hold equal parts.
Roots tidied(const Roots& before, const Roots& after) {
  return after == before ? before : simplify(after);
}

graph::NodePtr split_kernel(const graph::NodePtr& node, const RewriteContext& context) {
  const auto* kernel = kernel_of(*node);
  if (kernel == nullptr || kernel->outputs.size() != 1) return node;
  if (const auto& device = context.machine.preferred(); device.has_own_memory) {
    const auto other = kernel->for_gpu(*node, context.limits.back());
    if (other && device.implements(*other->kernel)) return other->values;
  }
  return kernel->split(node, context.limits_for(*kernel));
}

Roots split_kernels(const Roots& roots, const RewriteContext& context) {
  return tidied(roots, with_each_replaced(roots, [&](const graph::NodePtr& node) {
                  context.machine.check_stop();
                  return split_kernel(node, context);
                }));
}

Roots fit_kernels(const Roots& roots, const RewriteContext& context) {
  return with_each_replaced(roots, [&](const graph::NodePtr& node) {
    const auto* called = node->as<graph::KernelCall>();
    if (called == nullptr) return node;
    auto fitted = called->kernel->fitted(*node, context.limits_for(*called->kernel));
    return fitted == called->kernel ? node
                                    : call(std::move(fitted), node->arguments, called->output);
  });
}

struct Rewrite {
  std::string_view name;
  Roots (*apply)(const Roots&, const RewriteContext&);
};

/// Checkpoints record these names: see choices.hpp.
constexpr std::array rewrites{
    Rewrite{"simplify", [](const Roots& roots, const RewriteContext&) { return simplify(roots); }},
    Rewrite{"thin overlays",
            [](const Roots& roots, const RewriteContext&) {
              return tidied(roots, thin_overlays(roots));
            }},
    Rewrite{"cut chains",
            [](const Roots& roots, const RewriteContext&) { return cut_chains(roots); }},
    Rewrite{"split kernels", split_kernels},
    Rewrite{"bound lookups",
            [](const Roots& roots, const RewriteContext& context) {
              return tidied(roots, bound_lookups(roots, context.limits.back()));
            }},
    Rewrite{"bound groups",
            [](const Roots& roots, const RewriteContext& context) {
              return tidied(roots, bound_groups(roots, context.limits.back()));
            }},
};

}  // namespace

Roots with_each_replaced(const Roots& roots,
                         const std::function<graph::NodePtr(const graph::NodePtr&)>& replace) {
  std::unordered_map<const graph::Node*, graph::NodePtr> replaced;
  const auto current = [&](Roots nodes) {
    for (auto& node : nodes) node = replaced.at(node.get());
    return nodes;
  };
  for (const auto& node : in_dependency_order(roots))
    replaced[node.get()] = replace(with_arguments(node, current(node->arguments)));
  return current(roots);
}

std::vector<std::string> rewrite_names() {
  std::vector<std::string> names(rewrites.size());
  std::ranges::transform(rewrites, names.begin(), &Rewrite::name);
  return names;
}

Roots rewrite(Roots roots, const std::vector<std::string>& names, const RewriteContext& context) {
  for (const auto& name : names) {
    const auto* found = std::ranges::find(rewrites, name, &Rewrite::name);
    if (found == rewrites.end())
      fail<ResourceError>("its plan needs the rewrite '{}', which only a later release has",
                          printable(name));
    roots = found->apply(roots, context);
  }
  return fit_kernels(roots, context);
}

}  // namespace headrace::plan
