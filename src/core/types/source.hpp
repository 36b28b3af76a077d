// What the graph, the planner and the scheduler know of stored arrays. `storage` implements it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "core/digest.hpp"
#include "core/types/packet.hpp"

namespace headrace {
namespace io {
struct Needs;
}

/// How the ranks of a job can write an output between them.
enum class Joint : std::uint8_t {
  anyhow,    ///< Each fills its own copy in memory, and the copies are then united.
  in_boxes,  ///< Each writes one box of it, in the file or as a shard.
};

/// How an array is stored: all that the planner needs, without opening anything.
struct Layout {
  DType dtype = DType::float64;
  Shape shape{};
  Shape chunks{};  ///< Empty if the array is in one piece.
  /// What it costs to decode or encode a byte. If not 0, chunks can only be handled whole.
  double codec_ns_per_byte = 0;
  std::int64_t spare_bytes = 0;  ///< What one call of `read` or `write` needs.
  /// If not 0, a write of less than this costs nearly as much as one of this size.
  std::int64_t page_bytes = 0;
  bool in_memory = false;
  std::optional<int> gpu{};  ///< The one in whose memory it is instead.
  std::string label{};       ///< "run.h5:/t", printable.
  std::string method{};      ///< How the bytes move, for `--explain`.
  /// Those that an input is joined from, or the even stretches of an output that can be written
  /// without taking turns.
  std::int64_t files = 1;
  std::optional<Coding> coding{};  ///< If a device may be able to decode or encode its chunks.
  double stored_share = 1;         ///< At most this share of an input's bytes is left in its files.
  Joint joint = Joint::anyhow;
  std::array<std::byte, 16> padding{};  ///< The element that an output's chunks have past its end.
  bool is_remote = false;               ///< Whether any of an input comes over a network.
  /// Arrays that have the same one store a chunk alike. Empty unless it is worth handing that on.
  std::string chunk_form{};
};

/// Through the system's file cache, or around it.
enum class Route : std::uint8_t { cached, direct };

/// Any number of threads may read at once.
class Source {
 public:
  virtual ~Source() = default;

  virtual const Layout& layout() const = 0;
  /// The array in C order, up to its last element that may be read, if it is in any memory.
  virtual std::span<const std::byte> memory() const { return {}; }
  /// Fills the region's places in `to`, and no others, in this machine's byte order. Returns how
  /// many stored bytes that read.
  virtual std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                            Route route) const = 0;
  /// Puts the region's chunks in a packet of the layout's coding, and returns how many stored bytes
  /// that read. Nothing if only `read` will do, which is also the one to report damage.
  virtual std::optional<std::int64_t> fetch(const Region& /*region*/, Packet& /*packet*/,
                                            Route /*route*/) const {
    return std::nullopt;
  }
  /// If its layout has a chunk form: verifies the chunk that starts here, leaves it in `room` as it
  /// is stored, and returns that. Empty if only `read` will do, as for `fetch`.
  virtual std::span<const std::byte> copy_chunk(const Shape& /*origin*/,
                                                std::span<std::byte> /*room*/,
                                                std::span<std::byte> /*spare*/,
                                                Route /*route*/) const {
    return {};
  }
  /// False if the region's one element would have to come from a disk. Asking may change that.
  virtual bool is_cached(const Region& /*element*/) const { return true; }
  /// Adds what reading the region will take from a network. Throws InputError.
  virtual void foresee(const Region& /*region*/, io::Needs& /*needs*/) const {}
  /// Throws if what was opened is no longer what is stored.
  virtual void check_unchanged() const {}
  /// Adds what differs if the values do, and is the same in another process: the state of its
  /// files, or else the values themselves.
  virtual void identify(Digest& digest) const;
};

/// Any number of threads may write at once, to boxes that do not overlap.
class Sink {
 public:
  virtual ~Sink() = default;

  /// The array in C order, if it is in any memory.
  virtual std::byte* mutable_data() { return nullptr; }
  /// Writes a box of the array, regarded as having the shape `space`, and returns how many bytes
  /// that stored. A chunked array takes only its own shape, and only whole chunks.
  virtual std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                             std::span<std::byte> spare) = 0;
  /// If its layout has a coding or a chunk form: the chunk that starts here, as it is stored.
  virtual void write_encoded(const Shape& origin, std::span<const std::byte> chunk);
};

}  // namespace headrace
