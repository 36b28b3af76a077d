// Named passes over the graph, each of which gives the same results from other nodes.
#pragma once

#include "plan/device.hpp"

namespace headrace::plan {

using Roots = std::vector<graph::NodePtr>;

struct RewriteContext {
  const Machine& machine;
  const std::vector<graph::Limits>& limits;  ///< On each of its devices.

  const graph::Limits& limits_for(const graph::Kernel& kernel) const {
    return limits.at(machine.device_for(kernel));
  }
};

/// Those that new plans get, in order.
std::vector<std::string> rewrite_names();

/// Applies these, and then fits each kernel to its device.
Roots rewrite(Roots roots, const std::vector<std::string>& names, const RewriteContext& context);

/// The graph with each node replaced, after its arguments.
Roots with_each_replaced(const Roots& roots,
                         const std::function<graph::NodePtr(const graph::NodePtr&)>& replace);

}  // namespace headrace::plan
