#include "functions/custom/custom.hpp"

#include "core/errors.hpp"
#include "functions/custom/custom_kernel.hpp"
#include "functions/numpy/layout.hpp"
#include "graph/alignment.hpp"
#include "ops/user_source.hpp"

namespace headrace::fn {
namespace {

/// A GPU gives each row of a reduction one block, so rows are kept to a middling length.
constexpr std::int64_t shortest_row = 1 << 8;
constexpr std::int64_t usual_row = 1 << 13;
constexpr std::int64_t longest_row = 1 << 16;
constexpr std::int64_t most_tile_option = std::int64_t{1} << 40;

Shape broadcast_together(std::vector<NodePtr>& inputs, std::string_view name) {
  if (inputs.empty()) fail<ProgramError>("{} needs at least one array", printable(name));
  auto shape = broadcast_shapes(inputs);
  require_aligned(inputs);
  for (auto& input : inputs) input = broadcast(as_array(input), shape);
  return shape;
}

void check_options(const TileKernel& kernel, const TileOptions& options, std::size_t rank) {
  const auto name = printable(options.name);
  if (!kernel.has_code()) fail<ProgramError>("{} has no code for either device", name);
  if (options.halo.size() != 1 && options.halo.size() != rank)
    fail<ProgramError>("{}: the halo {} needs one length, or {}", name, to_string(options.halo),
                       rank);
  if (!options.lengths.empty() && options.lengths.size() != options.whole.size())
    fail<ProgramError>("{}: there must be a length for each whole axis", name);
  auto sizes = options.halo;
  sizes.insert(sizes.end(), {options.workspace_bytes, options.workspace_bytes_per_element});
  if (std::ranges::min(sizes) < 0 || std::ranges::max(sizes) > most_tile_option)
    fail<ProgramError>("{}: a halo or a workspace is negative, or beyond any memory", name);
  if (options.threads > 1024) fail<ProgramError>("{}: a block has at most 1024 threads", name);
}

void make_dropped_whole(TileOptions& options, const Shape& shape) {
  const auto dropped = normal_axes(options.drop, shape.size());
  if (dropped.none()) return;
  const auto listed = std::exchange(options.whole, options.drop);
  const auto lengths = std::exchange(options.lengths, Shape(options.drop.size(), 1));
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const auto axis = normal_axis(listed[i], shape.size());
    if (dropped[axis]) continue;
    options.whole.push_back(listed[i]);
    options.lengths.push_back(lengths.empty() ? shape[axis] : lengths[i]);
  }
}

/// A part of the last axis becomes `rows` rows, and those one element each.
NodePtr reduce_rows(const NodePtr& x, const Slice& part, std::int64_t rows,
                    const TileKernel& kernel, const TileOptions& options) {
  auto shape = x->shape;
  shape.back() = rows;
  auto in_rows = shape;
  in_rows.push_back((*part.stop - *part.start) / rows);
  return reshape(
      map_tiles({reshape(slice_axis(x, shape.size() - 1, part), in_rows)}, kernel, options), shape);
}

}  // namespace

NodePtr call_source(const std::vector<std::string>& parameters, const std::string& body,
                    const FunctionOptions& options, std::vector<NodePtr> operands) {
  if (operands.size() != parameters.size() || operands.empty()) {
    fail<ProgramError>("{} has {} parameter(s) and was given {} argument(s); it needs at least one",
                       printable(options.name), parameters.size(), operands.size());
  }
  const auto widened = [](DType dtype) { return dtype == DType::float16 ? DType::float32 : dtype; };
  const auto dtype = options.dtype.value_or(common_dtype(operands));
  const auto result = options.result.value_or(dtype);
  for (auto& operand : operands) operand = cast(cast(operand, dtype), widened(dtype));
  auto shape = broadcast_together(operands, options.name);
  const auto& function = ops::user_function(
      {options.name, parameters, body, options.preamble, widened(dtype), widened(result)});
  return cast(make({Apply{&function}, std::move(operands), widened(result), std::move(shape)}),
              result);
}

NodePtr map_tiles(std::vector<NodePtr> inputs, TileKernel kernel, const TileOptions& options) {
  const auto dtype = options.dtype.value_or(inputs.empty() ? DType::float64 : inputs[0]->dtype);
  return map_tiles(std::move(inputs), {dtype}, std::move(kernel), options)[0];
}

