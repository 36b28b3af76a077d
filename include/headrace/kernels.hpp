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
/// Several results of one shape, with these dtypes, from one call for each tile.
std::vector<Array> map_tiles(const std::vector<Array>& inputs, const std::vector<DType>& results,
                             TileKernel kernel, const TileOptions& options = {});

// functors.hpp is built on these two.

/// An elementwise step whose code is already compiled. It joins the pass of its neighbours.
Array map_elements(const std::vector<Array>& inputs, ElementKernel kernel, DType result,
                   std::string_view name);

/// A reduction over these axes, as a tree. The kernel gets tiles of whole rows, and makes one
/// element of each row. Empty axes give `identity`.
Array reduce_tiles(const Array& x, const TileKernel& kernel, const Array& identity,
                   const Axes& axis, TileOptions options);

}  // namespace headrace
#pragma GCC visibility pop
