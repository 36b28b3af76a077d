// The attributes that an output gets, in any format that has some.
#pragma once

#include "io/formats/transaction.hpp"

namespace headrace::io {

/// Whether it ties a dataset to the structure of an HDF5 file.
bool is_structural(std::string_view name);

/// Whether a group with these is an OME-Zarr image.
bool describes_an_image(const Attributes& attributes);

/// What of an array's attributes still holds in another file.
Attributes inherited_attributes(const graph::Node& node);
/// Those, those of the options, and how it was made. Throws ProgramError.
Attributes result_attributes(const graph::NodePtr& node, const StorageOptions& options);
Attributes with_program(Attributes attributes, const std::shared_ptr<const std::string>& program);
/// Adds what `Transaction::record` is given. The node may be null.
void add_run(Attributes& attributes, const graph::NodePtr& node, const std::string& settings,
             const std::vector<std::uint64_t>& seeds, DType seeds_dtype = DType::uint64);

/// Whether it has the stored numbers of a variable in which netCDF's default marks what is missing.
bool has_netcdf_fill(const graph::Node& node);

/// Throws ProgramError unless a file can have them.
Attributes checked_file_attributes(Attributes attributes);

}  // namespace headrace::io
