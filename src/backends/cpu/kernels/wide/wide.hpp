// Filters whose time grows little or not at all with their window. Each works on a whole patch.
#pragma once

#include "backends/cpu/kernels/patches.hpp"

namespace headrace::cpu {

class WideFilter : public Patches {
 public:
  std::int64_t workspace_bytes() const override {
    return 2 * padded_bytes_ + row_bytes_ + own_bytes();
  }
  void run(const graph::Launch& launch) const final;

 protected:
  WideFilter(const fn::StencilKernel& kernel, const Target& target, Shape patch);

  /// A patch that has so many results along the filter's one axis, and as many lines as suit a
  /// cache.
  static Shape lines_of(const fn::StencilKernel& kernel, std::int64_t length);

  struct Patch {
    Shape extent;  ///< Of the results.
    // These two have the pitches `steps_`.
    const std::byte* padded;
    std::byte* results;
    std::byte* work;
  };
  virtual void compute(const Patch& patch) const = 0;
  virtual std::int64_t own_bytes() const = 0;

  /// Visits where each line along the longest axis starts, or each group of the lines that lie
  /// along the axes after that one.
  void for_each_line(const Patch& patch, bool in_groups,
                     const std::function<void(std::int64_t)>& visit) const;

  std::size_t axis_ = stencil_.longest_axis();
  Shape patch_;
  Shape padded_ = fn::with_halo(stencil_, patch_);
  Shape steps_ = pitches(padded_);

 private:
  std::int64_t padded_bytes_ = round_up(element_count(padded_) * item_, 64);
  std::int64_t row_bytes_ = round_up(8 * std::min<std::int64_t>(patch_.back(), stored_at_once), 64);
  static constexpr std::int64_t stored_at_once = 4096;
};

std::unique_ptr<Executable> running_filter(const fn::StencilKernel& kernel, const Target& target);
std::unique_ptr<Executable> sliding_rank_filter(const fn::StencilKernel& kernel,
                                                const Target& target);
std::unique_ptr<Executable> transform_filter(const fn::StencilKernel& kernel, const Target& target);

}  // namespace headrace::cpu
