// netCDF opens fewer types than HDF5 holds, and its classic model fewer still.
#include "core/errors.hpp"
#include "functions/evaluator.hpp"
#include "graph/build/term.hpp"
#include "io/formats/hdf5/labels/planned_dataset.hpp"

namespace headrace::io::hdf5 {
namespace {

/// The next that it has.
DType netcdf_dtype(DType dtype, Model model) {
  if (dtype == DType::boolean) return DType::int8;
  if (dtype == DType::float16) return DType::float32;
  if (model != Model::classic || !is_integer(dtype)) return dtype;
  for (const auto each : {DType::int8, DType::int16, DType::int32}) {
    if (converts_exactly(dtype, each)) return each;
  }
  return DType::float64;
}

void fit_attribute(Attribute& attribute, Model model) {
  const auto* whole = std::get_if<std::vector<std::int64_t>>(&attribute.values);
  const auto fits = [](std::int64_t value) { return std::in_range<std::int32_t>(value); };
  if (model == Model::classic && attribute.dtype == DType::int64 && whole != nullptr &&
      std::ranges::all_of(*whole, fits))
    attribute.dtype = DType::int32;
  attribute.dtype = netcdf_dtype(attribute.dtype, model);
}

}  // namespace

void fit_to_model(OutputGroup& group, Model model) {
  group.model = model;
  if (model == Model::hdf5) return;
  for (auto& entry : group.attributes) fit_attribute(entry.second, model);
}

void fit_to_model(PlannedDataset& planned, Model model) {
  auto& [dataset, node, options] = planned;
  dataset.model = model;
  if (model == Model::hdf5) {
    // Other readers know nothing of netCDF's default.
    if (dataset.has_netcdf_fill &&
        (dataset.dtype == DType::float32 || dataset.dtype == DType::float64))
      dataset.attributes.emplace("_FillValue", default_fill_attribute(dataset.dtype));
    return;
  }
  for (auto& entry : dataset.attributes) fit_attribute(entry.second, model);
  if (model == Model::classic && (is_complex(dataset.dtype) || dataset.texts)) {
    fail<ProgramError>("{} holds {}, which a file of netCDF's classic model cannot; choose another",
                       printable(dataset.path), dataset.texts ? "strings" : "complex numbers");
  }
  const auto dtype = netcdf_dtype(dataset.dtype, model);
  if (!node || dtype == dataset.dtype) return;
  if (dataset.dtype == DType::boolean) dataset.attributes.insert_or_assign("dtype", "bool");
  if (const auto fill = dataset.attributes.find("_FillValue"); fill != dataset.attributes.end())
    fill->second.dtype = dtype;
  const graph::Term values = node;
  node = values.as(dtype);
  if (!converts_exactly(dataset.dtype, dtype)) {
    constexpr std::int64_t most = std::int64_t{1} << 53;
    node = fn::guarded(node, (values > most) | (values < -most),
                       fmt::format("{} has an integer beyond 2**53, which a file of netCDF's "
                                   "classic model cannot hold",
                                   printable(dataset.path)));
  }
  dataset.dtype = dtype;
  if (!dataset.pipeline.filters().empty())
    dataset.pipeline = FilterChain::for_output(options.compress, dtype);
}

}  // namespace headrace::io::hdf5
