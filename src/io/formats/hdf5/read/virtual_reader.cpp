// libhdf5 reads a virtual dataset on one thread, and gives the fill value, with no error, for any
// source that it cannot open or that is too short. So its mappings are made into a mosaic here.
#include <algorithm>
#include <map>

#include "io/arrays/mosaic.hpp"
#include "io/chunked/convert.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "platform/host.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr int most_levels = 8;

/// A regular selection.
struct Hyperslab {
  Lattice lattice;                       ///< Its lengths may be 0.
  std::optional<std::size_t> endless{};  ///< The axis along which it takes whatever there is.
};

/// Nothing if it is not regular.
std::optional<Hyperslab> hyperslab_of(hid_t space, const Shape& extent) {
  if (H5Sget_select_type(space) == H5S_SEL_ALL) return Hyperslab{solid_lattice(extent)};
  if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0)
    return std::nullopt;
  if (H5Sget_simple_extent_ndims(space) != std::ssize(extent))
    throw InputError("a mapping and its dataset differ in their number of axes");
  std::array<std::array<hsize_t, max_rank>, 4> fields{};
  check(H5Sget_regular_hyperslab(space, fields[0].data(), fields[1].data(), fields[2].data(),
                                 fields[3].data()),
        "a mapping");
  Hyperslab slab;
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const bool endless = fields[2][axis] == H5S_UNLIMITED || fields[3][axis] == H5S_UNLIMITED;
    const auto field = [&](std::size_t i) {
      return static_cast<std::int64_t>(fields[i][axis] == H5S_UNLIMITED ? 1 : fields[i][axis]);
    };
    Stripes stripes{field(0), fields[2][axis] == 1 ? field(3) : field(1), field(3)};
    if (!is_addressable({field(0)}) || !is_addressable({field(2), stripes.stride}) ||
        stripes.block < 1 || stripes.block > stripes.stride)
      throw InputError("a mapping is damaged");
    stripes.length = endless ? stripes.count_below(extent[axis]) : field(2) * stripes.block;
    if (endless) slab.endless = axis;
    slab.lattice.push_back(stripes);
  }
  return slab;
}

class Resolver {
 public:
  Resolver(const Request& request, const Field& field)
      : request_(request),
        dataset_(*request.dataset),
        master_(file_of(dataset_.id)),
        layout_{.dtype = *field.dtype, .shape = request.shape(field), .label = request.label()},
        field_(field),
        regular_(field.inner.empty()) {
    if (regular_) std::ranges::copy(fill_value(dataset_, field.in_memory), fill_.begin());
  }

  std::shared_ptr<const Source> resolve(std::string& sources) {
    std::size_t count = 0;
    check(H5Pget_virtual_count(dataset_.creation, &count), "its mappings");
    for (std::size_t i = 0; i < count; ++i) add_mapping(i);
    if (!regular_) {
      require_descriptors();
      Digest digest;
      for (const auto& entry : sources_) {
        if (entry.second) entry.second->identify(digest);
      }
      sources = digest.hex();
      return nullptr;
    }
    layout_.method =
        fmt::format("virtual, with {} source{}", sources_.size(), sources_.size() == 1 ? "" : "s");
    return make_mosaic(layout_, std::move(patches_), fill_);
  }

 private:
  /// libhdf5 keeps every source open, and takes one that it cannot open for a missing one.
  void require_descriptors() const {
    const auto needed = 2 * sources_.size() + 64;
    if (needed <= platform::descriptor_limit()) return;
    fail<ResourceError>(
        "{} maps its {} sources irregularly, so all must be open at once; raise 'ulimit -n' to {}",
        layout_.label, sources_.size(), needed);
  }

  void add_mapping(std::size_t i) {
    const auto name_by = [&](auto get) {
      return fetch_name(
          [&](char* to, std::size_t size) { return get(dataset_.creation, i, to, size); },
          "a mapping");
    };
    const auto file = name_by(H5Pget_virtual_filename);
    const auto path = name_by(H5Pget_virtual_dsetname);
    const Handle mapped(check(H5Pget_virtual_vspace(dataset_.creation, i), "a mapping"));
    if (H5Sget_select_type(mapped) == H5S_SEL_NONE) return;
    const Handle selected(check(H5Pget_virtual_srcspace(dataset_.creation, i), "a mapping"));
    const auto here = hyperslab_of(mapped, *dataset_.shape);
    const bool numbered = source_name(file, 0) != source_name(file, 1) ||
                          source_name(path, 0) != source_name(path, 1);
    if (!numbered || !here || !here->endless)
      return add_patch(source_name(file, 0), source_name(path, 0), here, selected, mapped);

    const auto all = here->lattice[*here->endless];
    for (std::int64_t block = 0; block < all.length / all.block; ++block) {
      Hyperslab one{here->lattice};
      one.lattice[*here->endless] = Stripes::solid(all.index_at(block * all.block), all.block);
      add_patch(source_name(file, block), source_name(path, block), one, selected, mapped);
    }
    // libhdf5 ends the dataset before a last source that is there but cannot be opened.
    try {
      open(source_name(file, all.length / all.block), source_name(path, all.length / all.block));
    } catch (const Absent&) {
      return;
    }
  }

