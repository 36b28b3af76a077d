#pragma once

#include "core/types/stored.hpp"
#include "io/chunked/output_array.hpp"
#include "io/codecs/chain.hpp"
#include "io/formats/hdf5/netcdf.hpp"

namespace headrace::io::hdf5 {

enum class Role : std::uint8_t {
  result,
  result_and_scale,
  coordinate,  ///< A scale that is only there for the sake of results, as are the next two.
  texts,
  bare_dimension,
  companion,  ///< It is there for their sake too, but is no scale.
};

/// Its path is from `normal_path`, and its shards from `cut_into_shards`.
struct OutputDataset : OutputArray {
  Role role = Role::result;
  Attributes attributes{};
  std::shared_ptr<const std::string> program{};  ///< One more of those, which may be long.
  std::vector<std::string> scales{};             ///< A path for each axis, or none.
  std::vector<std::string> nexus_axes{};
  Texts texts{};
  AxisSet unlimited{};  ///< The axes along which others may extend it, which needs chunks.

  Model model = Model::hdf5;
  bool has_netcdf_fill = false;  ///< Whether its values may hold netCDF's default fill.

  /// Whether a run writes its values.
  bool is_computed() const { return !texts && role != Role::bare_dimension; }
  /// What HDF5 is to give where nothing was written, if anything but zeros. It needs the lock.
  std::optional<FillValue> fill() const;
  bool is_scale() const { return role != Role::result && role != Role::companion; }
  bool is_result() const { return role == Role::result || role == Role::result_and_scale; }
};

struct OutputGroup {
  std::string path;  ///< Empty for the root.
  Attributes attributes;
  bool overwrite = false;  ///< Whether they may replace others.
  Model model = Model::hdf5;
  bool is_own = false;  ///< Whether it is only there for the sake of results.
};

/// The one dataset of a shard's file.
constexpr const char* shard_dataset = "/data";

/// Two to `most` boxes of whole chunks, in C order and as even as can be, or else none. Those of a
/// dataset without chunks are contiguous in it. The last is the smallest.
std::vector<Box> cut_into_shards(const OutputDataset& dataset, std::int64_t most);

}  // namespace headrace::io::hdf5
