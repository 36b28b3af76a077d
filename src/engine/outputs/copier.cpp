// Turns all that a file holds into outputs.
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <headrace/engine.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "engine/outputs/copied_part.hpp"
#include "graph/inputs.hpp"
#include "io/formats/format.hpp"
#include "io/formats/open.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/checks.hpp"
#include "io/remote/url.hpp"

namespace headrace {

class Copier {
 public:
  Copier(std::filesystem::path source, std::filesystem::path target, CopyOptions options)
      : source_(std::move(source)),
        target_(std::move(target)),
        options_(std::move(options)),
        from_(io::normal_path(options_.from)),
        reader_(io::format_to_read(source_)),
        writer_(io::format_to_write(target_)) {
    const auto& save = options_.save;
    if (io::format_described_by(options_.from) != nullptr &&
        !std::ranges::count(reader_.extensions, source_.extension().native()))
      throw ProgramError(
          "raw bytes have nothing to copy but their values; for those, evaluate 'y = x'");
    if (!save.dims.empty() || !save.attrs.empty() || !save.coords.empty() || save.pyramid)
      throw ProgramError(
          "a copy keeps its names and attributes, and is no pyramid; for those, evaluate 'y = x'");
  }

  std::vector<Output> outputs() {
    std::vector<DatasetInfo> datasets;
    std::ranges::copy_if(reader_.list_datasets(source_), std::back_inserter(datasets),
                         [&](const DatasetInfo& info) { return is_wanted(info.path); });
    for (const auto& oddity : reader_.list_oddities != nullptr ? reader_.list_oddities(source_)
                                                               : std::vector<io::Oddity>()) {
      if (is_wanted(oddity.path.substr(0, oddity.path.rfind('@'))) && !is_left_out(oddity.path))
        refuse(oddity.path, oddity.what);
    }
    if (!writer_.has_names && datasets.size() > 1)
      fail<ProgramError>("{} can hold only one array, so name one, as in {}",
                         printable(target_.string()), label(datasets[0].path));
    if (reader_.list_groups != nullptr) groups_ = reader_.list_groups(source_);
    keep_version_of_images();
    for (const auto& info : datasets) add_dataset(info);
    for (const auto& group : groups_) {
      if (is_wanted(group.path)) add_group(group);
    }
    for (const auto& given : options_.except) {
      if (!matched_.contains(given) && given.find_first_of("*?[") == std::string::npos)
        fail<ProgramError>("--except names {}, which {} does not hold", printable(given),
                           label(from_));
    }
    if (!refused_.empty()) {
      fail<ProgramError>(
          "{} cannot be copied whole to {}: {}{}; to go on without, give --except {}", label(from_),
          printable(target_.string()),
          fmt::join(std::span(reasons_).first(std::min<std::size_t>(reasons_.size(), 10)), "; "),
          reasons_.size() > 10 ? fmt::format("; and {} more", reasons_.size() - 10) : "",
          printable(refused_[0]));
    }
    if (outputs_.empty())
      fail<InputError>("{} does not exist, or holds nothing to copy", label(from_));
    if (!options_.save.chunks.empty() && !has_used_chunks_)
      fail<ProgramError>("no array has as many axes as the chunks {}",
                         to_string(options_.save.chunks));
    return std::move(outputs_);
  }

 private:
  std::string label(const std::string& path) const {
    return printable(source_.string() + (path.size() > 1 ? ':' + path : ""));
  }

  bool is_left_out(const std::string& path) const {
    return std::ranges::count_if(options_.except, [&](const std::string& given) {
             const auto pattern = given.starts_with('/') ? given : '/' + given;
             const bool matches =
                 pattern == path || ::fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
             if (matches) matched_.insert(given);
             return matches;
           }) > 0;
  }

  bool is_wanted(const std::string& path) const {
    return (path == "/" && !reader_.has_names) ||
           (io::lies_within(path, from_) && !is_left_out(path));
  }

  void refuse(const std::string& path, std::string_view reason) {
    refused_.push_back(path);
    reasons_.push_back(fmt::format("{} {}", printable(path), reason));
  }

  std::string target_name(const std::string& path, bool is_group) const {
    const auto own = io::normal_path(path);
    const auto name = options_.to.empty() ? own
                                          : io::normal_path(options_.to) +
                                                own.substr(std::min(from_.size(), own.size()));
    // An array without a name gets one, unless it is to be the root of a store.
    return !name.empty() ? name
           : is_group || (writer_.is_folder && (reader_.is_folder || !options_.to.empty()))
               ? "/"
               : "/data";
  }

  /// Without those that belong to the file's own structure.
  Attributes kept_attributes(Attributes attributes, const std::string& path) {
    const bool is_scale = text_of(attributes, "CLASS") == "DIMENSION_SCALE";
    std::erase_if(attributes, [&](const auto& entry) {
      const auto& name = entry.first;
      const bool is_structure =
          name == "CLASS" || name == "NAME"
              ? is_scale
              : io::is_structural(name) || name == "_NCProperties" || name == "_nc3_strict";
      return is_structure || name == "headrace_coordinates" || name == "headrace_inherited" ||
             is_left_out(fmt::format("{}@{}", path, name));
    });
    for (const auto& entry : attributes) {
      const bool has_a_place = writer_.has_attributes || entry.first.starts_with("headrace_") ||
                               (entry.first == "voxel_size" && writer_.name == "MRC");
      if (!has_a_place)
        refuse(fmt::format("{}@{}", path, entry.first),
               "is an attribute, for which there is no place");
    }
    return attributes;
  }

