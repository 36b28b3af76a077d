// Expands the tables into one loop for each row and dtype. The build compiles this file once for
// each instruction set, with HR_TARGET as its name. So that no code for a wider set is ever shared
// with other files, all of it is in that namespace, and none of it calls the standard library's
// templates at run time.
#include "backends/cpu/loops/fold_loops.hpp"
#include "backends/cpu/loops/shortcuts.hpp"
#include "backends/cpu/loops/window_loops.hpp"
#include "ops/reduction.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
namespace headrace::ops::HR_TARGET {
namespace {

#define HR_SECTION(title)
#define HR_ALIAS(name, function)
#define HR_FUNCTION(name, count, type_rule, letters, vector, summary, ...)  \
  struct name##_row {                                                       \
    static constexpr int arity = count;                                     \
    static constexpr Rule rule = Rule::type_rule;                           \
    static constexpr std::string_view kinds = letters;                      \
    template <class T, class First>                                         \
    static auto body(First a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      return __VA_ARGS__;                                                   \
    }                                                                       \
  };
#include "ops/functions.def"

constexpr cpu::MapLoop (*function_loops[])(DType) = {
#define PLAIN Plain
#define SLOW Plain
#define WIDENED Plain
#define SLEEF(name, single, twice) Vectorised<HR_SLEEF_F32(name, single), HR_SLEEF_F64(name, twice)>
#define HR_SECTION(title)
#define HR_ALIAS(name, function)
#define HR_FUNCTION(name, count, type_rule, letters, vector, ...) function_loop<name##_row, vector>,
#include "ops/functions.def"
};

constexpr cpu::FoldLoop (*fold_loops[])(DType) = {
#define HR_REDUCTION(name, family, plain, summary, ...)                                      \
  [](DType dtype) {                                                                          \
    return with_element(dtype, []<class T>(T) -> cpu::FoldLoop {                             \
      if constexpr (is_needed(Family::family, std::string_view(#name) != #plain, is_bool<T>, \
                              is_exact<T>)) {                                                \
        return fold_loop<__VA_ARGS__, T>;                                                    \
      }                                                                                      \
      return nullptr;                                                                        \
    });                                                                                      \
  },
#include "ops/reductions.def"
};

cpu::MapLoop map_for(std::size_t row, DType dtype) {
  const auto loops = function_loops[row];
#ifdef __AVX2__
  if (loops == function_loop<random_bits_row, Plain> && dtype == DType::uint64)
    return random_bits_loop;
#endif
  if (loops == function_loop<hypot_row, Plain> && dtype == DType::float32) return hypot_loop;
  return with_element(dtype, [&]<class T>(T) -> cpu::MapLoop {
    if constexpr (is_int<T>) {
      if (loops == function_loop<floor_divide_row, Plain>)
        return division_loop<floor_divide_row, T, false>;
      if (loops == function_loop<remainder_row, Plain>)
        return division_loop<remainder_row, T, true>;
    }
    return loops(dtype);
  });
}

cpu::FoldLoop fold_for(std::size_t row, DType dtype) { return fold_loops[row](dtype); }

cpu::MapLoop cast_for(DType from, DType to) {
  return with_element(from, [to]<class From>(From) {
    return with_element(to, []<class To>(To) -> cpu::MapLoop { return cast_loop<From, To>; });
  });
}

cpu::WatchedLoop watched_for(cpu::Arithmetic arithmetic, DType dtype) {
  return with_element(dtype, [arithmetic]<class T>(T) -> cpu::WatchedLoop {
    using enum cpu::Arithmetic;
    if constexpr (is_int<T>) {
      return arithmetic == add        ? watched_loop<add, T>
             : arithmetic == subtract ? watched_loop<subtract, T>
                                      : watched_loop<multiply, T>;
    }
    return nullptr;
  });
}

void index_loop(void* out, std::int64_t rows, std::int64_t columns, cpu::Walk index) {
  auto* next = static_cast<i64*>(out);
  for (i64 row = 0; row < rows; ++row) {
    i64 value = index.first + row * index.down;
    for (i64 i = 0; i < columns; ++i, value += index.across) *next++ = value;
  }
}

}  // namespace
}  // namespace headrace::ops::HR_TARGET

#define HR_QUOTED(text) #text
#define HR_NAME_OF(macro) HR_QUOTED(macro)

namespace headrace::cpu {

extern const Target HR_TARGET;
const Target HR_TARGET{
    .name = HR_NAME_OF(HR_TARGET),
    .flags = HR_TARGET_FLAGS,
    .function = ops::HR_TARGET::map_for,
    .fold = ops::HR_TARGET::fold_for,
    .cast = ops::HR_TARGET::cast_for,
    .watched = ops::HR_TARGET::watched_for,
    .index = ops::HR_TARGET::index_loop,
    .windows = &ops::HR_TARGET::window_loops,
};

}  // namespace headrace::cpu
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)
