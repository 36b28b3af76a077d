// The layout of a packet: a head, the chunks as they are stored, and three tables.
//
// This file is also compiled into CUDA kernels, as text, so it includes nothing.

/// Some stored bytes of the packet, and their place among its decoded chunks.
struct PacketBlock {
  unsigned from;
  unsigned stored_bytes;
  unsigned to;
  unsigned bytes;
};

/// A strided copy from a decoded chunk to the piece. All of it counts elements.
struct PacketPart {
  static constexpr int most_loops = 4;

  unsigned chunk;
  unsigned count;
  int from;
  int to;
  /// From the innermost. Those that are not needed have a count of 0.
  struct {
    unsigned count;
    int from;
    int to;
  } loops[most_loops];  // NOLINT(modernize-avoid-c-arrays): kernels have no std::array.
};

struct PacketHead {
  struct Table {
    unsigned at;  ///< In bytes from the head.
    unsigned count;
  };

  Table blocks;          ///< To decompress.
  Table copies;          ///< Blocks that are stored as they are.
  Table parts;           ///< To place, after that.
  unsigned first_block;  ///< How many blocks the tile's packets before this one have.
  unsigned to;           ///< Where the piece starts in the tile, in elements.
};
