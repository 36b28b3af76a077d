#include <headrace/inspect.hpp>

#include "api/access.hpp"
#include "api/output_plan.hpp"
#include "api/ranks.hpp"
#include "api/rates_file.hpp"
#include "api/settings.hpp"
#include "core/errors.hpp"
#include "cpu/blas.hpp"
#include "cpu/fourier.hpp"
#include "cpu/target.hpp"
#include "cuda/device.hpp"
#include "exec/host.hpp"
#include "exec/library.hpp"
#include "exec/pools.hpp"
#include "expr/identity.hpp"
#include "storage/glob.hpp"
#include "storage/hdf5/listing.hpp"

namespace headrace {

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file) {
  return storage::hdf5::list_datasets(file);
}

std::vector<GroupInfo> list_groups(const std::filesystem::path& file) {
  return storage::hdf5::list_groups(file);
}

std::vector<std::filesystem::path> find_files(const std::filesystem::path& pattern) {
  return storage::expand_glob(pattern, {});
}

std::string fingerprint(const std::vector<Array>& arrays, std::string_view text) {
  return digest_of(expr::fingerprint(nodes_of(arrays), expr::Inputs::by_state).append(text));
}

Reliance reliance_on(const Array& input, const Array& other) {
  auto reliance = Reliance::none;
  for (const auto& theirs : stored_inputs({node_of(other)})) {
    for (const auto& ours : stored_inputs({node_of(input)})) {
      if (ours->datasets.contains(theirs->id)) return Reliance::dataset;
      const auto next = ours->datasets.lower_bound({theirs->id.device, theirs->id.inode});
      if (next != ours->datasets.end() && next->device == theirs->id.device &&
          next->inode == theirs->id.inode)
        reliance = Reliance::file;
    }
  }
  return reliance;
}

std::vector<Finding> inspect_machine() {
  std::vector<Finding> findings{
      {"cpu", true,
       fmt::format("{} threads, {} loops", threads_of({}), cpu::supported_targets().front()->name)},
      {"host memory", true, format_bytes(exec::free_host_bytes()) + " free"},
      {"HDF5", true, storage::hdf5::library_version()},
      {"TBB", true, exec::tbb_version()},
      exec::finding("OpenBLAS", cpu::blas_version),
      exec::finding("FFTW", cpu::fftw_version),
      exec::finding("MPI", mpi_library_path),
  };
  for (auto& finding : cuda::inspect()) findings.push_back(std::move(finding));
  const auto cache = completed({}).cache;
  findings.push_back({"kernel cache", !cache.empty(),
                      cache.empty() ? "set HEADRACE_CACHE or HOME" : printable(cache.string())});
  const auto rates = rates_path(cache);
  const bool measured = load_rates(cache).has_value();
  auto detail = printable(rates.string());
  if (std::error_code absent; !measured) {
    detail = (exists(rates, absent) ? detail + " is damaged or from another version; " : "") +
             "auto uses defaults until `headrace bench` has run";
  }
  findings.push_back({"measured rates", measured, detail});
  return findings;
}

std::string_view version() { return HEADRACE_VERSION; }

}  // namespace headrace
