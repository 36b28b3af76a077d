// Your own code as a node of the graph. See docs/kernels.md, and functors.hpp for a third way.
#pragma once

#include <headrace/array.hpp>
#include <headrace/tile.hpp>

#pragma GCC visibility push(default)
namespace headrace {

/// An elementwise function in C++ source, which is compiled when it first runs on a device, and is
/// fused with the work around it.
class Function {
 public:
  /// Such as `Function({"x", "k"}, "return log1p(exp(k * x)) / k;")`.
  Function(std::vector<std::string> parameters, std::string body, FunctionOptions options = {});

  Array call(const std::vector<Array>& arguments) const;
  template <class... Arguments>
  Array operator()(const Arguments&... arguments) const {
    return call({Array(arguments)...});
  }

 private:
  std::vector<std::string> parameters_;
  std::string body_;
  FunctionOptions options_;
};

/// An array whose tiles your code computes from those of the inputs, which are broadcast together.
/// It may be called for any boxes, in any order, and more than once for an element.
Array map_tiles(const std::vector<Array>& inputs, TileKernel kernel,
                const TileOptions& options = {});

/// A reduction over these axes, as a tree. Both kernels get tiles of whole rows, and make one
/// element of each row: `first` from the inputs, and `rest` from the results so far. Empty
/// axes give `identity`.
Array reduce_tiles(const std::vector<Array>& inputs, const TileKernel& first,
                   const TileKernel& rest, const Array& identity, const Axes& axis,
                   TileOptions options);

}  // namespace headrace
#pragma GCC visibility pop
