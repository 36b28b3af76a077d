// The one table of the flags that the command line, job files and Python share.
#include <charconv>
#include <headrace/jobs.hpp>

#include "core/errors.hpp"
#include "io/codecs/chain.hpp"
#include "jobs/specs.hpp"

namespace headrace {
namespace jobs {
namespace {

using Values = std::vector<std::string>;
using Setter = std::function<void(JobOptions&, const Values&)>;

bool to_switch(const std::string& text) {
  const auto word = lower_case(text);
  for (const auto& [on, off] :
       {std::pair("true", "false"), {"yes", "no"}, {"on", "off"}, {"1", "0"}}) {
    if (word == on || word == off) return word == on;
  }
  fail<ProgramError>("it is true or false, not '{}'", printable(text));
}

template <int Most>
int to_count(const std::string& text) {
  int count = 0;
  const auto* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > Most)
    fail<ProgramError>("it is a number from 1 to {}, not '{}'", Most, printable(text));
  return count;
}

Overflow to_overflow(const std::string& text) {
  const auto word = lower_case(text);
  if (word != "error" && word != "wrap")
    fail<ProgramError>("it is error or wrap, not '{}'", printable(text));
  return word == "wrap" ? Overflow::wrap : Overflow::error;
}

int to_zarr_format(const std::string& text) {
  if (text != "2" && text != "3") fail<ProgramError>("it is 2 or 3, not '{}'", printable(text));
  return text == "2" ? 2 : 3;
}

DType to_packed_dtype(const std::string& text) {
  for (const auto dtype : {DType::int8, DType::int16, DType::int32}) {
    if (lower_case(text) == to_string(dtype)) return dtype;
  }
  fail<ProgramError>("it is int8, int16 or int32, not '{}'", printable(text));
}

// These two are checked at once, so that a slip of the keys does not fail every item of a job.

std::string checked_codec(const std::string& text) {
  io::FilterChain::for_output(text, DType::uint8);
  return text;
}

std::string checked_chunks(const std::string& text) {
  if (!text.empty()) parse_chunks(text);
  return text;
}

/// Sets the member that a chain of pointers leads to. A list counts as its items, with commas.
template <class Convert, class... Members>
Setter one(Convert convert, Members... members) {
  return [=](JobOptions& options, const Values& values) {
    (options.*....*members) = convert(fmt::format("{}", fmt::join(values, ",")));
  };
}

Setter all(Values JobOptions::*member) {
  return [=](JobOptions& options, const Values& values) { options.*member = values; };
}

struct FlagRow {
  JobFlag flag;
  Setter set;
};

const std::vector<FlagRow>& flag_rows() {
  using J = JobOptions;
  using E = EngineOptions;
  using S = SaveOptions;
  constexpr std::identity text;
  static const std::vector<FlagRow> rows{
      {{"stack", "NAME", "Inputs", "Joins that input's files along a new first axis", true},
       all(&J::stacked)},
      {{"overflow", "RULE", "Inputs",
        "error (the default), or wrap to let integers wrap around and NaN become 0"},
       one(to_overflow, &J::engine, &E::overflow)},
      {{"allow-missing-sources", "", "Inputs",
        "Reads the fill value where a virtual dataset lacks a source"},
       one(to_switch, &J::open, &OpenOptions::allow_missing_sources)},
      {{"compress", "CODEC", "Outputs",
        "none, gzip:4, zstd:3, lz4 or bitshuffle-lz4; by default zstd for Zarr, else none"},
       one(checked_codec, &J::save, &S::compress)},
      {{"chunks", "SHAPE", "Outputs", "Such as 1,256,256; -1 is a whole axis"},
       one(checked_chunks, &J::chunks)},
      {{"shards", "N", "Outputs", "Writes N files at once, behind a virtual dataset"},
       one(to_count<128>, &J::save, &S::shards)},
      {{"zarr-format", "VERSION", "Outputs",
        "2 or 3; by default that of the store, or 3 for a new one"},
       one(to_zarr_format, &J::save, &S::zarr_format)},
      {{"shard-shape", "SHAPE", "Outputs", "Groups a Zarr array's chunks into files of this shape"},
       one(checked_chunks, &J::shard_shape)},
      {{"pyramid", "", "Outputs", "Writes an OME-Zarr image, with all its levels"},
       one(to_switch, &J::save, &S::pyramid)},
      {{"dims", "NAME=a,b", "Outputs", "Names the axes of an output", true}, all(&J::dims)},
      {{"attr", "NAME.KEY=VALUE", "Outputs",
        "Gives an output an attribute, or with the name / its file", true},
       all(&J::attributes)},
      {{"pack", "DTYPE", "Outputs",
        "Stores floats as int8, int16 or int32, with a scale and an offset"},
       one(to_packed_dtype, &J::pack)},
      {{"overwrite", "", "Outputs", "Allows replacing a dataset that exists"},
       one(to_switch, &J::save, &S::overwrite)},
      {{"allow-copy", "", "Outputs", "Allows copying a file of over 1 GiB in order to add to it"},
       one(to_switch, &J::save, &S::allow_copy)},
      {{"sync", "", "Outputs", "Waits until a new file is on the disk"},
       one(to_switch, &J::save, &S::sync)},
      {{"device", "DEVICE", "Resources", "auto (the default), cpu, cuda[:N] or opencl[:N]"},
       one(text, &J::engine, &E::device)},
      {{"host-memory", "SIZE", "Resources",
        "A hard budget, such as 512MiB; by default half of what is free"},
       one(parse_bytes, &J::engine, &E::host_memory_bytes)},
      {{"device-memory", "SIZE", "Resources", "The same for the GPU"},
       one(parse_bytes, &J::engine, &E::device_memory_bytes)},
      {{"scratch", "DIR", "Resources", "Where intermediates that exceed the budget go"},
       one(with_home, &J::engine, &E::scratch)},
      {{"trust-input", "", "Resources", "Lets a GPU decode zstd, where it may not notice damage"},
       one(to_switch, &J::engine, &E::trust_input)},
      {{"follow", "", "Batches",
        "Keeps up with a program that is writing an input, until that closes it"},
       one(to_switch, &J::follow)},
      {{"resume", "", "Batches", "Keeps checkpoints, and goes on from one if it is there"},
       one(to_switch, &J::resume)},
      {{"mpi", "", "Batches", "Shares the work among the ranks of mpirun or srun"},
       one(to_switch, &J::mpi)},
      {{"strict", "", "Reports", "Makes warnings errors"}, one(to_switch, &J::engine, &E::strict)},
      {{"explain", "", "Reports", "Prints the plan, and computes only what that needs"},
       one(to_switch, &J::explain)},
      {{"json", "", "Reports", "Prints results, warnings and a report as one object"},
       one(to_switch, &J::json)},
      {{"trace", "FILE", "Reports", "Writes a timeline that Perfetto opens"}, one(text, &J::trace)},
      {{"table", "FILE", "Reports", "Gathers the printed results of all items in a CSV file"},
       one(with_home, &J::table)},
      {{"threads", "N", "Overrides", "Workers"}, one(to_count<1024>, &J::engine, &E::threads)},
      {{"streams", "N", "Overrides", "Tiles in flight on the GPU"},
       one(to_count<1024>, &J::engine, &E::streams)},
      {{"tile", "SIZE", "Overrides", "The size of a tile of the widest array"},
       one(parse_bytes, &J::engine, &E::tile_bytes)},
      {{"block-threads", "N", "Overrides", "Threads in a GPU's block or work-group"},
       one(to_count<1024>, &J::engine, &E::block_threads)},
  };
  return rows;
}

}  // namespace
}  // namespace jobs

void JobOptions::set(std::string_view name, const std::vector<std::string>& values) {
  std::string flag(name);
  std::ranges::replace(flag, '_', '-');
  std::vector<std::string> names;
  for (const auto& row : jobs::flag_rows()) {
    if (names.emplace_back(row.flag.name) != flag) continue;
    try {
      if (row.flag.repeats || !values.empty()) row.set(*this, values);
      return;
    } catch (const ProgramError& error) {
      fail<ProgramError>("{}: {}", front_end() == FrontEnd::command ? "--" + flag : printable(name),
                         error.what());
    }
  }
  fail<ProgramError>("'{}' is no option{}", printable(name), jobs::nearest_or_all(flag, names));
}

SaveOptions JobOptions::with_shapes() const {
  auto options = save;
  if (!chunks.empty()) options.chunks = jobs::parse_chunks(chunks);
  if (!shard_shape.empty()) options.shard_shape = jobs::parse_chunks(shard_shape);
  return options;
}

std::vector<JobFlag> job_flags() {
  std::vector<JobFlag> flags;
  for (const auto& row : jobs::flag_rows()) flags.push_back(row.flag);
  return flags;
}

}  // namespace headrace
