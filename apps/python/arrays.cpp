#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <headrace/dynamic.hpp>

#include "binding.hpp"

namespace binding {
namespace {

using namespace nb::literals;
using hr::dynamic::Value;

/// A whole number that no integer dtype holds is a float.
hr::Array number(nb::handle object) {
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (std::int64_t value = 0; nb::try_cast(object, value, false)) return value;
  if (std::uint64_t value = 0; nb::try_cast(object, value, false)) return value;
  if (PyComplex_Check(object.ptr())) return nb::cast<std::complex<double>>(object);
  return nb::cast<double>(nb::float_(object));
}

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (object.is(nb::ellipsis())) return {hr::Ellipsis{}};
  if (nb::isinstance<hr::Array>(object)) return {nb::cast<hr::Array>(object)};
  if (nb::isinstance<nb::str>(object)) return {nb::cast<std::string>(object)};
  if (nb::isinstance<nb::slice>(object)) {
    const auto is_index = [&](const char* name) {
      return object.attr(name).is_none() || nb::isinstance<nb::int_>(object.attr(name));
    };
    if (!is_index("start") || !is_index("stop") || !is_index("step")) {
      const auto end = [&](const char* name) { return to_value(object.attr(name)); };
      return {hr::dynamic::Sequence{
          {end("start"), end("stop"), end("step")}, true, {"start", "stop", "step"}}};
    }
    const auto part = [&](const char* name) {
      return nb::cast<std::optional<std::int64_t>>(object.attr(name));
    };
    return {hr::Slice{part("start"), part("stop"), part("step").value_or(1)}};
  }
  const bool tuple = nb::isinstance<nb::tuple>(object);
  if (!tuple && !nb::isinstance<nb::list>(object)) return {number(object)};
  hr::dynamic::Sequence sequence{{}, tuple};
  for (const auto item : object) sequence.items.push_back(to_value(item));
  return {std::move(sequence)};
}

/// A node, or such results, their names, and whether they are a tuple.
nb::object from_value(const Value& value) {
  const auto* sequence = std::get_if<hr::dynamic::Sequence>(&value.held);
  if (sequence == nullptr) return nb::cast(std::get<hr::Array>(value.held));
  nb::list items;
  for (const auto& item : sequence->items) items.append(from_value(item));
  return nb::make_tuple(items, sequence->fields, sequence->tuple);
}

nb::object call(const std::string& name, const nb::list& arguments, const nb::dict& keywords,
                hr::Engine& engine, nb::handle watcher) {
  const auto positional = std::get<hr::dynamic::Sequence>(to_value(arguments).held).items;
  std::map<std::string, Value> named;
  for (const auto& [key, value] : keywords) named[nb::cast<std::string>(key)] = to_value(value);
  Value result;
  supervise(watcher, [&](const hr::RunOptions& options) {
    result = hr::dynamic::call(name, positional, named, {&engine, options});
  });
  return from_value(result);
}

constexpr std::array<std::pair<nb::dlpack::dtype_code, std::string_view>, 5> dlpack_kinds{
    {{nb::dlpack::dtype_code::Bool, "bool"},
     {nb::dlpack::dtype_code::Int, "int"},
     {nb::dlpack::dtype_code::UInt, "uint"},
     {nb::dlpack::dtype_code::Float, "float"},
     {nb::dlpack::dtype_code::Complex, "complex"}}};

hr::DType dtype_of(nb::dlpack::dtype type) {
  for (const auto& [code, kind] : dlpack_kinds) {
    if (static_cast<std::uint8_t>(code) == type.code)
      return dtype_named(
          std::string_view(std::string(kind) + (kind == "bool" ? "" : std::to_string(type.bits))));
  }
  throw nb::type_error("Headrace has no such dtype");
}

nb::dlpack::dtype dlpack_type(hr::DType dtype) {
  const auto* row = std::ranges::find_if(
      dlpack_kinds, [&](const auto& each) { return to_string(dtype).starts_with(each.second); });
  return {static_cast<std::uint8_t>(row->first), static_cast<std::uint8_t>(8 * item_bytes(dtype)),
          1};
}

/// Whatever has DLPack or a buffer.
hr::Loan loan_of(const nb::ndarray<nb::ro>& memory) {
  const auto device = memory.device_type();
  const bool on_gpu =
      device == nb::device::cuda::value || device == nb::device::cuda_managed::value;
  if (!on_gpu && device != nb::device::cpu::value && device != nb::device::cuda_host::value)
    throw nb::type_error("the array is neither in host memory nor on an NVIDIA GPU");
  const auto rank = memory.ndim();
  return {memory.data(),
          dtype_of(memory.dtype()),
          {memory.shape_ptr(), memory.shape_ptr() + rank},
          {memory.stride_ptr(), memory.stride_ptr() + rank},
          on_gpu,
          shared(memory)};
}

nb::ndarray<nb::array_api> empty_on_gpu(const hr::Array& like, int ordinal) {
  using Memory = std::shared_ptr<void>;
  auto* memory = new Memory(hr::allocate_on_gpu(like.nbytes(), ordinal));
  const nb::capsule owner(memory, [](void* held) noexcept { delete static_cast<Memory*>(held); });
  const std::vector<std::size_t> shape(like.shape().begin(), like.shape().end());
  return {memory->get(),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_type(like.dtype()),
          nb::device::cuda::value,
          ordinal};
}

}  // namespace

