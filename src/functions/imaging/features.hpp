// SIFT and what is done with its records, which sift.inc describes.
#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

constexpr std::int64_t keypoint_bytes = 16;

/// As float32 around 0, scaled by each frame's range, unless a few pixels stand so far out that
/// they would hide the rest.
NodePtr with_unit_contrast(const NodePtr& frames);

/// From real (frame, row, column) to (frame, slot, byte). If `for_alignment`, each part of a frame
/// gives only its strongest, and a large frame's finest octaves are left out.
NodePtr feature_records(const NodePtr& frames, bool for_alignment);

/// For each of (frame, descriptor, element), among (descriptor, element), in one float dtype. It
/// has the shape (frame, 3, descriptor): the number of the nearest, its squared distance and the
/// next's.
NodePtr nearest_descriptors(const NodePtr& queries, const NodePtr& references);

/// The numbers are those of matching.inc.
enum class MotionModel : std::uint8_t { translation = 1, rigid, affine };

/// For each frame the upper two rows of its matrix, how many matches agree with that, how many
/// there are, and its uncertainty in pixels. Both arrays are real, and the reference has one frame.
NodePtr fitted_motions(const NodePtr& frames, const NodePtr& reference, MotionModel model,
                       std::uint64_t seed);

}  // namespace headrace::fn