  std::shared_ptr<const Source> open(const std::string& file, const std::string& path) const {
    const auto found = file == "." ? master_ : find_referred(file, master_, "HDF5_VDS_PREFIX");
    const Request request{std::make_shared<const Dataset>(open_file(found), path),
                          request_.members,
                          Retention::cached,
                          request_.allow_missing_sources,
                          request_.depth + 1,
                          request_.whole};
    auto source = open_source(request);
    const auto dtype = source->layout().dtype;
    if (dtype == layout_.dtype || can_widen(dtype, layout_.dtype) || !regular_) return source;
    auto field = request.field();
    field.dtype = layout_.dtype;
    field.in_memory = Handle(H5Tcopy(field_.in_memory));
    field.swapped_in_memory = field_.swapped_in_memory;
    return library_reader(request, std::move(field),
                          fmt::format("its conversion from {}", to_string(dtype)));
  }

  /// Null if it is missing, and that is allowed.
  std::shared_ptr<const Source> source_at(const std::string& file, const std::string& path) {
    const auto [entry, added] = sources_.try_emplace({file, path});
    if (!added) return entry->second;
    try {
      entry->second = open(file, path);
    } catch (const Absent&) {
      if (!request_.allow_missing_sources) throw;
    }
    return entry->second;
  }

  void add_patch(const std::string& file, const std::string& path,
                 const std::optional<Hyperslab>& here, hid_t selected, hid_t mapped) {
    auto source = source_at(file, path);
    if (!source) return;
    const auto& layout = source->layout();
    const auto count =
        here ? element_count(packed_shape(here->lattice)) : H5Sget_select_npoints(mapped);
    if (count == 0) return;
    // A field's own axes are no part of a selection.
    const auto rank = layout.shape.size() -
                      std::min(layout.shape.size(), layout_.shape.size() - dataset_.shape->size());
    const Shape extent(layout.shape.begin(),
                       layout.shape.begin() + static_cast<std::ptrdiff_t>(rank));
    auto there = hyperslab_of(selected, extent);
    if (there) stretch(*there, H5Sget_select_type(selected) == H5S_SEL_ALL, count, layout.label);

    auto needed = extent;
    std::array<hsize_t, max_rank> first{};
    std::array<hsize_t, max_rank> last{};
    if (!there) check(H5Sget_select_bounds(selected, first.data(), last.data()), "a mapping");
    for (std::size_t axis = 0; axis < rank; ++axis)
      needed[axis] = std::max(extent[axis], there ? there->lattice[axis].end()
                                                  : static_cast<std::int64_t>(last[axis] + 1));
    if (needed != extent && !request_.allow_missing_sources) {
      fail<Absent>("{} has the shape {}, and {} is taken from it", layout.label, to_string(extent),
                   to_string(needed));
    }
    regular_ = regular_ && here && there && is_addressable(needed);
    if (!regular_ || element_count(extent) == 0) return;
    if (needed != extent) {
      source = make_mosaic({.dtype = layout_.dtype, .shape = needed, .method = "too short"},
                           {{source, solid_lattice(extent), solid_lattice(extent)}}, fill_);
    }
    patches_.push_back({std::move(source), here->lattice, there->lattice});
  }

  /// Makes a selection that follows the source's size pick `count` elements, as its mapping needs.
  static void stretch(Hyperslab& there, bool all, std::int64_t count, std::string_view label) {
    if (all && !there.lattice.empty()) there.endless = 0;
    auto shape = packed_shape(there.lattice);
    if (there.endless) shape[*there.endless] = 1;
    const auto slice = is_addressable(shape) ? element_count(shape) : 0;
    if (slice == 0 || (there.endless ? count % slice != 0 : count != slice))
      fail<InputError>("the shape of {} does not suit the part that is taken from it", label);
    if (there.endless) there.lattice[*there.endless].length = count / slice;
  }

  const Request& request_;
  const Dataset& dataset_;
  std::filesystem::path master_;
  Layout layout_;
  const Field& field_;
  bool regular_;
  std::array<std::byte, 16> fill_{};
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Source>> sources_;
  std::vector<Patch> patches_;
};

}  // namespace

std::shared_ptr<const Source> virtual_reader(const Request& request, const Field& field,
                                             std::string& sources) {
  if (request.depth > most_levels) throw InputError("virtual datasets lead in a circle");
  Resolver resolver(request, field);
  try {
    return resolver.resolve(sources);
  } catch (const Absent& error) {
    fail<InputError>(
        "{} is virtual, and lacks a source: {}. --allow-missing-sources reads the fill value there",
        request.label(), error.what());
  } catch (const InputError& error) {
    if (request.depth > 0) throw;
    fail<InputError>("{} is virtual, and a source cannot be used: {}", request.label(),
                     error.what());
  }
}

}  // namespace headrace::io::hdf5