std::vector<NodePtr> map_tiles(std::vector<NodePtr> inputs, const std::vector<DType>& results,
                               TileKernel kernel, TileOptions options) {
  auto shape = broadcast_together(inputs, options.name);
  check_options(kernel, options, shape.size());
  if (results.empty())
    fail<ProgramError>("{} needs the dtype of at least one result", printable(options.name));
  if (shape.empty()) {
    for (auto& input : inputs) input = reshape(input, {1});
    auto nodes = map_tiles(std::move(inputs), results, std::move(kernel), std::move(options));
    for (auto& node : nodes) node = reshape(node, {});
    return nodes;
  }
  make_dropped_whole(options, shape);
  const auto code = std::make_shared<UserCode>(
      UserCode{std::move(kernel), options, normal_axes(options.whole, shape.size())});
  auto& halo = code->options.halo;
  halo.resize(shape.size(), options.halo[0]);
  const auto labels = merged_labels(inputs);
  auto axes = labels ? labels->axes : std::vector<Axis>();
  const bool has_values = element_count(shape) > 0;
  for (std::size_t i = 0; i < options.lengths.size(); ++i) {
    const auto axis = normal_axis(options.whole[i], shape.size());
    if (labels && shape[axis] != options.lengths[i]) axes[axis] = {};
    shape[axis] = options.lengths[i];
  }
  check_shape(shape);
  if (!has_values && element_count(shape) > 0)
    fail<ProgramError>("{} cannot make a result of an empty array", printable(options.name));
  if (options.boundary && has_values) {
    std::vector<Padding> widths;
    for (const auto length : halo) widths.push_back({length, length});
    for (auto& input : inputs) input = pad(input, widths, *options.boundary, number(options.cval));
  }
  const auto custom = std::make_shared<CustomKernel>(code, inputs, results, std::move(shape));
  std::vector<NodePtr> nodes(results.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto node = call(custom, inputs, i);
    nodes[i] = labels ? with_labels(node, {axes}) : node;
    if (!options.drop.empty()) nodes[i] = squeeze(nodes[i], options.drop);
  }
  return nodes;
}

NodePtr map_elements(std::vector<NodePtr> inputs, ElementKernel kernel, DType result,
                     std::string_view name) {
  if (!kernel.has_code()) fail<ProgramError>("{} has no code for either device", printable(name));
  auto shape = broadcast_together(inputs, name);
  struct Row {
    ElementKernel kernel;
    std::string name;
    ops::Function function{name, 1,    ops::Rule::common, "bifc", ops::Effort::plain,
                           "",   true, nullptr,           &kernel};
  };
  const std::shared_ptr<const Row> row(new Row{std::move(kernel), printable(name)});
  return make({Apply{&row->function, row}, std::move(inputs), result, std::move(shape)});
}

NodePtr reduce_tiles(NodePtr x, const TileKernel& kernel, const NodePtr& identity, const Axes& axis,
                     TileOptions options) {
  const auto shape = x->shape;
  const auto reduced = normal_axes(axis, shape.size());
  Shape order;
  Shape kept;
  for (const bool later : {false, true}) {
    for (std::size_t each = 0; each < shape.size(); ++each) {
      if (reduced[each] == later) order.push_back(static_cast<std::int64_t>(each));
      if (!reduced[each] && !later) kept.push_back(shape[each]);
    }
  }
  auto length = element_count(restrict_to(shape, reduced));
  if (length == 0) return full(kept, identity, x->dtype);
  // Rows that are whole axes are read as they are stored.
  std::int64_t row = 1;
  for (auto i = order.size(); i > kept.size() && row * shape[order[i - 1]] <= longest_row; --i)
    row *= shape[order[i - 1]];
  auto flat = kept;
  flat.push_back(length);
  x = reshape(transpose(as_array(x), order), flat);
  options.dtype = x->dtype;
  options.halo = {0};
  options.whole = {-1};
  options.lengths = {1};
  for (; length > 1; row = 1) {
    if (row < shortest_row) row = length <= longest_row ? length : usual_row;
    const auto even = length / row * row;
    std::vector<NodePtr> parts;
    parts.push_back(reduce_rows(x, {0, even}, length / row, kernel, options));
    if (even < length) parts.push_back(reduce_rows(x, {even, length}, 1, kernel, options));
    x = concatenate(parts, -1);
    length = x->shape.back();
  }
  return reshape(x, kept);
}

}  // namespace headrace::fn
