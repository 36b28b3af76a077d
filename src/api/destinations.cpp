#include "api/destinations.hpp"

#include <algorithm>

#include "api/access.hpp"
#include "core/errors.hpp"
#include "exec/pools.hpp"
#include "expr/elementwise.hpp"
#include "plan/planner.hpp"
#include "storage/mapping.hpp"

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

}  // namespace

Output::Output(Array array, fs::path file, std::string dataset, SaveOptions options)
    : array_(std::move(array)),
      file_(std::move(file)),
      dataset_(std::move(dataset)),
      options_(std::move(options)) {}

Output::Output(Array array, std::span<std::byte> memory)
    : array_(std::move(array)), memory_(memory) {}

Destinations::Destinations(const std::vector<Output>& outputs) {
  for (const auto& output : outputs) {
    const auto node = expr::as_array(node_of(output.array_));
    output.memory_ ? add_memory(node, *output.memory_) : add_dataset(node, output);
  }
  check_overlaps();
}

void Destinations::add_memory(const expr::NodePtr& node, std::span<std::byte> memory) {
  if (std::ssize(memory) != element_count(node->shape) * width(node->dtype) ||
      reinterpret_cast<std::uintptr_t>(memory.data()) % item_bytes(real_dtype(node->dtype)) != 0) {
    fail<ProgramError>("an array of {} {} needs {} aligned bytes, and was given {}",
                       to_string(node->dtype), to_string(node->shape),
                       element_count(node->shape) * width(node->dtype), memory.size());
  }
  memories_.push_back(memory);
  memory_sinks_.push_back(std::make_unique<storage::MemorySink>(memory.data(), node->dtype));
  planned_.push_back({node, storage::memory_layout(node->dtype, node->shape)});
}

void Destinations::add_dataset(const expr::NodePtr& node, const Output& output) {
  if (!output.file_.has_filename())
    fail<ProgramError>("'{}' cannot be the name of a file", printable(output.file_.string()));
  storage::PendingFile::require_vacant(output.file_);
  storage::hdf5::OutputDataset dataset{storage::hdf5::normal_path(output.dataset_), node->dtype,
                                       node->shape};
  auto pipeline = storage::Pipeline::for_output(output.options_.compress, node->dtype);
  if (!pipeline.filters().empty() && !node->shape.empty() && element_count(node->shape) > 0) {
    dataset.pipeline = std::move(pipeline);
    dataset.chunks = plan::natural_chunks(node);
  }

  const auto identity = identity_of(output.file_);
  auto file = std::ranges::find(files_, identity, &File::identity);
  if (file == files_.end()) file = files_.insert(file, {output.file_, identity});
  for (const auto& other : file->datasets) {
    if ((other.path + '/').starts_with(dataset.path + '/') ||
        dataset.path.starts_with(other.path + '/')) {
      fail<ProgramError>("{} cannot hold both an output {} and an output {}",
                         printable(output.file_.string()), printable(other.path),
                         printable(dataset.path));
    }
  }
  file->outputs.push_back(planned_.size());
  memory_sinks_.emplace_back();
  planned_.push_back({node, {}});
  file->datasets.push_back(std::move(dataset));
}

void Destinations::check_overlaps() const {
  if (memories_.empty()) return;
  std::vector<expr::NodePtr> roots;
  for (const auto& output : planned_) roots.push_back(output.node);
  std::vector<std::span<const std::byte>> taken;
  for (const auto& node : expr::in_dependency_order(roots)) {
    const auto* input = node->as<expr::Input>();
    if (input == nullptr || input->source->data() == nullptr) continue;
    taken.emplace_back(input->source->data(), element_count(node->shape) * width(node->dtype));
  }
  for (const auto memory : memories_) {
    if (std::ranges::any_of(taken, [&](auto other) { return overlap(memory, other); })) {
      fail<ProgramError>("an output's memory overlaps that of an input or of another output");
    }
    taken.emplace_back(memory);
  }
}

std::vector<plan::Output> Destinations::planned_for(const plan::Machine& machine) {
  // One thread is several times slower through a mapping, and each needs room for its pages.
  const bool worth_mapping = std::min(machine.threads, exec::hardware_threads()) >= 8 &&
                             machine.budget.host >= 8 * storage::huge_page_bytes * machine.threads;
  for (auto& file : files_) {
    for (std::size_t i = 0; i < file.outputs.size(); ++i) {
      auto& dataset = file.datasets[i];
      dataset.mapped = worth_mapping && dataset.chunks.empty() &&
                       dataset.bytes() >= storage::hdf5::large_dataset_bytes;
      planned_[file.outputs[i]].layout = dataset.layout(file.path);
    }
  }
  return planned_;
}

fs::path Destinations::folder() const {
  return files_.empty() ? fs::path() : storage::folder_of(files_[0].path);
}

bool Destinations::includes(const fs::path& file) const {
  return std::ranges::count(files_, identity_of(file), &File::identity) != 0;
}

std::vector<Sink*> Destinations::open() {
  std::vector<Sink*> sinks;
  for (const auto& sink : memory_sinks_) sinks.push_back(sink.get());
  for (auto& file : files_) {
    file.open = std::make_unique<storage::hdf5::OutputFile>(file.path, file.datasets);
    for (std::size_t i = 0; i < file.outputs.size(); ++i)
      sinks[file.outputs[i]] = &file.open->sink(i);
  }
  return sinks;
}

void Destinations::finish() {
  for (auto& file : files_) file.open->finish();
}

void Destinations::publish() {
  for (std::size_t done = 0; done < files_.size(); ++done) {
    try {
      files_[done].open->pending().publish();
    } catch (const Error&) {
      while (done-- > 0) files_[done].open->pending().withdraw();
      throw;
    }
  }
}

}  // namespace headrace
