#include "ops/reduction.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "ops/elements.hpp"

namespace headrace::ops {
namespace {

using namespace portable;

template <class R, Family F>
void finish(std::byte* states, std::int64_t count, double reduced, double ddof) {
  static_assert(sizeof(typename R::Result) <= sizeof(typename R::State));
  // The results overwrite the states, so the loop can be in vectors only by way of a buffer.
  constexpr std::int64_t batch = 128;
  std::array<typename R::Result, batch> results;
  for (std::int64_t first = 0; first < count; first += batch) {
    const auto* from = reinterpret_cast<const typename R::State*>(states) + first;
    const auto used = std::min(batch, count - first);
    for (std::int64_t i = 0; i < used; ++i) results[i] = R::finish(from[i], reduced, ddof);
    if constexpr (F == Family::position) {
      if (*std::min_element(results.begin(), results.begin() + used) < 0)
        fail<InputError>("nanargmin and nanargmax have no answer for only NaNs");
    }
    std::memcpy(states + first * sizeof results[0], results.data(), used * sizeof results[0]);
  }
}

template <class R, class T>
void scatter(std::byte* states, const std::int64_t* places, const std::byte* elements,
             std::int64_t count) {
  constexpr std::int64_t run = 16;
  auto* all = reinterpret_cast<typename R::State*>(states);
  const auto* values = reinterpret_cast<const T*>(elements);
  for (std::int64_t first = 0; first < count; first += run) {
    // Labels often come in runs, whose updates would each wait for the last one's store.
    if (first + run <= count && places[first] >= 0 &&
        std::equal(&places[first], &places[first + run - 1], &places[first + 1])) {
      auto state = all[places[first]];
      for (auto i = first; i < first + run; ++i) R::update(state, values[i], 0);
      all[places[first]] = state;
      continue;
    }
    for (auto i = first; i < std::min(first + run, count); ++i) {
      if (places[i] >= 0) R::update(all[places[i]], values[i], 0);
    }
  }
}

constexpr bool serves_groups(std::string_view name) {
  return name == "sum" || name == "min" || name == "max" || name == "std" || name == "var";
}

template <class R, Family F>
Reducer make_reducer() {
  using State = typename R::State;
  return {
      .state_bytes = sizeof(State),
      .result = element_dtype<typename R::Result>(),
      .init =
          [](std::byte* states, std::int64_t count) {
            std::fill_n(reinterpret_cast<State*>(states), count, R::init());
          },
      .merge =
          [](std::byte* states, const std::byte* others, std::int64_t count) {
            for (std::int64_t i = 0; i < count; ++i) {
              R::merge(reinterpret_cast<State*>(states)[i],
                       reinterpret_cast<const State*>(others)[i]);
            }
          },
      .finish = finish<R, F>,
  };
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Reduction reduction_rows[] = {
#define HR_REDUCTION(name, family, plain, summary, ...)                                       \
  {#name, Family::family, #plain, #__VA_ARGS__, summary, [](DType dtype) {                    \
     return with_element(dtype, []<class T>(T) {                                              \
       if constexpr (is_needed(Family::family, std::string_view(#name) != #plain, is_bool<T>, \
                               is_exact<T>)) {                                                \
         auto reducer = make_reducer<__VA_ARGS__, Family::family>();                          \
         if constexpr (serves_groups(#name)) reducer.scatter = scatter<__VA_ARGS__, T>;       \
         return reducer;                                                                      \
       }                                                                                      \
       return Reducer{};                                                                      \
     });                                                                                      \
   }},
#include "ops/reductions.def"
};

}  // namespace

std::span<const Reduction> reductions() { return reduction_rows; }

const Reduction* find_reduction(std::string_view name) {
  const auto* row = std::ranges::find(reduction_rows, name, &Reduction::name);
  return row == std::end(reduction_rows) ? nullptr : row;
}

}  // namespace headrace::ops
