#include "binding.hpp"

namespace binding {
namespace {

using namespace nb::literals;

nb::tuple described(const hr::TileBuffer& buffer) {
  return nb::make_tuple(std::bit_cast<std::uintptr_t>(buffer.data), to_string(buffer.dtype),
                        buffer.start, buffer.shape);
}

/// What Python raises comes out of the run as it is.
std::function<void(const hr::Tile&)> calling(const nb::object& function) {
  if (function.is_none()) return {};
  return [held = shared(function)](const hr::Tile& tile) {
    const nb::gil_scoped_acquire gil;
    nb::list inputs;
    for (const auto& input : tile.inputs) inputs.append(described(input));
    nb::list outputs;
    outputs.append(described(tile.output));
    for (const auto& output : tile.later_outputs) outputs.append(described(output));
    (*held)(inputs, outputs, std::bit_cast<std::uintptr_t>(tile.stream));
  };
}

std::vector<hr::Array> map_tiles(const std::vector<hr::Array>& inputs, const nb::object& cpu,
                                 const nb::object& cuda, const std::string& name,
                                 const std::vector<std::string_view>& dtypes, const hr::Shape& halo,
                                 std::optional<int> boundary, double cval, const hr::Shape& whole,
                                 const hr::Shape& lengths, const hr::Shape& drop,
                                 std::int64_t bytes_per_element) {
  std::vector<hr::DType> results;
  results.reserve(dtypes.size());
  for (const auto dtype : dtypes) results.push_back(dtype_named(dtype));
  return hr::map_tiles(
      inputs, results, {calling(cpu), calling(cuda)},
      {name,
       {},
       halo,
       boundary ? std::optional(static_cast<hr::Boundary>(*boundary)) : std::nullopt,
       cval,
       whole,
       lengths,
       0,
       bytes_per_element,
       0,
       0,
       drop});
}

hr::Array call_source(const std::vector<std::string>& parameters, const std::string& body,
                      const std::string& name, const std::optional<std::string>& dtype,
                      const std::optional<std::string>& result, const std::string& preamble,
                      const std::vector<hr::Array>& arguments) {
  return hr::Function(parameters, body, {name, dtype_named(dtype), dtype_named(result), preamble})
      .call(arguments);
}

}  // namespace

void add_kernels(nb::module_& module) {
  module.def("map_tiles", map_tiles, "inputs"_a, "cpu"_a.none(), "cuda"_a.none(), "name"_a,
             "dtypes"_a, "halo"_a, "boundary"_a.none(), "cval"_a, "whole"_a, "lengths"_a, "drop"_a,
             "bytes_per_element"_a);
  module.def("call_source", call_source, "parameters"_a, "body"_a, "name"_a, "dtype"_a.none(),
             "result"_a.none(), "preamble"_a, "arguments"_a);
}

}  // namespace binding
