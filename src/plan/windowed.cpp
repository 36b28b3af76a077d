#include "plan/windowed.hpp"

#include "expr/matrices.hpp"

namespace headrace::plan {
namespace {

using namespace expr;

class StageMaker {
 public:
  StageMaker(const Lowered& lowered, const Target& target, const Machine& machine)
      : lowered_(lowered),
        machine_(machine),
        node_(*target.kernel),
        input_(*node_.arguments[0]),
        rank_(node_.shape.size()) {
    pass_.domain = pass_.extent = target.domain;
    pass_.origin = target.origin;
    add(Role::read, lowered.values[target.value].store);
    for (const auto other : target.others) add(Role::read, lowered.values[other].store);
    for (const auto store : target.stores) add(Role::write, store);
  }

  Pass make() {
    std::visit(
        [&](const auto& operation) {
          if constexpr (requires { this->kernel_for(operation); })
            pass_.kernel = kernel_for(operation);
        },
        node_.operation);
    return std::move(pass_);
  }

 private:
  void add(Role role, std::size_t store) {
    pass_.operands.push_back({.role = role,
                              .residence = Residence::in_place,
                              .item_bytes = width(lowered_.stores[store].layout.dtype),
                              .varying = ~AxisSet(),
                              .stores = {store},
                              .tracks = identity_tracks(rank_)});
  }

  /// Has an argument be read through a selection. What that leaves constant is needed whole.
  Operand& read_through(std::size_t argument, const Selection& selection) {
    const auto& shape = node_.arguments[argument]->shape;
    auto& operand = pass_.operands[argument];
    operand.view = View(node_.shape).select(selection, shape);
    operand.tracks = tracks_of(selection);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (selection[axis].step == 0) operand.tracks[axis] = Track::whole(shape[axis]);
    }
    return operand;
  }

  /// The selection of an argument's matrix for each of the result's.
  Selection batch_of(std::size_t argument) const {
    auto selection = identity_selection(node_.arguments[argument]->shape);
    selection[rank_ - 1] = selection[rank_ - 2] = {};
    return selection;
  }

  std::int64_t library_room() const {
    return machine_.staged ? machine_.budget.device / 32
                           : machine_.budget.host / 8 / machine_.threads;
  }

  Kernel kernel_for(const Stencil& stencil) {
    pass_.operands[0].tracks = tracks_of(stencil);
    return StencilKernel{stencil, input_.dtype, node_.dtype, input_.shape};
  }

  Kernel kernel_for(const Scan& scan) {
    pass_.operands[2].tracks[scan.axis] = Track::whole(carried(scan));
    return ScanKernel{scan, node_.dtype, rank_};
  }

  Kernel kernel_for(const Sort& sort) const {
    return SortKernel{
        sort.run, node_.dtype, rank_,
        std::min({element_count(node_.shape), machine_.budget.device / 32 / width(node_.dtype),
                  std::int64_t{1} << 22})};
  }

  Kernel kernel_for(const Product& product) {
    for (const std::size_t side : {0, 1}) {
      const bool plain = (side == 0 ? product.left : product.right) == Product::Form::plain;
      const auto own = rank_ - 2 + side;
      const auto other = rank_ - 1 - side;
      auto selection = batch_of(side);
      selection[plain ? own : other] = {.step = 1, .from = own};
      auto& operand = read_through(side, selection);
      operand.along = plain ? other : own;
      operand.tracks[*operand.along] = {.from = rank_, .pace = 1};
    }
    return ProductKernel{product, node_.dtype, node_.shape, input_.shape[*pass_.operands[0].along],
                         library_room()};
  }

  Kernel kernel_for(const Factor& factor) {
    read_through(0, batch_of(0));
    FactorKernel kernel{factor.kind, node_.dtype, node_.shape, rows_of(node_.arguments[0]),
                        columns_of(node_.arguments[0])};
    const auto elements = kernel.rows * kernel.columns;
    const bool one_for_each = element_count(input_.shape) / elements >= machine_.threads &&
                              elements * width(node_.dtype) <= library_room();
    if (!machine_.staged && elements >= 1 << 16 && !one_for_each) kernel.threads = machine_.threads;
    return kernel;
  }

  Kernel kernel_for(const Triangular& how) {
    read_through(0, batch_of(0));
    return TriangularKernel{how, node_.dtype, node_.shape, library_room()};
  }

  Kernel kernel_for(const Fourier& fourier) {
    const auto axis = fourier.axis;
    pass_.operands[0].tracks[axis] = Track::whole(input_.shape[axis]);
    FourierKernel kernel{fourier,           input_.dtype, node_.dtype, input_.shape[axis],
                         node_.shape[axis], rank_};
    // A CPU copies lines that lie side by side in whole cache lines, and else stays in its L1.
    const bool strided = pitches(node_.shape)[axis] > 1;
    const auto line_bytes = kernel.length() * std::max(width(input_.dtype), width(node_.dtype));
    const auto wanted_bytes = machine_.staged ? 32 * MiB
                              : strided       ? std::max(16 * line_bytes, 16 * KiB)
                                              : 16 * KiB;
    kernel.batch = std::clamp<std::int64_t>(std::min(wanted_bytes, library_room() / 2) / line_bytes,
                                            1, element_count(node_.shape) / node_.shape[axis]);
    return kernel;
  }

  Kernel kernel_for(const Custom& custom) {
    CustomKernel kernel{custom.code, {}, input_.shape, node_.shape};
    for (std::size_t i = 0; i < node_.arguments.size(); ++i) {
      kernel.dtypes.push_back(node_.arguments[i]->dtype);
      pass_.operands[i].tracks = kernel.tracks();
    }
    kernel.dtypes.push_back(node_.dtype);
    const auto usual_bytes = machine_.staged ? 256 * MiB : 8 * MiB;
    make_room(
        kernel,
        machine_.tile_bytes > 0 ? machine_.tile_bytes * std::ssize(kernel.dtypes) : usual_bytes,
        library_room());
    return kernel;
  }

  const Lowered& lowered_;
  const Machine& machine_;
  const Node& node_;
  const Node& input_;
  std::size_t rank_;
  Pass pass_;
};

}  // namespace

Pass windowed_stage(const Lowered& lowered, const Target& target, const Machine& machine) {
  return StageMaker(lowered, target, machine).make();
}

AxisSet whole_axes_of(const Kernel& kernel) {
  return std::visit(
      [](const auto& kind) {
        if constexpr (requires { whole_axes(kind); }) return whole_axes(kind);
        return AxisSet();
      },
      kernel);
}

}  // namespace headrace::plan
