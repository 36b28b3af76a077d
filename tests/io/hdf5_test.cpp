// What h5py cannot write. The other layouts are in oracle/storage_cases.py.
#include <fstream>
#include <numeric>

#include "io/formats/hdf5/library.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

using doctest::Contains;
using io::hdf5::Handle;

/// Writes 0 to 99 as /x, in chunks of 16.
std::vector<int> write_chunked(
    const std::filesystem::path& path,
    const std::function<void(hid_t file_creation, hid_t creation)>& configure) {
  std::vector<int> values(100);
  std::iota(values.begin(), values.end(), 0);
  const io::hdf5::Lock lock;
  const Handle file_creation(H5Pcreate(H5P_FILE_CREATE));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  const hsize_t length = values.size();
  const hsize_t chunk = 16;
  H5Pset_chunk(creation, 1, &chunk);
  configure(file_creation, creation);
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, file_creation, H5P_DEFAULT));
  const Handle dataset(H5Dcreate2(file, "x", H5T_NATIVE_INT,
                                  Handle(H5Screate_simple(1, &length, nullptr)), H5P_DEFAULT,
                                  creation, H5P_DEFAULT));
  REQUIRE(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
  return values;
}

TEST_CASE("edge chunks that are stored unfiltered are read so") {
  const TemporaryFolder folder;
  const auto values = write_chunked(folder / "a.h5", [](hid_t, hid_t creation) {
    H5Pset_shuffle(creation);
    H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
  });
  CHECK(open(folder / "a.h5").to_vector<int>() == values);
}

TEST_CASE("a paged file is read") {
  const TemporaryFolder folder;
  const auto values = write_chunked(folder / "a.h5", [](hid_t file_creation, hid_t creation) {
    H5Pset_file_space_strategy(file_creation, H5F_FSPACE_STRATEGY_PAGE, false, 1);
    H5Pset_deflate(creation, 1);
  });
  CHECK(open(folder / "a.h5").to_vector<int>() == values);
}

TEST_CASE("a damaged index is an error, not a chunk that was never written") {
  const TemporaryFolder folder;
  write_chunked(folder / "a.h5", [](hid_t, hid_t) {});
  std::fstream file(folder / "a.h5", std::ios::in | std::ios::out | std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  file.seekp(static_cast<std::streamoff>(bytes.find("TREE\x01"))) << "FAKE" << std::flush;
  CHECK_THROWS_WITH_AS(sum(open(folder / "a.h5")).item<int>(),
                       Contains("a.h5:/x: the chunk at (0,)"), InputError);
}

TEST_CASE("a file that was rewritten in place can be opened anew") {
  const TemporaryFolder folder;
  save(ones({100}), folder / "a.h5", "x");
  save(full({1000}, 7, DType::int32), folder / "b.h5", "x");
  const auto old = open(folder / "a.h5");
  std::filesystem::copy_file(folder / "b.h5", folder / "a.h5",
                             std::filesystem::copy_options::overwrite_existing);
  CHECK(open(folder / "a.h5").to_vector<int>() == std::vector(1000, 7));
  CHECK_THROWS_AS(old.to_vector<int>(), InputError);
}

TEST_CASE("libhdf5 keeps few of many inputs open, and finds the others even if they were moved") {
  const TemporaryFolder folder;
  constexpr int count = 100;
  const auto open_datasets = [] {
    const io::hdf5::Lock lock;
    return H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_DATASET);
  };
  const auto name = [&](int i) { return folder / "here" / (std::to_string(i) + ".h5"); };
  std::filesystem::create_directory(folder / "here");
  const auto values = write_chunked(name(0), [](hid_t, hid_t creation) {
    const hsize_t chunk = 2;
    H5Pset_chunk(creation, 1, &chunk);
  });
  std::vector<Array> inputs;
  for (int i = 1; i <= count; ++i) {
    std::filesystem::copy_file(name(0), name(i));
    inputs.push_back(open(name(i)));
  }
  CHECK(open_datasets() <= 16);
  std::filesystem::rename(folder / "here", folder / "there");
  std::filesystem::rename(folder / "there/0.h5", folder / "there/1.h5");
  CHECK_THROWS_WITH_AS(inputs[0].to_vector<int>(), Contains("has changed"), InputError);
  for (int i = 1; i < count; ++i) CHECK(inputs[i].to_vector<int>() == values);
}

TEST_CASE("a file that changed since it was opened is an error") {
  const TemporaryFolder folder;
  write_chunked(folder / "a.h5", [](hid_t, hid_t) {});
  const auto x = open(folder / "a.h5");
  SUBCASE("by growing") { std::ofstream(folder / "a.h5", std::ios::app) << "more"; }
  SUBCASE("by being replaced") {
    save(arange(3), folder / "b.h5", "x");
    std::filesystem::rename(folder / "b.h5", folder / "a.h5");
  }
  CHECK_THROWS_WITH_AS(x.to_vector<int>(), Contains("has changed"), InputError);
}

}  // namespace
}  // namespace headrace::test
