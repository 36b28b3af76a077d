// Where keypoints are few or noisy, all of a frame's pixels place it more exactly than they do.
#pragma once

#include "functions/evaluator.hpp"
#include "functions/imaging/features.hpp"

namespace headrace::fn {

/// The upper two rows of a matrix.
using MotionRows = std::array<std::array<double, 3>, 2>;

struct Estimate {
  MotionRows motion;
  double uncertainty;  ///< In pixels.
};

/// Takes Gauss-Newton steps on the brightness. A frame keeps its motion if that is certain enough
/// already, or if the keypoints contradict the new one. The reference has one frame.
void refine_motions(const NodePtr& frames, const NodePtr& reference, MotionModel model,
                    std::vector<Estimate>& estimates, Evaluator& evaluator);

/// With the shape (frame, 2, 3).
NodePtr motions_node(const std::vector<Estimate>& estimates);

}  // namespace headrace::fn
