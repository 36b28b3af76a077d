#include <headrace/kernels.hpp>

#include "api/access.hpp"
#include "expr/custom.hpp"

namespace headrace {

Function::Function(std::vector<std::string> parameters, std::string body, FunctionOptions options)
    : parameters_(std::move(parameters)), body_(std::move(body)), options_(std::move(options)) {}

Array Function::call(const std::vector<Array>& arguments) const {
  return wrap(expr::call_source(parameters_, body_, options_, nodes_of(arguments)));
}

Array map_tiles(const std::vector<Array>& inputs, TileKernel kernel, const TileOptions& options) {
  return wrap(expr::map_tiles(nodes_of(inputs), std::move(kernel), options));
}

Array map_elements(const std::vector<Array>& inputs, ElementKernel kernel, DType result,
                   std::string_view name) {
  return wrap(expr::map_elements(nodes_of(inputs), std::move(kernel), result, name));
}

Array reduce_tiles(const Array& x, const TileKernel& kernel, const Array& identity,
                   const Axes& axis, TileOptions options) {
  return wrap(expr::reduce_tiles(node_of(x), kernel, node_of(identity), axis, std::move(options)));
}

}  // namespace headrace
