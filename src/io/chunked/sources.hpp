// The sources that serve every format. A format says how an array's elements lie among bytes, and
// gets parallel decoding, decoding on a device and direct reads from these.
#pragma once

#include "core/errors.hpp"
#include "io/chunked/flat.hpp"
#include "io/codecs/chain.hpp"
#include "io/store/store.hpp"

namespace headrace::io {

struct ArrayFormat {
  Layout layout;  ///< Its dtype, shape, chunks and label.
  BlobPtr blob;
  /// Of the elements in a decoded chunk, or in all the array if it is in one piece.
  Placement placement{};
  bool swapped = false;  ///< Whether the bytes are in the other order than this machine's.
  /// Holds the value of elements that were never written, where `fill_placement` says. Without it
  /// they are 0.
  std::vector<std::byte> fill{};
  Placement fill_placement{};
};

/// Some of an array's bytes, which lie together in one blob.
struct Extent {
  BlobPtr blob;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// The array's bytes are these, one after another. Without any, it was never written. `span_bytes`
/// is how many there would be.
std::shared_ptr<const Source> contiguous_source(ArrayFormat array, std::int64_t span_bytes,
                                                std::vector<Extent> extents);

struct StoredChunk {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::uint32_t skipped_filters = 0;  ///< A bit for each that was not applied.
  BlobPtr blob{};                     ///< Null if it is the array's own.
  std::int64_t cut_bytes =
      0;  ///< What it may lack at its end, once decoded, for lying past the array's.
};

struct WantedChunk {
  ChunkParts chunk;
  std::optional<StoredChunk> stored{};  ///< Nothing if it was never written.
};

struct ChunkFormat {
  FilterChain filters;
  std::int64_t bytes = 0;  ///< Of a decoded chunk.
  /// Finds where the first ones lie, and returns for how many, which is all unless that would take
  /// many open blobs. Several threads call it at once, and it names the chunk if it throws.
  std::function<std::size_t(std::span<WantedChunk>)> locate;
  bool are_edges_plain =
      false;  ///< Whether the filters leave out chunks that pass the array's end.
  bool is_dense =
      true;  ///< Whether a decoded chunk holds nothing but the array's elements, in C order.
  /// For chunks in blobs of their own: text that changes when one of those does.
  std::function<std::string()> identity{};
  /// For those too: adds what finding the chunk at this origin needs from a network. True if it can
  /// be found at once, and its bytes are not among those needs.
  std::function<bool(const Shape&, Needs&)> foresee{};
};

std::shared_ptr<const Source> chunked_source(ArrayFormat array, ChunkFormat chunks);

/// Adds to an InputError that `action` throws which chunk or block it concerns.
template <class Action>
auto at_chunk(const Shape& origin, Action action, std::string_view kind = "chunk") {
  try {
    return action();
  } catch (const InputError& error) {
    fail<InputError>("the {} at {} cannot be read: {}", kind, to_string(origin), error.what());
  }
}

/// What those two share with a source that reads through a format's own library.
class BlobSource : public Source {
 public:
  const Layout& layout() const final { return array_.layout; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const final;
  void check_unchanged() const override { array_.blob->check_unchanged(); }
  void identify(Digest& digest) const override {
    digest.add_labelled(layout().label, array_.blob->identity());
  }

 protected:
  explicit BlobSource(ArrayFormat array);

  /// Leaves the elements as they are stored. Throws InputError without the array's name.
  virtual std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                                   Route route) const = 0;
  /// Orders what is remote of the region and not yet on its way, all at once. Null if it is local.
  std::shared_ptr<const Needs> order_all(const Region& region) const;
  /// Sets the parts to the value of elements that were never written.
  void fill(std::span<const Part> parts, std::byte* to) const;

  ArrayFormat array_;
};

}  // namespace headrace::io
