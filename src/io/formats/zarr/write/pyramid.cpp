#include "io/formats/zarr/write/pyramid.hpp"

#include <cmath>
#include <cstring>

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "io/arrays/scratch.hpp"
#include "io/formats/results/axes.hpp"
#include "io/formats/results/checks.hpp"

namespace headrace::io::zarr {
namespace {

/// An axis of this length is halved no further.
constexpr std::int64_t thumbnail_length = 64;

/// OME-Zarr wants time, then channels, and then two or three axes of space.
std::vector<std::string> types_of(const std::vector<graph::Axis>& axes) {
  std::vector<std::string> types(axes.size(), "space");
  for (std::size_t i = 0; i + 2 < axes.size(); ++i) {
    const auto name = lower_case(axes[i].name);
    const bool is_time = name == "t" || name == "time";
    if (name == "z" && i + 3 != axes.size())
      throw ProgramError("an OME-Zarr image has its axes in the order t, c, z, y, x; transpose it");
    if (is_time || name == "c" || name == "channel" || i + 3 < axes.size())
      types[i] = i == 0 && (is_time || axes.size() == 5) ? "time" : "channel";
  }
  if (std::ranges::count(types, "channel") > 1) types[0] = "time";
  if (std::ranges::count(types, "channel") > 1)
    throw ProgramError(
        "an OME-Zarr image of five axes has time, channels and three of space, in that order");
  return types;
}

/// The mean of each block, of which those at the ends may be smaller. Integers are rounded.
template <class T>
void shrink(const T* from, const Shape& steps, const Shape& extent, const Shape& factors,
            const Shape& smaller, T* to) {
  using Sum =
      std::conditional_t<std::is_integral_v<T>,
                         std::conditional_t<sizeof(T) == 8, __int128_t, std::int64_t>, double>;
  const auto last = extent.size() - 1;
  const auto pairs = factors[last] == 2 ? extent[last] / 2 : 0;
  std::vector<Sum> sums(smaller[last]);
  Shape row(extent.size());
  Shape within(extent.size());
  do {
    std::ranges::fill(sums, 0);
    int shift = 1;  // Of the number of elements in a sum. One that has no neighbour counts twice.
    for (std::size_t axis = 0; axis < last; ++axis) shift += static_cast<int>(factors[axis]) - 1;
    do {
      const auto* line = from;
      for (std::size_t axis = 0; axis < last; ++axis)
        line += std::min(row[axis] * factors[axis] + within[axis], extent[axis] - 1) * steps[axis];
      for (std::int64_t i = 0; i < pairs; ++i)
        sums[i] += static_cast<Sum>(line[2 * i]) + static_cast<Sum>(line[2 * i + 1]);
      for (auto i = pairs; i < smaller[last]; ++i) sums[i] += 2 * static_cast<Sum>(line[pairs + i]);
    } while (advance(within, factors, last));
    std::ranges::fill(within, 0);
    for (const auto sum : sums) {
      if constexpr (std::is_integral_v<T>) {
        *to++ = static_cast<T>((sum + (Sum{1} << (shift - 1)) - 1 + (sum >> shift & 1)) >> shift);
      } else {
        *to++ = static_cast<T>(sum / (1 << shift));
      }
    }
  } while (advance(row, smaller, last));
}

template <class... Types>
void shrink_one_of(DType dtype, const std::byte* from, const Shape& steps, const Shape& extent,
                   const Shape& factors, const Shape& smaller, std::byte* to) {
  if (dtype == DType::boolean) dtype = DType::uint8;
  ((dtype == dtype_of<Types>() ? shrink(reinterpret_cast<const Types*>(from), steps, extent,
                                        factors, smaller, reinterpret_cast<Types*>(to))
                               : void()),
   ...);
}

NewArray next_level(const NewArray& level, const std::vector<std::string>& types,
                    const std::string& path) {
  NewArray next = level;
  next.output.path = path;
  next.attributes.clear();
  next.is_result = false;
  auto& [shape, chunks, shards, has_prefix, separator] = next.chunking;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (types[axis] != "space" || shape[axis] <= thumbnail_length ||
        (chunks[axis] % 2 != 0 && chunks[axis] < shape[axis]))
      continue;
    shape[axis] = ceil_div(shape[axis], 2);
    chunks[axis] = std::min(chunks[axis], shape[axis]);
    if (!shards.empty())
      shards[axis] =
          std::min(round_up(shards[axis], chunks[axis]), round_up(shape[axis], chunks[axis]));
  }
  next.output.shape = shape;
  next.output.chunks = chunks;
  return next;
}

/// OME-Zarr spells them out.
std::string unit_name(const std::string& units) {
  const std::map<std::string, std::string> names{
      {"nm", "nanometer"}, {"um", "micrometer"}, {"µm", "micrometer"}, {"mm", "millimeter"},
      {"m", "meter"},      {"s", "second"},      {"ms", "millisecond"}};
  return names.contains(units) ? names.at(units) : units;
}

}  // namespace