void add_arrays(nb::module_& module) {
  nb::class_<hr::Attribute>(module, "Attribute")
      .def("__init__",
           [](hr::Attribute* self, hr::Attribute::Values values, hr::Shape shape,
              std::string_view dtype) {
             new (self) hr::Attribute(std::move(values), std::move(shape), dtype_named(dtype));
           })
      .def_ro("values", &hr::Attribute::values)
      .def_ro("shape", &hr::Attribute::shape)
      .def_prop_ro("dtype", [](const hr::Attribute& self) { return to_string(self.dtype); });
  nb::class_<hr::Array>(module, "Node")
      .def_prop_ro("shape", &hr::Array::shape)
      .def_prop_ro("dtype", [](const hr::Array& self) { return to_string(self.dtype()); })
      .def_prop_ro("dims", &hr::Array::dims)
      .def_prop_ro("attrs", [](const hr::Array& self) { return hr::Attributes(self.attrs()); })
      .def_prop_ro("applied", [](const hr::Array& self) { return self.attrs().applied; })
      .def_prop_ro("units", &hr::Array::units)
      .def_prop_ro("files", &hr::Array::files)
      .def_prop_ro("seeds", &hr::Array::seeds)
      .def("coords",
           [](const hr::Array& self) {
             const nb::gil_scoped_release released;
             std::vector<std::pair<std::string, decltype(hr::Coordinate::values)>> all;
             for (auto& each : self.coords()) all.emplace_back(each.name, std::move(each.values));
             return all;
           })
      .def_prop_ro("values", &hr::Array::values);
  module.def("as_input", hr::as_input);
  module.def(
      "number",
      [](nb::handle value, const std::optional<std::string>& dtype) {
        return dtype ? number(value).astype(*dtype_named(dtype)) : number(value);
      },
      "value"_a, "dtype"_a.none());
  module.def("call", call);
  module.def("functions", [] {
    std::vector<std::tuple<std::string, std::string, std::string>> all;
    for (const auto& each : hr::dynamic::functions())
      all.emplace_back(each.name, each.parameters, each.summary);
    return all;
  });
  module.def(
      "open",
      [](const std::variant<std::filesystem::path, std::vector<std::filesystem::path>>& files,
         const std::string& dataset, bool stack, bool allow_missing_sources) {
        const hr::OpenOptions options{allow_missing_sources, stack};
        return files.index() == 0 ? hr::open(std::get<0>(files), dataset, options)
                                  : hr::open_files(std::get<1>(files), dataset, options);
      },
      nb::call_guard<nb::gil_scoped_release>());
  module.def(
      "borrow", [](const nb::ndarray<nb::ro>& memory) { return hr::borrow(loan_of(memory)); },
      "memory"_a.noconvert());
  module.def(
      "locate",
      [](const nb::ndarray<nb::c_contig>& memory) {
        const auto loan = loan_of(nb::ndarray<nb::ro>(memory));
        return std::tuple(std::bit_cast<std::uintptr_t>(loan.data), loan.on_gpu,
                          to_string(loan.dtype), loan.shape);
      },
      "memory"_a.noconvert());
  module.def("empty_on_gpu", empty_on_gpu);
}

}  // namespace binding
