#include <headrace/kernels.hpp>

#include "engine/access.hpp"
#include "functions/custom/custom.hpp"

namespace headrace {

Function::Function(std::vector<std::string> parameters, std::string body, FunctionOptions options)
    : parameters_(std::move(parameters)), body_(std::move(body)), options_(std::move(options)) {}

Array Function::call(const std::vector<Array>& arguments) const {
  return wrap(fn::call_source(parameters_, body_, options_, nodes_of(arguments)));
}

Array map_tiles(const std::vector<Array>& inputs, TileKernel kernel, const TileOptions& options) {
  return wrap(fn::map_tiles(nodes_of(inputs), std::move(kernel), options));
}

std::vector<Array> map_tiles(const std::vector<Array>& inputs, const std::vector<DType>& results,
                             TileKernel kernel, const TileOptions& options) {
  std::vector<Array> arrays;
  for (const auto& node : fn::map_tiles(nodes_of(inputs), results, std::move(kernel), options))
    arrays.push_back(wrap(node));
  return arrays;
}

Array map_elements(const std::vector<Array>& inputs, ElementKernel kernel, DType result,
                   std::string_view name) {
  return wrap(fn::map_elements(nodes_of(inputs), std::move(kernel), result, name));
}

Array reduce_tiles(const Array& x, const TileKernel& kernel, const Array& identity,
                   const Axes& axis, TileOptions options) {
  return wrap(fn::reduce_tiles(node_of(x), kernel, node_of(identity), axis, std::move(options)));
}

}  // namespace headrace
