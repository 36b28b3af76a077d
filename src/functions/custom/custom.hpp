// Builders of nodes that run a user's code.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

NodePtr call_source(const std::vector<std::string>& parameters, const std::string& body,
                    const FunctionOptions& options, std::vector<NodePtr> operands);

NodePtr map_tiles(std::vector<NodePtr> inputs, TileKernel kernel, const TileOptions& options);
std::vector<NodePtr> map_tiles(std::vector<NodePtr> inputs, const std::vector<DType>& results,
                               TileKernel kernel, TileOptions options);
NodePtr map_elements(std::vector<NodePtr> inputs, ElementKernel kernel, DType result,
                     std::string_view name);
NodePtr reduce_tiles(NodePtr x, const TileKernel& kernel, const NodePtr& identity, const Axes& axis,
                     TileOptions options);

}  // namespace headrace::fn
