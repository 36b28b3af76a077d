#include "io/formats/hdf5/read/readers.hpp"

namespace headrace::io::hdf5 {
namespace {

/// What keeps a dataset off the fast paths, or "".
std::string obstacle(const Dataset& dataset, const Field& field) {
  for (std::size_t i = 0; i < dataset.filter_numbers.size(); ++i) {
    const auto& filter = dataset.pipeline.filters()[i];
    if (filter.codec != nullptr || H5Zfilter_avail(dataset.filter_numbers[i]) > 0) continue;
    fail<InputError>(
        "{} needs the HDF5 filter {} ({}), which is not installed; set HDF5_PLUGIN_PATH to a "
        "folder with its plugin, such as the one that "
        "python -c 'import hdf5plugin; print(hdf5plugin.PLUGIN_PATH)' prints",
        dataset.label, dataset.filter_numbers[i], filter.name);
  }
  if (const auto* filter = dataset.pipeline.first_unknown())
    return fmt::format("its filter {}", filter->name);
  if (dataset.layout == H5D_VIRTUAL) return "the way it maps its sources";
  if (field.encoding == Encoding::other) return "its unusual datatype";
  return dataset.layout == H5D_COMPACT ? "its compact layout" : "";
}

}  // namespace

Field Request::field() const {
  try {
    return field_of(dataset->type, members);
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", dataset->label, error.what());
  }
}

Shape Request::shape(const Field& field) const {
  if (!dataset->shape) fail<InputError>("{} has no values, nor even a shape", dataset->label);
  auto whole = *dataset->shape;
  whole.insert(whole.end(), field.inner.begin(), field.inner.end());
  const auto fits = [&](const Shape& records) {
    return is_addressable(
        {element_count(records), std::max<std::int64_t>(field.record_bytes / 16, 1)});
  };
  if (!is_addressable(whole) || !fits(*dataset->shape) || !fits(dataset->chunks))
    fail<InputError>("{}: its shape {} is impossibly large", label(), to_string(whole));
  return whole;
}

std::string Request::label() const {
  auto text = dataset->label;
  for (const auto& member : members) text += fmt::format("['{}']", printable(member));
  return text;
}

std::shared_ptr<const Source> open_source(const Request& request) {
  const auto& dataset = *request.dataset;
  auto field = request.field();
  if (!field.dtype) {
    fail<InputError>("{} holds {} values, which are not numbers of any dtype", request.label(),
                     field.type_name);
  }
  if (request.whole != nullptr) {
    request.whole->datasets.insert(id_of(dataset));
    request.whole->is_being_written |= is_being_written(dataset.id);
  }
  std::string sources;
  if (dataset.layout == H5D_VIRTUAL) {
    if (auto source = virtual_reader(request, field, sources)) return source;
  }
  if (const auto reason = obstacle(dataset, field); !reason.empty())
    return library_reader(request, std::move(field), reason, sources);
  return dataset.layout == H5D_CHUNKED ? chunk_reader(request, field)
                                       : contiguous_reader(request, field);
}

}  // namespace headrace::io::hdf5
