#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "storage/hdf5/readers.hpp"

namespace headrace::storage::hdf5 {
namespace {

/// Behind an external link this is not the file that was opened.
File file_of(const Dataset& dataset) {
  const Handle file(check(H5Iget_file_id(dataset.id), dataset.label));
  void* handle = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle), dataset.label);
  const int descriptor = ::fcntl(*static_cast<int*>(handle), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail<ResourceError>("{}: {}", dataset.label, system_message(errno));
  return {descriptor, dataset.label};
}

template <class Word, class Swap>
void swap_words(std::byte* data, std::int64_t bytes, Swap swap) {
  for (std::int64_t at = 0; at < bytes; at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, data + at, sizeof word);
    word = swap(word);
    std::memcpy(data + at, &word, sizeof word);
  }
}

void swap_bytes(std::byte* data, std::int64_t bytes, std::int64_t word_bytes) {
  if (word_bytes == 2)
    swap_words<std::uint16_t>(data, bytes, [](auto w) { return __builtin_bswap16(w); });
  if (word_bytes == 4)
    swap_words<std::uint32_t>(data, bytes, [](auto w) { return __builtin_bswap32(w); });
  if (word_bytes == 8)
    swap_words<std::uint64_t>(data, bytes, [](auto w) { return __builtin_bswap64(w); });
}

}  // namespace

DatasetReader::DatasetReader(Dataset dataset, ElementType element)
    : dataset_(std::move(dataset)),
      element_(std::move(element)),
      layout_{.dtype = element_.dtype,
              .shape = *dataset_.shape,
              .chunks = dataset_.chunks,
              .label = dataset_.label},
      item_bytes_(width(element_.dtype)),
      file_(file_of(dataset_)),
      opened_(file_.status()) {
  // Where libhdf5 would leave the elements untouched, h5py gives zeros.
  H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  check(H5Pfill_value_defined(dataset_.creation, &defined), layout_.label);
  check(H5Pget_fill_time(dataset_.creation, &time), layout_.label);
  if (defined == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER &&
      element_.encoding != Encoding::other) {
    check(H5Pget_fill_value(dataset_.creation, dataset_.type, fill_.data()), layout_.label);
  }
}

std::int64_t DatasetReader::read(const Region& region, std::byte* to,
                                 std::span<std::byte> scratch) const {
  std::int64_t stored = 0;
  try {
    stored = read_stored(region, to, scratch);
  } catch (const InputError& error) {
    check_unchanged();
    fail<InputError>("{}: {}", layout_.label, error.what());
  }
  if (element_.encoding == Encoding::swapped) {
    swap_bytes(to, region.count * item_bytes_, width(real_dtype(layout_.dtype)));
  }
  if (layout_.dtype == DType::boolean) {  // Kernels rely on 0 and 1.
    std::transform(to, to + region.count, to,
                   [](std::byte b) { return std::min(b, std::byte{1}); });
  }
  return stored;
}

void DatasetReader::check_unchanged() const {
  const auto now = file_.status();
  if (now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec ||
      (now.st_nlink == 0 && opened_.st_nlink > 0)) {
    fail<InputError>("{}: the file has changed since it was opened", layout_.label);
  }
}

void DatasetReader::fill(std::span<const Part> parts, std::byte* to) const {
  const Shape nowhere(layout_.shape.size());
  for (const auto& part : parts) {
    copy_strided(fill_.data(), to + part.offset * item_bytes_, loops_of(part, nowhere),
                 item_bytes_);
  }
}

std::int64_t DatasetReader::read_chunks(
    const Region& region, const std::function<std::int64_t(const ChunkParts&)>& read) const {
  std::int64_t bytes = 0;
  for_each_chunk(region, layout_.chunks, [&](const ChunkParts& chunk) {
    try {
      bytes += read(chunk);
    } catch (const InputError& error) {
      fail<InputError>("the {} at {} cannot be read: {}",
                       dataset_.chunks.empty() ? "block" : "chunk", to_string(chunk.origin),
                       error.what());
    }
  });
  return bytes;
}

}  // namespace headrace::storage::hdf5
