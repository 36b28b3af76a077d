// HDF5, and netCDF-4 as netCDF's library sees it.
#include "io/formats/format.hpp"

#include <algorithm>

#include "io/commit/shard_folders.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/labels/planned_dataset.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/nexus.hpp"
#include "io/formats/hdf5/read/input.hpp"
#include "io/formats/hdf5/remote_driver.hpp"
#include "io/formats/hdf5/write/output.hpp"
#include "io/formats/results/surroundings.hpp"

namespace headrace::io {
namespace hdf5 {
namespace {

class FileTransaction final : public Transaction {
 public:
  FileTransaction(std::filesystem::path path, graph::Compute compute)
      : path_(std::move(path)), compute_(compute) {}

  void add(const graph::NodePtr& node, std::string_view name,
           const StorageOptions& options) override {
    if (options.pyramid)
      fail<ProgramError>("{}: --pyramid is for an output that ends in .zarr",
                         printable(path_.string()));
    has_zarr_options_ |= options.zarr_format != 0 || !options.shard_shape.empty();
    admit(plan_result(node, name, options));
  }

  void add_texts(const TextArray& array, std::string_view name,
                 const StorageOptions& options) override {
    admit(plan_texts(array, name, options));
  }

  void add_group(std::string_view name, const StorageOptions& options) override {
    groups_.push_back({normal_path(name), options.attrs, options.overwrite});
  }

  void describe(const FileOptions& options) override { whole_ = options; }

  std::vector<std::string> survey() override {
    old_ = ExistingFile::open(path_, whole_.replaces_all);
    if (old_) {
      std::map<std::string, bool> paths;
      for (auto& [dataset, node, options] : datasets_) {
        dataset.path = old_->path_for(dataset.path, dataset.shape);
        paths[dataset.path] = options.overwrite;
      }
      old_->admit(paths);
      for (const auto& group : groups_) old_->admit(group);
    }
    const auto model = model_of(path_, old_.get());
    auto warnings = add_scales(datasets_, path_, old_.get(), model, compute_);
    add_own_groups();
    if (old_) old_->close();
    for (auto& planned : datasets_) fit_to_model(planned, model);
    for (auto& group : groups_) fit_to_model(group, model);
    if (has_zarr_options_)
      warnings.push_back(
          message_of("{} is no Zarr store, so --zarr-format and --shard-shape are left out",
                     printable(path_.string())));
    const Lock lock;
    for (auto& [dataset, node, options] : datasets_) {
      if (can_have_shards(dataset))
        set_shards(dataset, cut_into_shards(dataset, options.shards), path_);
      // What a chunk holds beyond the dataset's end comes into sight if that is extended.
      if (dataset.unlimited.any()) dataset.padding = dataset.fill().value_or(FillValue());
    }
    return warnings;
  }

  bool replaces() const override { return old_ != nullptr; }

  std::vector<Result> results() override {
    std::vector<Result> all;
    for (auto& [dataset, node, options] : datasets_) {
      if (node) all.push_back({&dataset, node, options.shards > 1 && can_have_shards(dataset)});
    }
    return all;
  }

  void identify(Digest& digest) const override {
    for (const auto& planned : datasets_) {
      const auto& dataset = planned.dataset;
      digest.add(dataset.path);
      digest.add(dataset.chunks);
      for (const auto& filter : dataset.pipeline.filters()) {
        digest.add(Shape{filter_number(*filter.codec)});
        digest.add(Shape(filter.parameters.begin(), filter.parameters.end()));
      }
      for (const auto& shard : dataset.shards) digest.add(shard.extent);
    }
  }

  void record(const std::string& settings, const std::vector<std::uint64_t>& seeds) override {
    for (auto& [dataset, node, options] : datasets_) {
      if (dataset.is_result() && !options.is_copy)
        add_run(dataset.attributes, node, settings, seeds,
                dataset.model == Model::classic ? DType::float64 : DType::uint64);
    }
  }

  std::unique_ptr<RankShard> create_shard(const OutputArray& array,
                                          std::size_t rank) const override {
    return std::make_unique<Shard>(path_, array, rank, old_ ? &old_->file() : nullptr, nullptr);
  }

