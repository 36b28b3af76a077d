#include "exec/ranks/communicator.hpp"

#include <numeric>

namespace headrace::exec {
namespace {

template <class List>
std::vector<List> gather_lists(Communicator& communicator,
                               std::span<const typename List::value_type> mine) {
  Shape starts(communicator.size() + 1);
  starts[communicator.rank() + 1] = std::ssize(mine);
  communicator.unite(std::as_writable_bytes(std::span(starts)));
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  List all(starts.back(), 0);
  std::ranges::copy(mine, all.begin() + starts[communicator.rank()]);
  communicator.unite(std::as_writable_bytes(std::span(all)));
  std::vector<List> lists;
  lists.reserve(communicator.size());
  for (int rank = 0; rank < communicator.size(); ++rank)
    lists.emplace_back(all.begin() + starts[rank], all.begin() + starts[rank + 1]);
  return lists;
}

}  // namespace

void meet(Communicator& communicator) {
  std::byte nothing{};
  communicator.unite({&nothing, 1});
}

bool on_any_rank(Communicator* communicator, bool holds) {
  auto flag = static_cast<std::byte>(holds);
  if (communicator != nullptr) communicator->unite({&flag, 1});
  return flag != std::byte{};
}

std::vector<std::string> gather(Communicator& communicator, std::string_view mine) {
  return gather_lists<std::string>(communicator, mine);
}

std::vector<Shape> gather(Communicator& communicator, const Shape& mine) {
  return gather_lists<Shape>(communicator, mine);
}

void merge_across(Peers& peers, int ranks, const ops::Reducer& reducer, std::byte* states,
                  std::int64_t count) {
  const int rank = peers.rank();
  const auto most = Peers::message_bytes / reducer.state_bytes;
  for (std::int64_t first = 0; first < count; first += most) {
    const auto some = std::min(most, count - first);
    const std::span part(states + first * reducer.state_bytes, some * reducer.state_bytes);
    int step = 1;
    for (; step < ranks && rank % (2 * step) == 0; step *= 2) {
      if (rank + step < ranks)
        reducer.merge(part.data(), peers.receive(rank + step, std::ssize(part)), some);
    }
    if (rank > 0) peers.send(rank - step, part);
  }
}

}  // namespace headrace::exec
