// A kernel whose code is written once, for every device, in a file that codegen/source.hpp could
// take. A GPU's compiler gets that as text. For the CPU it is compiled beforehand, and each worker
// is a launch of one block with one thread, so its loops over threads become plain loops.
//
// The file defines `Arguments`: five addresses, a `Tile` of portable.inc, and then its own
// `Settings`, in words of 8 bytes. Its results may not depend on the number of threads or blocks.
#pragma once

#include <array>
#include <cstring>

#include "functions/builders.hpp"
#include "ops/elements.hpp"

#define HR_GLOBAL
#define HR_LOCAL
/// Before a short loop that a GPU unrolls, and that the CPU does in one vector.
#define HR_VECTOR _Pragma("GCC unroll 1")

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable {

/// How many neighbouring lines a thread should take at once. On a GPU it is 1.
constexpr int VECTOR = 64;

inline u32 thread_index() { return 0; }
inline u32 block_threads() { return 1; }
inline u32 block_index() { return 0; }
inline u32 block_count() { return 1; }
inline u64 thread_number() { return 0; }
inline u64 thread_count() { return 1; }
inline void sync_block() {}
inline u32 count_bits(u64 word) { return std::popcount(word); }
inline u32 read_atomically(const u32* from) { return *from; }
inline u32 count_atomically(u32* counter) { return (*counter)++; }
inline u32 lower_atomically(u32* to, u32 x) { return std::exchange(*to, std::min(*to, x)); }

#include "functions/portable/portable.inc"

}  // namespace headrace::ops::portable
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {

/// A function of such a file.
struct PortableCode {
  std::string_view text;  ///< Of the file.
  std::string entry;      ///< With the arguments of its template.
  void (*on_cpu)(const std::int64_t* words, std::byte* shared);
};

class PortableKernel : public Kernel {
 public:
  static constexpr std::size_t most_axes = ops::portable::AXES;
  static constexpr std::int64_t most_block_threads = 512;

  template <class Settings>
  PortableKernel(std::string name, PortableCode function, const Settings& settings, Shape domain,
                 DType dtype)
      : Kernel(std::move(domain), {dtype}),
        code(std::move(function)),
        name_(std::move(name)),
        settings_(words_of(settings)) {}

  std::string name() const override { return name_; }
  Shape parameters() const override;
  Footprint footprint(std::size_t input) const final;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  double cpu_ns_per_element() const override { return element_ns; }
  void run(const Launch& launch) const override;
  std::int64_t workspace_bytes() const override { return block_bytes + shared_bytes; }

  /// What a launch passes to the code.
  struct Call {
    /// A place, which may be null, and an offset from it in bytes.
    std::array<std::pair<const std::byte*, std::int64_t>, 5> addresses{};
    Shape words{};
    std::int64_t blocks = 1;  ///< As many as would have work.
  };
  Call call_for(const Launch& launch, std::int64_t block_threads) const;
  std::size_t word_count() const;
  /// With portable.inc before it.
  std::string text() const;

  PortableCode code;
  std::vector<Footprint>
      needs{};  ///< Of each input, of which there are at most three, or two with a carry.
  double element_ns = 1;
  // A job is a box of one of these extents, for a block or for a thread. If both are empty, it is
  // for a team of threads: a stretch of the last axis, and this much of the others.
  Shape block_extent{};
  Shape thread_extent{};
  Shape team_extent = Shape(shape.size(), 1);
  std::int64_t block_bytes = 0;   ///< Each block's own workspace.
  std::int64_t shared_bytes = 0;  ///< At most 16 KiB.
  std::int64_t most_blocks = 1;   ///< That the workspace has room for, on a GPU.

  /// For the workspaces of all its blocks, on a GPU.
  static std::int64_t workspace_room(const Limits& limits) { return 4 * limits.workspace_bytes; }
  /// The node of its output.
  static NodePtr call(std::shared_ptr<PortableKernel> kernel, std::vector<NodePtr> inputs);

  Shape tile_for(const Shape& extent, int workers) const override;

 protected:
  template <class Settings>
  static Shape words_of(const Settings& settings) {
    Shape words(sizeof settings / sizeof(std::int64_t));
    std::memcpy(words.data(), &settings, sizeof settings);
    return words;
  }
  /// A kernel that is derived from this one, and has a workspace, overrides this.
  virtual std::shared_ptr<PortableKernel> clone() const {
    return std::make_shared<PortableKernel>(*this);
  }

 private:
  std::string name_;
  Shape settings_;
  Shape item_bytes_;  ///< Of each input.
};

/// For a list by axis, of `Tile` or of `Settings`.
template <class List>
void fill_from_end(List& list, const Shape& values, std::int64_t otherwise) {
  std::ranges::fill(list, otherwise);
  std::ranges::copy_backward(values, std::end(list));
}

/// All of an input of this shape.
Footprint whole_footprint(const Shape& shape);
/// The indices of the output's first `same` axes along the input's first ones, and all of its
/// others.
Footprint leading_footprint(std::size_t same, const Shape& shape);

/// Compiles a function for each instruction set, and picks the widest that this processor has.
template <auto Entry>
struct OnCpu;
template <class Arguments, void (*Entry)(const Arguments&, unsigned long long*)>
struct OnCpu<Entry> {
  static void plain(const std::int64_t* words, std::byte* shared) {
    Arguments arguments;
    std::memcpy(&arguments, words, sizeof arguments);
    Entry(arguments, reinterpret_cast<unsigned long long*>(shared));
  }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] static void wide(const std::int64_t* words,
                                                                         std::byte* shared) {
    plain(words, shared);
  }
  static auto best() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? wide : plain;
  }
#else
  static auto best() { return plain; }
#endif
};

/// The code of a function in the namespace `space`, whose `text` is the file's.
#define HR_PORTABLE(space, ...)                                                                \
  PortableCode {                                                                               \
    ops::portable::space::text, #__VA_ARGS__, OnCpu<ops::portable::space::__VA_ARGS__>::best() \
  }

}  // namespace headrace::fn
