// What tells one graph from another: within a process, and from one process to the next.
#pragma once

#include "graph/node.hpp"

#include <filesystem>

namespace headrace::graph {

/// What tells an operation from another of its kind. It may hold addresses.
Shape details(const Node& node);

/// How a fingerprint tells inputs apart.
enum class Inputs : std::uint8_t {
  by_label,
  by_address,
  by_state,  ///< See `Source::identify`.
};

/// A digest of what the roots compute, which leaves out fresh seeds. Checkpoints record it, so it
/// must not change between releases. It cannot tell users' compiled code apart, which with
/// `by_state` is a ProgramError.
std::string fingerprint(const std::vector<NodePtr>& roots, Inputs inputs,
                        const std::filesystem::path& folder = {});

/// The seeds that unseeded draws were given, in an order that follows from the graph.
Shape fresh_seeds(const std::vector<NodePtr>& roots);
/// The same with those of what was computed ahead, in the order in which they were drawn.
std::vector<Constant> drawn_seeds(const std::vector<NodePtr>& roots);
/// The same graph with others in their place.
std::vector<NodePtr> with_seeds(const std::vector<NodePtr>& roots, const Shape& seeds);

}  // namespace headrace::graph
