#include "io/formats/hdf5/attributes.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>
#include "core/overloaded.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr std::int64_t most_bytes = 64 * MiB;

/// Reads all values, converted to a type.
using Read = std::function<void(hid_t type, void* to)>;

std::vector<std::string> texts_of(hid_t type, std::size_t count, const Read& read) {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(type, pointers.data());
    for (char* pointer : pointers) {
      texts.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return texts;
  }
  const auto size = H5Tget_size(type);
  std::vector<char> bytes(count * size);
  read(type, bytes.data());
  for (std::size_t i = 0; i < count; ++i) {
    auto& text = texts.emplace_back(&bytes[i * size], ::strnlen(&bytes[i * size], size));
    if (H5Tget_strpad(type) == H5T_STR_SPACEPAD) text.erase(text.find_last_not_of(' ') + 1);
  }
  return texts;
}

template <class T>
std::vector<T> numbers_of(std::size_t count, const Read& read) {
  std::vector<T> numbers(count);
  read(type_for(dtype_of<T>()), numbers.data());
  return numbers;
}

bool is_small(hid_t type, std::int64_t count) {
  return count <= most_bytes / std::max<std::int64_t>(H5Tget_size(type), sizeof(std::string));
}

std::optional<Attribute> read_attribute(hid_t id, std::string_view label) {
  const Handle type(check(H5Aget_type(id), label));
  const auto shape = shape_of(Handle(check(H5Aget_space(id), label)), label);
  const auto count = shape ? element_count(*shape) : 0;
  if (!is_small(type, count)) return std::nullopt;
  const Read read = [&](hid_t as, void* to) {
    if (count > 0) check(H5Aread(id, as, to), label);
  };
  const auto kind = H5Tget_class(type);
  // netCDF writes an empty string as no value at all.
  if (kind == H5T_STRING)
    return shape ? Attribute(texts_of(type, count, read), *shape) : Attribute("");
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) return std::nullopt;
  const auto dtype = field_of(type).dtype.value_or(DType::float64);
  const auto extents = shape.value_or(Shape{0});
  if (is_inexact(dtype)) return Attribute(numbers_of<double>(count, read), extents, dtype);
  if (kind_of(dtype) == Kind::unsigned_integer)
    return Attribute(numbers_of<std::uint64_t>(count, read), extents, dtype);
  return Attribute(numbers_of<std::int64_t>(count, read), extents, dtype);
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const auto& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

void write_attribute(hid_t object, const std::string& name, const Attribute& attribute,
                     std::string_view label, TextForm form) {
  const Handle creation(H5Pcreate(H5P_ATTRIBUTE_CREATE));
  H5Pset_char_encoding(creation, H5T_CSET_UTF8);
  auto space = space_for(attribute.shape);
  const auto write = [&](hid_t stored, hid_t given, const auto& values) {
    const Handle id(check<ResourceError>(
        H5Acreate2(object, name.c_str(), stored, space, creation, H5P_DEFAULT), label));
    if (!values.empty()) check<ResourceError>(H5Awrite(id, given, values.data()), label);
  };
  std::visit(Overloaded{[&](const std::vector<std::string>& texts) {
                          if (form == TextForm::strings)
                            return write(text_type(), text_type(), pointers_to(texts));
                          auto line = fmt::format("{}", fmt::join(texts, "\n"));
                          line.resize(std::max<std::size_t>(line.size(), 1));
                          const Handle type(H5Tcopy(H5T_C_S1));
                          H5Tset_size(type, line.size());
                          space = space_for({});
                          write(type, type, line);
                        },
                        [&]<class T>(const std::vector<T>& numbers) {
                          const auto stored = type_for(attribute.dtype);
                          if (attribute.dtype != DType::boolean)
                            return write(stored, type_for(dtype_of<T>()), numbers);
                          std::vector<std::int8_t> truths(numbers.size());
                          std::ranges::transform(numbers, truths.begin(),
                                                 [](T number) { return number != 0; });
                          write(stored, stored, truths);
                        }},
             attribute.values);
}

}  // namespace

std::vector<std::string> attribute_names(hid_t object, std::string_view label) {
  std::vector<std::string> names;
  const auto note = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/,
                       void* to) -> herr_t {
    static_cast<std::vector<std::string>*>(to)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names),
        fmt::format("{}: its attributes", label));
  return names;
}

Attributes read_attributes(hid_t object, std::string_view label) {
  return read_attributes(object, label, attribute_names(object, label));
}

Attributes read_attributes(hid_t object, std::string_view label,
                           const std::vector<std::string>& names) {
  Attributes attributes;
  for (const auto& name : names) {
    if (H5Aexists(object, name.c_str()) == 0) continue;
    const auto subject = fmt::format("{}: its attribute {}", label, printable(name));
    const Handle id(check(H5Aopen(object, name.c_str(), H5P_DEFAULT), subject));
    if (auto attribute = read_attribute(id, subject))
      attributes.emplace(name, std::move(*attribute));
  }
  return attributes;
}

std::optional<std::vector<std::string>> read_texts(const Dataset& dataset) {
  if (H5Tget_class(dataset.type) != H5T_STRING || !dataset.shape ||
      !is_small(dataset.type, element_count(*dataset.shape)))
    return std::nullopt;
  const auto& shape = *dataset.shape;
  const auto read = [&](hid_t as, void* to) {
    if (element_count(shape) > 0)
      check(H5Dread(dataset.id, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, to), dataset.label);
  };
  if (shape.size() != 2 || shape[1] == 0 || H5Tget_size(dataset.type) != 1)
    return texts_of(dataset.type, element_count(shape), read);
  // Fortran fills the rows up with spaces.
  const Handle row(H5Tcopy(dataset.type));
  H5Tset_size(row, shape[1]);
  H5Tset_strpad(row, H5T_STR_SPACEPAD);
  return texts_of(row, shape[0], [&](hid_t /*as*/, void* to) { read(dataset.type, to); });
}

void write_attributes(hid_t object, const Attributes& attributes, std::string_view label,
                      TextForm form) {
  for (const auto& [name, attribute] : attributes)
    write_attribute(object, name, attribute, label, form);
}

void write_texts(hid_t dataset, const std::vector<std::string>& texts, std::string_view label) {
  if (texts.empty()) return;
  const auto type = text_type();
  check<ResourceError>(
      H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers_to(texts).data()), label);
}

}  // namespace headrace::io::hdf5
