// Kernels that only this file knows, through the planner and the scheduler.
#include <doctest/doctest.h>

#include <headrace/headrace.hpp>

#include "backends/cpu/device.hpp"
#include "engine/access.hpp"
#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

/// Of an int64 array. The simulated device has those that are named "anywhere".
class TestKernel : public graph::Kernel {
 public:
  TestKernel(std::string label, Shape domain, std::vector<DType> dtypes)
      : Kernel(std::move(domain), std::move(dtypes)), label_(std::move(label)) {}

  std::string name() const override { return label_; }
  double cpu_ns_per_element() const override { return 1; }

 private:
  std::string label_;
};

/// The sum, and as float32 the difference, of each row and the next.
class Neighbours final : public TestKernel {
 public:
  Neighbours(std::string label, const Shape& input)
      : TestKernel(std::move(label), {input[0] - 1, input[1]}, {DType::int64, DType::float32}) {}

  Shape parameters() const override { return {0}; }
  graph::Footprint footprint(std::size_t input) const override {
    auto needed = Kernel::footprint(input);
    needed.ranges[0].high = 1;
    return needed;
  }
  void run(const graph::Launch& launch) const override {
    const auto& in = launch.arguments[0];
    graph::for_each_index(launch.extent, {}, [&](const Shape& index) {
      const auto* a = reinterpret_cast<const std::int64_t*>(in.at(index, 8));
      const auto b = a[in.strides[0]];
      *reinterpret_cast<std::int64_t*>(launch.arguments[1].at(index, 8)) = *a + b;
      *reinterpret_cast<float*>(launch.arguments[2].at(index, 4)) = static_cast<float>(b - *a);
    });
  }
};

/// Element (i, j) is the input's (i + j, j), or 0 past its end.
class Shear final : public TestKernel {
 public:
  Shear(std::string label, const Shape& input)
      : TestKernel(std::move(label), input, {DType::int64}) {}

  Shape parameters() const override { return {1}; }
  graph::Footprint footprint(std::size_t /*input*/) const override {
    const auto largest = [](const Shape& extent) {
      return Shape{extent[0] + extent[1] - 1, extent[1]};
    };
    return {.box =
                [=](const Box& box) {
                  return Box{{box.start[0] + box.start[1], box.start[1]}, largest(box.extent)};
                },
            .largest = largest};
  }
  void run(const graph::Launch& launch) const override {
    graph::for_each_index(launch.extent, {}, [&](const Shape& index) {
      const auto j = launch.start[1] + index[1];
      const auto i = launch.start[0] + index[0] + j;
      *reinterpret_cast<std::int64_t*>(launch.arguments[1].at(index, 8)) =
          i < shape[0]
              ? *reinterpret_cast<const std::int64_t*>(launch.arguments[0].element({i, j}, 8))
              : 0;
    });
  }
};

template <class Kind>
Array output_of(const char* label, const Array& x, std::size_t output = 0) {
  return wrap(graph::call(std::make_shared<Kind>(label, x.shape()), {node_of(x)}, output));
}

Array sheared_by_indexing(const Array& x) {
  const auto rows = reshape(arange(x.shape()[0]), {-1, 1}) + arange(x.shape()[1]);
  return where(rows < x.shape()[0], take_along_axis(x, minimum(rows, x.shape()[0] - 1), 0), 0);
}

/// Pairs of an array that the kernels give and the same from built-in functions.
std::vector<std::pair<Array, Array>> kernel_programs(const char* label, const Array& x) {
  const auto later = [](const Array& a) { return a(Slice{1}); };
  const auto earlier = [](const Array& a) { return a(Slice{0, -1}); };
  const auto sums = output_of<Neighbours>(label, x);
  const auto steps = output_of<Neighbours>(label, x, 1);
  const auto true_sums = later(x) + earlier(x);
  const auto true_steps = (later(x) - earlier(x)).astype(DType::float32);
  const auto wide = ndimage::maximum_filter(x, {3});
  const auto shear = [&](const Array& a) { return output_of<Shear>(label, a); };
  return {{steps, true_steps},
          {later(sums) * earlier(steps), later(true_sums) * earlier(true_steps)},
          {sums - max(steps), true_sums - max(true_steps)},
          {shear(x) - x, sheared_by_indexing(x) - x},
          {shear(shear(x) + 1), sheared_by_indexing(sheared_by_indexing(x) + 1)},
          {cumsum(shear(wide), 0) + wide, cumsum(sheared_by_indexing(wide), 0) + wide},
          {shear(sums)(Slice{.step = -3}), sheared_by_indexing(true_sums)(Slice{.step = -3})}};
}

TEST_CASE(
    "a kernel with two outputs or an irregular footprint is right in any blocks, on any device") {
  const auto cpu = cpu::make_device();
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Dice dice(seed);
    const Shape shape{dice.between(3, 90), dice.between(2, 60)};
    const Fake x(shape, dice.within(shape));
    const Setup setup{.budget = {MiB, MiB},
                      .tile_bytes = 64 << dice.between(0, 6),
                      .outputs_in_place = dice.one_in(2)};
    SimulatedDevice simulated(seed);
    for (const auto* label : {"anywhere", "only on the host"}) {
      for (const auto& [mine, theirs] : kernel_programs(label, x.array * x.array % 1009)) {
        INFO(seed, " ", label);
        const auto wanted = compute({theirs}, *cpu, {});
        CHECK((compute({mine}, *cpu, setup) == wanted));
        CHECK((compute({mine}, simulated, setup) == wanted));
      }
    }
    CHECK(simulated.violations() == 0);
  }
}

TEST_CASE("one launch gives all the outputs of a kernel") {
  const Fake x({40, 30}, {4, 30});
  const auto plan = plan_for(
      {output_of<Neighbours>("anywhere", x.array), output_of<Neighbours>("anywhere", x.array, 1)},
      *cpu::make_device(), {});
  REQUIRE(plan.passes.size() == 1);
  CHECK(plan.passes[0].stages.size() == 2);
}

TEST_CASE("a kernel that a device lacks runs on the host, and the others stay on the device") {
  const Fake x({40, 30}, {4, 30});
  SimulatedDevice simulated(0);
  const auto plan = plan_for({cumsum(output_of<Shear>("only on the host", cumsum(x.array, 1)), 0)},
                             simulated, {});
  std::vector<std::string> devices;
  for (const auto& pass : plan.passes) devices.push_back(pass.device->name);
  CHECK(devices == std::vector<std::string>{"simulated", "cpu", "simulated"});
}

}  // namespace
}  // namespace headrace::test
