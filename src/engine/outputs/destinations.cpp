#include "engine/outputs/destinations.hpp"

#include <algorithm>
#include <climits>
#include <thread>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "engine/outputs/copied_part.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/checks/checks.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"
#include "io/formats/format.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/surroundings.hpp"
#include "io/remote/stand_in.hpp"
#include "io/remote/traffic.hpp"
#include "io/store/tree.hpp"
#include "plan/tile/division.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// The same for every spelling of a path.
fs::path identity_of(const fs::path& path) {
  std::error_code error;
  auto identity = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : identity;
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

/// Another packing would give the stored numbers of an output that stays packed another meaning.
void require_own_packing(const graph::Node& values, const Attributes& given) {
  const auto description = graph::description_of(values);
  if (!description || !description->stays_packed || description->attributes.applied.empty()) return;
  for (const auto name : packing_attributes) {
    if (!given.contains(name)) continue;
    fail<ProgramError>(
        "this output stays packed as its input is, so a {} of its own would change its values; "
        "store decode_cf(x), or raw(x) for the stored numbers",
        name);
  }
}

/// Floats that come from unpacked values would be scaled twice if they took their input's packing.
void refuse_packing_again(const graph::NodePtr& values, const Attributes& given) {
  if (!is_inexact(values->dtype)) return;
  const Packing ours(given, values->dtype);
  if ((ours.scale == 1 && ours.offset == 0) ||
      std::ranges::none_of(graph::in_dependency_order({values}), &graph::Node::is_unpacked))
    return;
  for (const auto& input : graph::stored_inputs({values})) {
    if (const auto theirs = input->packing();
        theirs.scale == ours.scale && theirs.offset == ours.offset) {
      fail<ProgramError>(
          "the scale_factor and add_offset of {} have been applied already, so they would change "
          "this output's values; leave them out, or compute on raw(x)",
          input->label);
    }
  }
}

/// Eight files take plain writes as fast as a mapping does.
bool gains_by_mapping(const io::OutputArray& array) {
  const auto& least = array.shards.empty() ? array.shape : array.shards.back().extent;
  return array.chunks.empty() && array.shards.size() < 8 &&
         byte_count(least, array.dtype) >= io::large_array_bytes;
}

std::function<void()> waiting_for(const fs::path& name, const RunOptions& options) {
  return [&, waited = false]() mutable {
    if (options.stop.stop_requested()) throw Cancelled();
    if (!std::exchange(waited, true) && options.on_wait) options.on_wait(name);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
}

std::string renamed(std::string text, const fs::path& path, const fs::path& name) {
  const auto old = printable(path.native());
  const auto at = text.find(old);
  return at == std::string::npos ? text : text.replace(at, old.size(), printable(name.native()));
}

io::StorageOptions storage_options(const SaveOptions& given) {
  io::StorageOptions options{given.compress, given.chunks,    given.dims,
                             given.attrs,    given.overwrite, given.shards};
  std::ranges::transform(given.coords, std::back_inserter(options.coords), output_coordinate);
  options.zarr_format = given.zarr_format;
  options.shard_shape = given.shard_shape;
  options.pyramid = given.pyramid;
  options.program = given.program;
  return options;
}

}  // namespace

io::OutputCoordinate output_coordinate(const Coordinate& given) {
  if (const auto* numbers = std::get_if<Array>(&given.values))
    return {given.name, given.dims, numbers->shape(), node_of(*numbers)};
  const auto& attribute = std::get<Attribute>(given.values);
  const auto* texts = std::get_if<std::vector<std::string>>(&attribute.values);
  return {given.name, given.dims, attribute.shape, nullptr,
          texts != nullptr ? std::make_shared<const std::vector<std::string>>(*texts) : nullptr};
}

std::unique_ptr<io::FileLock> lock_file(const fs::path& file, const RunOptions& options) {
  return std::make_unique<io::FileLock>(file, waiting_for(file, options));
}

Destinations::Destinations(const std::vector<Output>& outputs, Overflow overflow, fs::path scratch)
    : overflow_(overflow), stand_ins_(std::move(scratch)) {
  for (const auto& output : outputs) {
    const auto values = graph::as_array(node_of(output.array_));
    const bool to_file = output.sink_ == nullptr && !output.memory_;
    // Readers of images know nothing of packing.
    const bool may_stay_packed =
        to_file && io::format_to_write(io::without_secrets(output.file_)).has_attributes &&
        !output.options_.pyramid;
    if (may_stay_packed) require_own_packing(*values, output.options_.attrs);
    if (may_stay_packed) refuse_packing_again(values, output.options_.attrs);
    const auto& node = roots_.emplace_back(may_stay_packed ? graph::as_stored(values) : values);
    graph::require_usable(*node);
    if (output.sink_ != nullptr) {
      auto layout = io::memory_layout(node->dtype, node->shape);
      if (const auto* held = dynamic_cast<const Source*>(output.sink_))
        layout.gpu = held->layout().gpu;
      layout.in_memory = output.sink_->mutable_data() != nullptr && !layout.gpu;
      memories_.push_back({node, {}, layout, {std::shared_ptr<void>(), output.sink_}});
      scratch_ = output.file_;
      are_held_ = true;
    } else {
      output.memory_ ? add_memory(node, *output.memory_, output.on_gpu_)
                     : add_dataset(node, output);
    }
  }
  for (auto& file : files_) {
    io::mark_inherited(file.whole);
    file.transaction->describe(file.whole);
  }
  check_overlaps();
}

void Destinations::add_memory(const graph::NodePtr& node, std::span<std::byte> bytes, bool on_gpu) {
  if (std::ssize(bytes) != byte_count(node->shape, node->dtype) ||
      reinterpret_cast<std::uintptr_t>(bytes.data()) % item_bytes(real_dtype(node->dtype)) != 0) {
    fail<ProgramError>("an array of {} {} needs {} aligned bytes, and was given {}",
                       to_string(node->dtype), to_string(node->shape),
                       byte_count(node->shape, node->dtype), bytes.size());
  }
  if (on_gpu && !bytes.empty()) {
    const auto lent = backends::gpus().front()->lent(bytes, node->dtype, node->shape, {});
    lent->check_unchanged();
    return memories_.push_back({node, bytes, lent->layout(), lent});
  }
  memories_.push_back({node, bytes, io::memory_layout(node->dtype, node->shape),
                       std::make_shared<io::MemorySink>(bytes.data(), node->dtype)});
}

void Destinations::add_dataset(const graph::NodePtr& node, const Output& output) {
  const auto given = io::without_secrets(output.file_);
  const auto name = printable(given.string());
  const auto& format = io::format_to_write(given);
  const auto place = format.is_folder ? io::without_last_slashes(given) : given;
  const bool is_remote = io::is_url(place);
  const auto path = io::follow_links(io::stand_in_for(place, stand_ins_));
  if (is_remote && !format.is_folder && output.options_.shards > 1)
    fail<ProgramError>("{}: a file in a bucket can have no --shards; for many objects, write Zarr",
                       name);
  if (!path.has_filename() || path.filename().native().size() > NAME_MAX)
    fail<ProgramError>("'{}' cannot be the name of a file", name);
  if (std::error_code absent;
      !fs::is_directory(io::folder_of(path), absent) && absent != std::errc::permission_denied)
    fail<ProgramError>("{}: its folder does not exist", name);

  if (!place.has_extension() && (is_remote ? place.parent_path().extension() == ".zarr"
                                           : io::is_array_folder(path.parent_path())))
    fail<ProgramError>("{} would be an HDF5 file in a Zarr store; for an array, write {}:/{}", name,
                       printable(place.parent_path().string()),
                       printable(place.filename().string()));

  const auto identity = identity_of(path);
  auto file = std::ranges::find(files_, identity, &File::identity);
  if (file == files_.end()) {
    file = files_.insert(file, {path, identity, is_remote ? place : path});
    if (is_remote && !format.is_folder)
      file->remote = std::make_unique<io::RemoteFile>(place, path);
    file->options.is_uploaded = is_remote;
    file->transaction = format.begin(file->remote ? path : file->name, compute_labels);
  }
  file->options.allow_copy |= output.options_.allow_copy;
  file->options.sync |= output.options_.sync;
  auto options = storage_options(output.options_);
  options.is_copy = output.copied_ != nullptr;
  if (options.is_copy) options.unlimited = output.options_.unlimited;
  options.pyramid |= options.is_copy && output.copied_->is_level && format.is_folder;
  if (!format.has_names && !output.options_.file_attrs.empty())
    fail<ProgramError>("{} is of the format {}, in which a file has no attributes", name,
                       format.name);
  if (format.has_names && !options.is_copy && !options.pyramid) {
    options.companions = io::output_companions(node, options);
    if (file->whole.inherited.empty())
      file->whole.inherited = io::inherited_file_attributes(
          node, options, lower_case(place.extension().string()).starts_with(".nc"));
  }
  file->whole.given.merge(io::checked_file_attributes(output.options_.file_attrs));
  file->whole.replaces_all |= output.options_.replace_file;
  under_its_name(*file, [&] {
    switch (options.is_copy ? output.copied_->kind : CopiedPart::Kind::numbers) {
      case CopiedPart::Kind::numbers: return file->transaction->add(node, output.dataset_, options);
      case CopiedPart::Kind::texts:
        return file->transaction->add_texts(output.copied_->texts, output.dataset_, options);
      case CopiedPart::Kind::group: return file->transaction->add_group(output.dataset_, options);
    }
  });
}

void Destinations::under_its_name(const File& file, const std::function<void()>& action) {
  if (!file.remote) return action();
  try {
    action();
  } catch (const ProgramError& error) {
    throw ProgramError(renamed(error.what(), file.path, file.name));
  } catch (const ResourceError& error) {
    throw ResourceError(renamed(error.what(), file.path, file.name));
  }
}

bool Destinations::uses_network() const {
  return std::ranges::any_of(files_, [](const File& file) { return file.options.is_uploaded; }) ||
         std::ranges::any_of(graph::in_dependency_order(roots_), [](const graph::NodePtr& node) {
           const auto* input = node->as<graph::Input>();
           return input != nullptr && input->source && input->source->layout().is_remote;
         });
}

std::int64_t Destinations::uploads() const {
  std::int64_t count = 0;
  for (const auto& file : files_) {
    if (!file.options.is_uploaded) continue;
    std::int64_t bytes = 0;
    for (const auto& result : file.transaction->results()) bytes += result.array->bytes();
    count += file.remote ? io::FileUpload::requests_for(bytes) : file.transaction->files();
  }
  return count;
}

void Destinations::check_overlaps() const {
  if (memories_.empty()) return;
  std::vector<std::span<const std::byte>> taken;
  for (const auto& node : graph::in_dependency_order(roots_)) {
    const auto* input = node->as<graph::Input>();
    if (input != nullptr) taken.push_back(input->source->memory());
  }
  for (const auto& memory : memories_) {
    if (memory.bytes.data() == nullptr) continue;
    if (std::ranges::any_of(taken, [&](auto other) { return overlap(memory.bytes, other); })) {
      fail<ProgramError>("an output's memory overlaps that of an input or of another output");
    }
    taken.emplace_back(memory.bytes);
  }
}

fs::path Destinations::folder() const {
  return files_.empty() ? scratch_ : io::folder_of(files_[0].path);
}

std::vector<fs::path> Destinations::files() const {
  std::vector<fs::path> paths(files_.size());
  std::ranges::transform(files_, paths.begin(), &File::path);
  return paths;
}

bool Destinations::is_on_host() const {
  return std::ranges::all_of(
      memories_, [](const Memory& each) { return each.layout.in_memory && !each.layout.gpu; });
}

bool Destinations::includes(const fs::path& file) const {
  return std::ranges::count(files_, identity_of(file), &File::identity) != 0;
}

void Destinations::lock_files(const RunOptions& options, std::set<fs::path>& swept) {
  for (const auto& memory : memories_) {
    if (memory.bytes.data() == nullptr && !memory.bytes.empty())
      throw ProgramError("an output's address is null");
  }
  // All runs lock in one order, so no two can wait for each other.
  std::map<fs::path, File*> in_order;
  for (auto& file : files_) in_order[file.options.is_uploaded ? file.name : file.identity] = &file;
  for (const auto& entry : in_order) {
    auto& file = *entry.second;
    if (swept.insert(file.identity.parent_path()).second)
      io::remove_leftovers(io::folder_of(file.path));
    const auto wait = waiting_for(file.name, options);
    file.file_lock = std::make_unique<io::FileLock>(file.path, wait);
    file.transaction->claim_store(*file.file_lock, wait);
    if (file.remote)
      file.remote->fetch_old(io::format_to_write(file.name).has_names, file.options.allow_copy);
  }
  check_inputs_among_files();
}

/// That another run got there first is no fault of the input's.
void Destinations::check_inputs_among_files() const {
  if (files_.empty()) return;
  for (const auto& input : graph::stored_inputs(roots_)) {
    try {
      if (input->files.size() == 1) input->source->check_unchanged();
    } catch (const InputError& error) {
      if (!includes(input->files[0])) continue;  // The run reports it, if it reads it.
      fail<ResourceError>("{}, as it does when a run adds to it; open it anew, and try again",
                          error.what());
    }
  }
}

void Destinations::survey() {
  for (auto& file : files_) {
    under_its_name(file, [&] {
      for (const auto& warning : file.transaction->survey())
        warnings_.push_back(renamed(warning, file.path, file.name));
    });
  }
}

void Destinations::record(const std::string& settings, const std::vector<std::uint64_t>& seeds) {
  for (auto& file : files_) file.transaction->record(settings, seeds);
}

std::vector<plan::Output> Destinations::planned_for(const plan::Machine& machine) {
  std::vector<plan::Output> planned;
  planned.reserve(roots_.size());
  for (const auto& memory : memories_) planned.push_back({memory.node, memory.layout});
  for (auto& file : files_) {
    for (const auto& [array, node, wants_shards] : file.transaction->results()) {
      if (machine.ranks > 1) array->shards.clear();
      // Hosts that map one file write back each other's parts of its pages.
      array->mapped =
          machine.maps_outputs && gains_by_mapping(*array) && (machine.ranks == 1 || wants_shards);
      planned.push_back({node, array->layout(file.name)});
      if (machine.ranks == 1) continue;
      auto& layout = planned.back().layout;
      layout.joint = joint_of(*array);
      if (layout.joint != Joint::anyhow) continue;
      // It is first written to memory, and so takes no encoded chunks.
      layout.coding.reset();
      layout.chunk_form.clear();
    }
  }
  const auto checked = graph::with_checks(roots_of(planned), overflow_);
  for (std::size_t i = 0; i < planned.size(); ++i) planned[i].node = checked[i];
  return planned;
}

std::string Destinations::identity() const {
  Digest digest;
  for (const auto& file : files_) {
    digest.add(file.path.filename().native());
    file.transaction->identify(digest);
  }
  return digest.hex();
}

void Destinations::share_with(exec::Communicator& communicator, const plan::Plan& plan) {
  joint_.emplace(communicator);
  auto output = memories_.size();
  for (auto& file : files_) {
    for (const auto& result : file.transaction->results()) {
      joint_->add(*file.transaction, result, plan::written_boxes(plan, output++), file.path,
                  file.options.sync);
    }
  }
}

std::vector<Sink*> Destinations::open(const std::stop_token& stop, io::Checkpoints* checkpoints,
                                      std::int64_t spare_bytes) {
  std::vector<Sink*> sinks;
  for (std::size_t number = 0; holds_files() && number < files_.size(); ++number) {
    auto& file = files_[number];
    file.options.checkpoints = joint_ ? nullptr : checkpoints;
    file.options.number = number;
    file.options.spare_bytes = spare_bytes;
    std::ranges::copy(file.transaction->create(*file.file_lock, file.options, stop),
                      std::back_inserter(sinks));
  }
  if (joint_) sinks = joint_->open(sinks, checkpoints);
  for (auto memory = memories_.rbegin(); memory != memories_.rend(); ++memory)
    sinks.insert(sinks.begin(), memory->sink.get());
  return sinks;
}

void Destinations::finish() {
  if (joint_) joint_->finish();
  if (!holds_files()) return;
  // A kill while files take their last form would lose the checkpoints, so the slow part is first.
  const auto synced = std::ranges::find_if(
      files_, [](const File& file) { return file.transaction->pending().synced(); });
  if (synced != files_.end() && synced->options.checkpoints != nullptr)
    synced->options.checkpoints->sync_files();
  for (auto& file : files_) file.transaction->finish();
  for (auto& file : files_) {
    if (file.remote) file.remote->send(file.file_lock->temporary());
  }
}

void Destinations::publish() {
  if (!holds_files()) return;
  for (auto& file : files_) file.transaction->pending().check_unchanged();
  // An object that has been replaced cannot be brought back, so those come last.
  std::vector<File*> in_order(files_.size());
  std::ranges::transform(files_, in_order.begin(), [](File& file) { return &file; });
  std::ranges::stable_sort(in_order, {}, [](const File* file) { return file->remote != nullptr; });
  const io::Traffic::Scope patient({}, io::Traffic::patience());
  for (std::size_t done = 0; done < in_order.size(); ++done) {
    try {
      const auto& file = *in_order[done];
      file.remote ? file.remote->publish() : file.transaction->pending().publish();
    } catch (const Error&) {
      while (done-- > 0) {
        const auto& file = *in_order[done];
        file.remote ? file.remote->withdraw() : file.transaction->pending().withdraw();
      }
      throw;
    }
  }
  // With or without --resume, what was kept for these files is of no more use.
  for (const auto& file : files_) io::remove_resume_folder(io::resume_folder_of(file.path));
}

}  // namespace headrace