Json Image::attributes(int version) const {
  auto own = multiscale;
  if (version == 3) return {{"ome", {{"version", "0.5"}, {"multiscales", Json::array({own})}}}};
  own["version"] = "0.4";
  return {{"multiscales", Json::array({own})}};
}

Image plan_image(const graph::NodePtr& node, std::string_view name, StorageOptions options,
                 graph::Compute compute) {
  const auto rank = node->shape.size();
  if (rank < 2 || rank > 5 || element_count(node->shape) == 0 || is_complex(node->dtype) ||
      node->dtype == DType::float16) {
    fail<ProgramError>(
        "--pyramid takes integers, float32 or float64 with two to five axes, not {} of shape {}",
        to_string(node->dtype), to_string(node->shape));
  }
  Image image{node_path(name), {}, {{"type", "mean"}}};
  check_labels(options, *node, image.path);
  const auto axes = labelled_axes(node, rank, options);
  const auto types = types_of(axes);
  const bool is_volume = rank > 2 && types[rank - 3] == "space" && node->shape[rank - 3] > 1;
  for (std::size_t axis = options.chunks.empty() && options.shard_shape.empty() ? 0 : rank;
       axis < rank; ++axis)
    options.chunks.push_back(types[axis] != "space" ? 1 : is_volume ? 64 : 512);
  auto& first = image.levels.emplace_back(plan_array(node, image.path + "/0", options));
  first.output.working_bytes = 2 * round_up(byte_count(first.output.chunks, node->dtype), 64);

  std::vector<std::string> names;
  std::vector<double> scale(rank, 1);
  std::vector<double> translation(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    const auto usual =
        types[i] == "space" ? std::string(1, "xyz"[rank - 1 - i]) : types[i].substr(0, 1);
    Json axis{{"name", names.emplace_back(axes[i].name.empty() ? usual : axes[i].name)},
              {"type", types[i]}};
    if (std::ranges::count(names, names.back()) > 1)
      fail<ProgramError>("two axes of the image are named {}; give --dims",
                         printable(names.back()));
    const auto spacing = spacing_of(axes[i], compute);
    if (spacing && !spacing->units.empty() && spacing->units.find(' ') == std::string::npos)
      axis["unit"] = unit_name(spacing->units);
    if (spacing) std::tie(scale[i], translation[i]) = std::pair(spacing->step, spacing->first);
    image.multiscale["axes"].push_back(axis);
  }
  first.dims = names;
  while (true) {
    const auto number = image.levels.size();
    image.multiscale["datasets"].push_back(
        {{"path", std::to_string(number - 1)},
         {"coordinateTransformations",
          Json::array({{{"type", "scale"}, {"scale", scale}},
                       {{"type", "translation"}, {"translation", translation}}})}});
    auto next = next_level(image.levels.back(), types, fmt::format("{}/{}", image.path, number));
    const auto& shape = image.levels.back().output.shape;
    if (next.output.shape == shape && number == 1 && shape.back() > thumbnail_length &&
        first.output.chunks.back() < shape.back() && first.output.chunks.back() % 2 == 1)
      throw ProgramError("the chunks of a pyramid need even lengths, so that they can be halved");
    if (next.output.shape == shape) return image;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (next.output.shape[axis] != shape[axis])
        translation[axis] += std::exchange(scale[axis], 2 * scale[axis]) / 2;
    }
    image.levels.push_back(std::move(next));
  }
}