  std::vector<Sink*> create(const FileLock& lock, const CreateOptions& options,
                            const std::stop_token& stop) override {
    std::vector<OutputDataset> datasets(datasets_.size());
    std::ranges::transform(datasets_, datasets.begin(), &PlannedDataset::dataset);
    file_ = std::make_unique<OutputFile>(lock, old_.get(), datasets, options, stop);
    for (const auto& group : groups_) file_->add(group);
    std::vector<Sink*> sinks;
    for (std::size_t i = 0; i < datasets.size(); ++i) {
      if (datasets_[i].dataset.is_computed()) sinks.push_back(file_->sink(i));
    }
    return sinks;
  }

  Shape places(const OutputArray& array, const Shape& wanted) override {
    const auto found = std::ranges::find_if(
        datasets_, [&](const PlannedDataset& each) { return &each.dataset == &array; });
    return file_->places(found - datasets_.begin(), wanted);
  }

  void finish() override { file_->finish(); }
  PendingFile& pending() override { return file_->pending(); }

 private:
  /// The later attributes of a group take the place of the earlier.
  void add_own_groups() {
    const bool is_new = !old_ || !old_->holds_more();
    std::vector<OutputGroup> own;
    const auto add = [&](const std::string& path, const Attributes& attributes) {
      if (!attributes.empty())
        own.push_back({.path = path, .attributes = attributes, .is_own = is_new});
    };
    if (old_ && is_new) {
      for (auto [path, attributes] : old_->own_groups()) {
        // The signal and the axes that NeXus's attributes name are gone.
        std::erase_if(attributes, [is_nexus = attributes.contains("NX_class")](const auto& entry) {
          return is_nexus && is_of_nexus_group(entry.first);
        });
        add(path, without_inherited(attributes));
      }
    }
    if (is_new) add({}, whole_.inherited);
    for (auto planned = datasets_.rbegin(); is_new && planned != datasets_.rend(); ++planned) {
      const auto& [path, axes] = std::tie(planned->dataset.path, planned->dataset.nexus_axes);
      const auto slash = path.rfind('/');
      if (!axes.empty()) add(path.substr(0, slash), nexus_group(path.substr(slash + 1), axes));
    }
    add({}, whole_.given);
    groups_.insert(groups_.begin(), own.begin(), own.end());
  }

  void admit(PlannedDataset result) {
    for (const auto& other : datasets_) {
      const auto& [a, b] = std::minmax(other.dataset.path, result.dataset.path);
      if (lies_within(b, a))
        fail<ProgramError>("{} cannot hold both an output {} and an output {}",
                           printable(path_.string()), printable(a), printable(b));
    }
    datasets_.push_back(std::move(result));
  }

  std::filesystem::path path_;
  graph::Compute compute_;
  std::vector<PlannedDataset> datasets_;
  std::vector<OutputGroup> groups_;
  FileOptions whole_;
  bool has_zarr_options_ = false;
  std::unique_ptr<ExistingFile> old_;
  std::unique_ptr<OutputFile> file_;
};

template <auto Function, class... Arguments>
auto reading(const std::filesystem::path& file, Arguments... arguments) {
  return with_remote_failures([&] { return Function(file, arguments...); });
}

}  // namespace
}  // namespace hdf5

Format hdf5_format() {
  return {
      .name = "HDF5",
      .extensions = {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".nxs", ".mat", ".cxi"},
      .recognises = [](std::string_view start) { return start.starts_with("\x89HDF\r\n\x1a\n"); },
      .has_attributes = true,
      .has_names = true,
      .open = hdf5::reading<hdf5::open_variable, OpenRequest&>,
      .list_datasets = hdf5::reading<hdf5::list_datasets>,
      .list_groups = hdf5::reading<hdf5::list_groups>,
      .list_part = hdf5::reading<hdf5::list_part, const Subtree&>,
      .open_texts = hdf5::reading<hdf5::open_texts, const std::string&>,
      .root_attributes = hdf5::reading<hdf5::root_attributes>,
      .list_oddities = hdf5::reading<hdf5::list_oddities>,
      .begin = [](const std::filesystem::path& file,
                  graph::Compute compute) -> std::unique_ptr<Transaction> {
        return std::make_unique<hdf5::FileTransaction>(file, compute);
      },
      .library_version = hdf5::library_version};
}

}  // namespace headrace::io
