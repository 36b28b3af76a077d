#include "functions/selection/membership.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/keys.hpp"
#include "functions/selection/order.hpp"

namespace headrace::fn {
namespace {

/// With fewer elements, looking at the members first takes longer than it saves.
constexpr std::int64_t least_elements = 1 << 12;
constexpr std::int64_t most_hashed = 1 << 14;
/// So many flags stay in a core's cache, however few of them are set.
constexpr std::uint64_t most_listed_flags = 1 << 16;

/// Cuckoo hashing: each key lies in one of the two slots that two products with it give.
template <class Key>
Term among_hashed(const Term& keys, Shape members) {
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  const auto slots = std::bit_ceil(4 * members.size());
  const int shift = 8 * sizeof(Key) - std::countr_zero(slots);
  const auto vacant = static_cast<Key>(members[0]);  // It needs no slot of its own.
  std::array<Key, 2> factors{};
  std::vector<Key> table;
  const auto insert = [&](std::int64_t member) {
    auto key = static_cast<Key>(member);
    auto slot = key * factors[0] >> shift;
    for (int moves = 0; moves < 256 && key != vacant; ++moves) {
      std::swap(key, table[slot]);
      slot ^= (key * factors[0] >> shift) ^ (key * factors[1] >> shift);
    }
    return key == vacant;
  };
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): a program must give the same graph each time.
  for (std::mt19937_64 random; table.empty() || !std::ranges::all_of(members, insert);) {
    for (auto& factor : factors) factor = static_cast<Key>(random()) | 1;
    table.assign(slots, vacant);
  }
  const auto held = literal(table, {std::ssize(table)});
  const auto is_at = [&](Key factor) {
    const Term product = with_hazard(keys * constant(ops::Integer{factor}, keys->dtype), nullptr);
    return equal(look_up(held, product >> shift), keys);
  };
  return is_at(factors[0]) | is_at(factors[1]) |
         equal(keys, constant(ops::Integer{vacant}, keys->dtype));
}

/// A flag for each key from `least` on, and one more that is false.
Term among_flags(const Term& keys, const Term& members, std::uint64_t least, std::int64_t span) {
  const auto offset = [&](const Term& each) {
    const Term from_least =
        with_hazard(each.as(DType::uint64) - constant(ops::Integer{least}, DType::uint64), nullptr);
    return reinterpret(minimum(from_least, span), DType::int64);
  };
  return look_up(
      group_extreme("max", full(members->shape, number(true), {}), offset(members), span + 1),
      offset(keys));
}

}  // namespace

NodePtr isin(const NodePtr& x, const NodePtr& members, Evaluator& evaluator) {
  const auto count = element_count(members->shape);
  if (count == 0) return full(x->shape, number(false), {});
  const auto dtype = common_dtype({as_array(x), as_array(members)});
  if (is_inexact(dtype) && is_integer(x->dtype) && is_integer(members->dtype)) {
    // One is uint64 and the other signed, so they can be equal only below 2**63.
    const auto bits = [](const NodePtr& values) {
      return values->dtype == DType::uint64 ? reinterpret(values, DType::int64)
                                            : cast(values, DType::int64);
    };
    return Term(isin(bits(x), bits(members), evaluator)) & (Term(bits(x)) >= 0);
  }
  // Integers that meet floats are compared as they are.
  const bool is_exact = !is_inexact(dtype) || (is_inexact(x->dtype) && is_inexact(members->dtype));
  if (is_exact && element_count(x->shape) >= least_elements && !evaluator.estimates()) {
    const auto keys_of = [&](const NodePtr& values) {
      const Term keys = to_comparable_keys(cast(values, dtype));
      return keys.as(width(keys->dtype) <= 4 ? DType::uint32 : DType::uint64);
    };
    const auto integers = [&](const Term& keys) {
      return evaluator.integers(reinterpret(keys.as(DType::uint64), DType::int64));
    };
    const auto keys = keys_of(x);
    if (count <= most_hashed) {
      const auto listed = integers(keys_of(members));
      const auto [least, greatest] = std::ranges::minmax(listed);
      if (const auto span = static_cast<std::uint64_t>(greatest) - least;
          span < most_listed_flags && !is_inexact(dtype))
        return among_flags(keys, reinterpret(literal(listed, {count}), DType::uint64), least,
                           static_cast<std::int64_t>(span + 1));
      const auto found = keys->dtype == DType::uint32 ? among_hashed<std::uint32_t>(keys, listed)
                                                      : among_hashed<std::uint64_t>(keys, listed);
      return is_inexact(dtype) ? found & ~is_nan(x) : found;
    }
    if (!is_inexact(dtype)) {
      const auto sought = keys_of(evaluator.fixed(members));
      const auto ends =
          integers(stack({reduce("min", sought, {}), reduce("max", sought, {})}, {2}, {}));
      const auto span = static_cast<std::uint64_t>(ends[1]) - ends[0];
      if (span / 16 < static_cast<std::uint64_t>(count))
        return among_flags(keys, sought, ends[0], static_cast<std::int64_t>(span + 1));
    }
  }
  const auto table = sort(members, std::nullopt);
  return equal(as_array(x), look_up(table, minimum(searchsorted(table, x, Side::left), count - 1)));
}

}  // namespace headrace::fn
