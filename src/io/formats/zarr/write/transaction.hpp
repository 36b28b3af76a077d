#pragma once

#include "io/formats/transaction.hpp"

namespace headrace::io::zarr {

std::unique_ptr<Transaction> begin(const std::filesystem::path& store, graph::Compute compute);

}  // namespace headrace::io::zarr
