#pragma once

#include <headrace/batch.hpp>

#include "exec/ranks/communicator.hpp"

namespace headrace {

/// A rank's place among those on its node.
struct LocalRank {
  int number = 0;
  int neighbours = 1;  ///< With itself.
  int cores = 1;       ///< Those of its affinity mask, each divided among the ranks that have it.
};

struct RanksAccess {
  static exec::Communicator& communicator(const Ranks& ranks);
  static const LocalRank& local_rank(const Ranks& ranks);
};

/// Where the part for MPI was found. It does not start MPI. Throws ResourceError.
std::string mpi_library_path();

}  // namespace headrace
