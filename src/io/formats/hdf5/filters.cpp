#include "io/formats/hdf5/filters.hpp"

#include <algorithm>
#include <memory>

#include "io/codecs/chain.hpp"
#include "io/formats/hdf5/library.hpp"

namespace headrace::io::hdf5 {
namespace {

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
  const auto& codec = *all_codecs[Number];
  const auto step = (flags & H5Z_FLAG_REVERSE) != 0 ? codec.decode : codec.encode;
  try {
    return step == nullptr
               ? 0
               : transform(step, {codec.id, {parameters, parameters + count}},
                           {static_cast<const std::byte*>(*buffer), bytes}, *capacity, *buffer);
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
             "%s", error.what());
    return 0;
  }
}

template <std::size_t... Number>
bool register_all(std::index_sequence<Number...> /*numbers*/) {
  for (const auto& [codec, run] : {std::pair(all_codecs[Number], &run_filter<Number>)...}) {
    if (codec->id < H5Z_FILTER_RESERVED) continue;  // It has those.
    const H5Z_class2_t filter{
        H5Z_CLASS_T_VERS, codec->id, codec->encode != nullptr, 1, codec->name.data(), nullptr,
        nullptr,          run};
    check<ResourceError>(H5Zregister(&filter), "libhdf5's filters");
  }
  return true;
}

}  // namespace

void register_filters() {
  [[maybe_unused]] static const bool done =
      register_all(std::make_index_sequence<all_codecs.size()>());
}

}  // namespace headrace::io::hdf5
