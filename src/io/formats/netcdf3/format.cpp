// netCDF-3, which is only read. netCDF's own library is not thread-safe, does not say where values
// lie, and reads a truncated file as zeros.
#include "io/formats/format.hpp"

#include <bit>

#include "io/chunked/sources.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/netcdf3/header.hpp"

namespace headrace::io {
namespace netcdf3 {
namespace {

class Variables final : public Catalog {
 public:
  explicit Variables(const std::filesystem::path& path, Retention retention = Retention::pinned)
      : Catalog(path), blob_(store_of(path).open(path, retention, label("/"))) {
    const auto reader = blob_->reader();
    auto header = about(label("/"), [&] {
      return read_header([&](auto at, auto to) { reader->read(at, to, Route::cached); },
                         blob_->bytes());
    });
    attributes = std::move(header.attributes);
    for (auto& variable : header.variables)
      variables_.emplace('/' + variable.name, std::move(variable));
  }

  std::vector<std::string> paths() const override {
    std::vector<std::string> all;
    for (const auto& entry : variables_) all.push_back(entry.first);
    return all;
  }

  /// The last axis of characters spells strings.
  std::optional<DatasetInfo> describe(const std::string& path) const override {
    if (!variables_.contains(path)) return std::nullopt;
    const auto& variable = variables_.at(path);
    DatasetInfo info{.path = path,
                     .type = std::string(variable.dtype ? to_string(*variable.dtype) : "string"),
                     .shape = variable.shape,
                     .stored_bytes = static_cast<std::uint64_t>(element_count(variable.shape) *
                                                                variable.placement.item_bytes),
                     .dims = variable.dims,
                     .attributes = variable.attributes};
    if (variable.dtype || variable.shape.empty()) return info;
    info.shape->pop_back();
    info.dims.pop_back();
    return info;
  }

  Stored values(const std::string& path) const override {
    const auto& variable = variables_.at(path);
    if (!variable.dtype)
      fail<InputError>("{} holds string values, which are not numbers of any dtype", label(path));
    auto stored = stored_in(file, source(path), variable.placement.offset);
    stored.attributes = variable.attributes;
    stored.conventions = Conventions::netcdf;
    for (std::size_t axis = 0; axis < variable.dims.size(); ++axis)
      stored.dimensions[axis].name = variable.dims[axis];
    return stored;
  }

  Texts texts(const std::string& path) const override {
    const auto& variable = variables_.at(path);
    const auto count = element_count(*describe(path)->shape);
    const auto length = variable.shape.empty() ? 1 : variable.shape.back();
    if (variable.dtype || count * std::max<std::int64_t>(length, sizeof(std::string)) > 64 * MiB)
      return nullptr;
    std::string letters(count * length, '\0');
    std::vector<std::byte> spare(gather_bytes);
    if (!letters.empty())
      source(path)->read({{dense_part(Box::whole(variable.shape))}, count * length},
                         reinterpret_cast<std::byte*>(letters.data()), spare, Route::cached);
    auto all = std::make_shared<std::vector<std::string>>();
    for (std::int64_t i = 0; i < count; ++i) {
      // Fortran fills the rows up with spaces.
      auto& text = all->emplace_back(letters.substr(i * length, length).c_str());
      text.erase(text.find_last_not_of(' ') + 1);
    }
    return all;
  }

  Attributes attributes;

 private:
  std::shared_ptr<const Source> source(const std::string& path) const {
    const auto& variable = variables_.at(path);
    const auto dtype = variable.dtype.value_or(DType::uint8);
    return contiguous_source({{.dtype = dtype, .shape = variable.shape, .label = label(path)},
                              blob_,
                              variable.placement,
                              width(dtype) > 1 && std::endian::native == std::endian::little},
                             blob_->bytes(), {{blob_, 0, blob_->bytes()}});
  }

  BlobPtr blob_;
  std::map<std::string, Variable> variables_;
};

}  // namespace
}  // namespace netcdf3

Format netcdf3_format() {
  using netcdf3::Variables;
  using Path = const std::filesystem::path&;
  return {
      .name = "netCDF-3",
      .extensions = {},
      .recognises = netcdf3::recognises,
      .has_attributes = true,
      .has_names = true,
      .open = [](Path file,
                 OpenRequest& request) { return Variables(file, request.retention).open(request); },
      .list_datasets = [](Path file) { return Variables(file).list(); },
      .list_groups =
          [](Path file) {
            return std::vector{GroupInfo{"/", Variables(file).attributes}};
          },
      .open_texts = [](Path file, const std::string& path) { return Variables(file).texts(path); },
      .root_attributes = [](Path file) { return Variables(file).attributes; }};
}

}  // namespace headrace::io
