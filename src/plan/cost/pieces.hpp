// Estimates what a pass costs when it is cut into given pieces. Only the ratios between estimates
// matter: they trade system calls and launches against cache misses and chunks decoded again.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// How an operand that is streamed meets its store.
struct Flow {
  const Operand* operand = nullptr;
  const Layout* layout = nullptr;
  Shape domain;
  std::vector<Cuts> chunks;  ///< Along each axis of the domain. An array in one piece is one chunk.
  std::vector<std::size_t> inside_out;  ///< Those axes, by their strides in the store.

  /// The axis along which neighbours lie closest in the store, and whether a later one varies.
  std::size_t innermost() const;
  bool is_transposed() const;

  bool decodes() const { return layout->codec_ns_per_byte > 0; }
  std::int64_t chunk_bytes() const { return element_count(layout->chunks) * operand->item_bytes; }
};

/// For each operand that is read or written piece by piece.
std::vector<Flow> flows_of(const Pass& pass, const std::vector<Store>& stores);

/// The decoded bytes of the largest chunk that any of them must handle whole, or 0.
std::int64_t largest_coded_chunk(const std::vector<Flow>& flows);

/// How many times over the flow's data is read: 1 if the pieces follow its chunks.
double repetition(const Flow& flow, const Grid& pieces);

/// How many contiguous stretches of the store the pieces are made of.
double stretches(const Flow& flow, const Grid& pieces);
/// How many bytes lie between the starts of neighbouring ones.
std::int64_t stretch_pitch(const Flow& flow, const Grid& pieces);
/// What moving and decoding all the pieces takes one core.
double flow_ns(const Flow& flow, const Grid& pieces);
/// How many chunks the flow decodes or encodes, counting each time.
double chunks_handled(const Flow& flow, const Grid& pieces);

/// Their decoded bytes.
double coded_bytes(const Flow& flow, const Grid& pieces);

/// Of the operand over the whole domain, without the axes along which it is broadcast.
std::int64_t whole_bytes(const Pass& pass, const Operand& operand);

/// What the kernel takes one CPU core for each element.
double arithmetic_ns(const Pass& pass);

/// About the most chunks that one piece touches.
std::int64_t chunks_in_a_piece(const Flow& flow, const Grid& pieces);

class CostModel {
 public:
  CostModel(const Pass& pass, const std::vector<Flow>& flows);

  /// The time that all workers together spend.
  double nanoseconds(const Grid& pieces) const;

 private:
  const Pass& pass_;
  const std::vector<Flow>& flows_;
  double compute_ns_;
};

}  // namespace headrace::plan