  void add(const Array& array, const std::string& name, const SaveOptions& save, CopiedPart part) {
    outputs_.emplace_back(array, target_, name, save).copied_ =
        std::make_shared<const CopiedPart>(std::move(part));
  }

  void add_group(const GroupInfo& group) {
    if (!group.problem.empty()) throw InputError(group.problem);
    auto save = options_.save;
    save.attrs = kept_attributes(group.attributes, group.path);
    if (writer_.has_names)
      add(Array(0), target_name(group.path, true), save, {CopiedPart::Kind::group});
  }

  void add_dataset(const DatasetInfo& info) {
    if (!info.problem.empty())
      return refuse(info.path, fmt::format("cannot be read ({})", info.problem));
    if (!info.shape) return refuse(info.path, "has no shape");
    auto save = options_.save;
    save.attrs = kept_attributes(info.attributes, info.path);
    if (find_dtype(info.type)) return add_numbers(info, std::move(save));
    if (info.type != "string") return refuse(info.path, fmt::format("holds {} values", info.type));
    auto texts = writer_.has_names ? io::open_texts(source_, info) : io::TextArray();
    if (!texts.texts)
      return refuse(info.path, writer_.has_names ? "holds more than 64 MiB of text" : "holds text");
    save.dims = info.dims;
    if (!save.dims.empty()) save.dims.resize(texts.shape.size());
    save.attrs.erase("_Encoding");
    if (!text_of(save.attrs, "_FillValue").empty())
      refuse(info.path + "@_FillValue", "marks missing text");
    save.attrs.erase("_FillValue");
    add(Array(0), target_name(info.path, false), save, {CopiedPart::Kind::texts, std::move(texts)});
  }

  /// It keeps its chunks unless it is given others, and stays compressed.
  void set_storage(const DatasetInfo& info, SaveOptions& save) {
    const auto rank = info.shape->size();
    has_used_chunks_ |= save.chunks.size() == rank;
    if (save.shard_shape.size() != rank) save.shard_shape.clear();
    if (save.chunks.size() != rank) {
      const auto divides = [](auto shard, auto chunk) { return shard % chunk == 0; };
      const bool has_shards = !save.shard_shape.empty();
      const bool keeps =
          writer_.has_names && reader_.has_names && info.chunks.size() == rank &&
          (!has_shards || std::ranges::equal(save.shard_shape, info.chunks, divides));
      save.chunks = keeps ? info.chunks : Shape();
      if (keeps && !has_shards && writer_.is_folder && save.zarr_format != 2)
        save.shard_shape = info.shards;
    }
    if (save.compress.empty() && writer_.has_names && !writer_.is_folder && !info.filters.empty())
      save.compress = "gzip";
  }

  /// Each version of OME-Zarr belongs to one of Zarr.
  void keep_version_of_images() {
    for (const auto& group : groups_) {
      if (!reader_.is_folder || !writer_.is_folder || !is_wanted(group.path) ||
          !io::describes_an_image(group.attributes))
        continue;
      const int version = group.attributes.contains("ome") ? 3 : 2;
      auto& wanted = options_.save.zarr_format;
      if (wanted == 0) wanted = version;
      if (wanted != version)
        fail<ProgramError>(
            "{} is an OME-Zarr image for Zarr {}; for another version, evaluate 'y = x' with "
            "--pyramid",
            label(group.path), version);
    }
  }

  bool is_level(const DatasetInfo& info) const {
    return std::ranges::any_of(groups_, [&](const GroupInfo& group) {
      return is_wanted(group.path) &&
             io::normal_path(group.path) + '/' == io::group_of(info.path) &&
             io::describes_an_image(group.attributes);
    });
  }

  void add_numbers(const DatasetInfo& info, SaveOptions save) {
    const auto stored = io::open_arrays({source_}, info.path, options_.open);
    const auto decoded = graph::stored_input(stored, compute_labels);
    const auto values = writer_.has_attributes ? graph::raw(decoded) : decoded;
    // A variable that netCDF has not written to its end is given one.
    if (const auto fill = stored->attributes.find("_FillValue");
        writer_.has_attributes && fill != stored->attributes.end() &&
        !info.attributes.contains(fill->first))
      save.attrs.insert(*fill);
    auto axes = graph::axes_of(*values);
    const bool is_a_level = is_level(info);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto own = io::group_of(info.path) + axes[axis].name;
      if (!axes[axis].name.empty() && is_left_out(own)) axes[axis] = {axes[axis].name};
      // The levels of an image have axes of one name and several lengths, which the attributes of
      // their group describe.
      if (is_a_level) axes[axis] = {writer_.is_folder ? axes[axis].name : ""};
      if (writer_.has_names)
        save.dims.push_back(io::is_dimension_name(axes[axis].name) ? axes[axis].name : "");
    }
    set_storage(info, save);
    add(wrap(graph::with_labels(values, {std::move(axes), graph::description_of(*values)})),
        target_name(info.path, false), save, {.is_level = is_a_level});
  }

  std::filesystem::path source_;
  std::filesystem::path target_;
  CopyOptions options_;
  std::string from_;
  const io::Format& reader_;
  const io::Format& writer_;
  std::vector<GroupInfo> groups_;
  std::vector<Output> outputs_;
  std::vector<std::string> refused_;
  std::vector<std::string> reasons_;
  mutable std::set<std::string> matched_;  ///< Those of `except` that have left something out.
  bool has_used_chunks_ = false;
};

std::vector<Output> copies(const std::filesystem::path& source, const std::filesystem::path& target,
                           const CopyOptions& options) {
  return Copier(io::without_secrets(source), io::without_secrets(target), options).outputs();
}

}  // namespace headrace
