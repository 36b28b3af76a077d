#include "io/formats/hdf5/filters.hpp"

#include <algorithm>
#include <memory>

#include "io/codecs/chain.hpp"
#include "io/formats/hdf5/library.hpp"
#include "platform/library.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr std::array<std::pair<int, const Codec*>, 8> filter_numbers{{{1, &deflate_codec},
                                                                      {2, &shuffle_codec},
                                                                      {3, &fletcher32_codec},
                                                                      {32000, &lzf_codec},
                                                                      {32001, &blosc_codec},
                                                                      {32004, &lz4_codec},
                                                                      {32008, &bitshuffle_codec},
                                                                      {32015, &zstd_codec}}};

/// libhdf5 does not say how large the result will be, so the room grows until it is enough.
std::size_t transform(Transform step, const Filter& filter, Bytes input, std::size_t& capacity,
                      void*& buffer) {
  constexpr std::size_t largest_chunk = std::size_t{1} << 32;
  for (std::size_t size = 2 * FilterChain::room_bytes(std::ssize(input));; size *= 2) {
    std::unique_ptr<void, herr_t (*)(void*)> room(H5allocate_memory(size, false), H5free_memory);
    if (!room) return 0;
    try {
      const auto result = step(filter, input, {static_cast<std::byte*>(room.get()), size});
      H5free_memory(std::exchange(buffer, room.release()));
      capacity = size;
      return result.size();
    } catch (const OutOfRoom&) {
      if (size > largest_chunk) throw;
    }
  }
}

/// Returns 0 for a failure.
template <std::size_t Number>
std::size_t run_filter(unsigned flags, std::size_t count, const unsigned* parameters,
                       std::size_t bytes, std::size_t* capacity, void** buffer) {
  const auto& codec = *filter_numbers[Number].second;
  const auto step = (flags & H5Z_FLAG_REVERSE) != 0 ? codec.decode : codec.encode;
  try {
    return step == nullptr
               ? 0
               : transform(step, {&codec, {parameters, parameters + count}},
                           {static_cast<const std::byte*>(*buffer), bytes}, *capacity, *buffer);
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
             "%s", error.what());
    return 0;
  }
}

template <std::size_t... Number>
bool register_all(std::index_sequence<Number...> /*numbers*/) {
  for (const auto& [entry, run] : {std::pair(filter_numbers[Number], &run_filter<Number>)...}) {
    const auto& [number, codec] = entry;
    if (number < H5Z_FILTER_RESERVED) continue;  // It has those.
    const H5Z_class2_t filter{
        H5Z_CLASS_T_VERS, number, codec->encode != nullptr, 1, codec->name.data(), nullptr,
        nullptr,          run};
    check<ResourceError>(H5Zregister(&filter), "libhdf5's filters");
  }
  return true;
}

}  // namespace

const Codec* codec_of_filter(int number) {
  // Without their libraries, these two are left to their plugins.
  if (const auto* codec = number == 32013 ? &zfp_codec : number == 32026 ? &blosc2_codec : nullptr)
    return platform::finding({}, codec->library).usable ? codec : nullptr;
  const auto* found =
      std::ranges::find(filter_numbers, number, &std::pair<int, const Codec*>::first);
  return found != filter_numbers.end() ? found->second : nullptr;
}

int filter_number(const Codec& codec) {
  const auto* found =
      std::ranges::find(filter_numbers, &codec, &std::pair<int, const Codec*>::second);
  if (found == filter_numbers.end()) fail<ProgramError>("HDF5 has no filter for {}", codec.name);
  return found->first;
}

void register_filters() {
  [[maybe_unused]] static const bool done =
      register_all(std::make_index_sequence<filter_numbers.size()>());
}

}  // namespace headrace::io::hdf5