PyramidSink::PyramidSink(const Image& image, std::vector<std::unique_ptr<Sink>> sinks,
                         const std::filesystem::path& folder)
    : image_(image),
      sinks_(std::move(sinks)),
      chunk_bytes_(image.levels[0].output.working_bytes / 2),
      file_(nameless_file(folder)) {}

std::int64_t PyramidSink::write(const Shape& space, const Box& box, const std::byte* from,
                                std::span<std::byte> spare) {
  auto stored = sinks_[0]->write(space, box, from, spare);
  for (const auto& cell : Grid::regular(space, image_.levels[0].output.chunks).cells_in(box))
    stored += pass_on(0, box, from, cell, spare);
  return stored;
}

void PyramidSink::add_encoded(const Shape& origin, Bytes chunk) {
  const auto& array = image_.levels[0].output;
  std::vector<std::byte> decoding(2 * FilterChain::room_bytes(chunk_bytes_));
  std::vector<std::byte> spare(array.layout({}).spare_bytes);
  const Box box{origin, array.chunks};
  pass_on(0, box, array.pipeline.decode(chunk, 0, decoding, {}).data(),
          intersection(box, Box::whole(array.shape)), spare);
}

std::int64_t PyramidSink::pass_on(std::size_t level, const Box& box, const std::byte* from,
                                  const Box& cell, std::span<std::byte> spare) {
  if (level + 1 == sinks_.size()) return 0;
  const auto& next = image_.levels[level + 1].output;
  const auto item = width(next.dtype);
  Shape factors;
  Box part = cell;
  Box whole{{}, next.chunks};
  for (std::size_t axis = 0; axis < next.shape.size(); ++axis) {
    factors.push_back(next.shape[axis] == image_.levels[level].output.shape[axis] ? 1 : 2);
    part.start[axis] /= factors[axis];
    part.extent[axis] = ceil_div(part.extent[axis], factors[axis]);
    whole.start.push_back(part.start[axis] - part.start[axis] % next.chunks[axis]);
  }
  whole = intersection(whole, Box::whole(next.shape));
  const auto parts = spare.first(chunk_bytes_);
  const auto steps = pitches(box.extent);
  shrink_one_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                std::uint32_t, std::uint64_t, float, double>(
      next.dtype, from + (dot(cell.start, steps) - dot(box.start, steps)) * item, steps,
      cell.extent, factors, part.extent, parts.data());

  const auto bytes = byte_count(part.extent, next.dtype);
  const std::pair key(level, whole.start);
  std::unique_lock lock(mutex_);
  auto& waiting = waiting_[key];
  if (waiting.parts.empty()) {
    if (free_offsets_.empty()) free_offsets_.push_back(std::exchange(end_, end_ + chunk_bytes_));
    waiting.offset = free_offsets_.back();
    free_offsets_.pop_back();
  }
  waiting.parts.push_back(part);
  const auto at = waiting.offset + std::exchange(waiting.taken_bytes, waiting.taken_bytes + bytes);
  lock.unlock();
  file_.write(at, parts.first(bytes));
  lock.lock();
  if ((waiting.written_bytes += bytes) < byte_count(whole.extent, next.dtype)) return 0;
  const auto done = waiting_.extract(key).mapped();
  lock.unlock();

  file_.read(done.offset, parts.first(done.written_bytes));
  auto* const chunk = &spare[chunk_bytes_];
  const auto* source = parts.data();
  const auto chunk_steps = pitches(whole.extent);
  for (const auto& each : done.parts) {
    std::vector<Stride> loops;
    const auto own_steps = pitches(each.extent);
    for (std::size_t axis = 0; axis < own_steps.size(); ++axis)
      loops.push_back({each.extent[axis], own_steps[axis], chunk_steps[axis]});
    copy_strided(source,
                 chunk + (dot(each.start, chunk_steps) - dot(whole.start, chunk_steps)) * item,
                 simplify(std::move(loops)), item);
    source += byte_count(each.extent, next.dtype);
  }
  lock.lock();
  free_offsets_.push_back(done.offset);
  lock.unlock();
  const auto stored =
      sinks_[level + 1]->write(next.shape, whole, chunk, spare.subspan(2 * chunk_bytes_));
  return stored + pass_on(level + 1, whole, chunk, whole, spare);
}

}  // namespace headrace::io::zarr
