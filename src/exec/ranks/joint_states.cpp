#include "exec/ranks/joint_states.hpp"

#include <headrace/error.hpp>

#include "core/geometry/copy.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

JointStates::JointStates(const plan::Pass& pass) {
  for (const auto& operand : pass.operands) {
    if (operand.role != plan::Role::state) continue;
    auto& state =
        states_.emplace_back(State{operand.reducer, restrict_to(pass.domain, operand.varying)});
    state.space.insert(state.space.begin(), operand.planes());
  }
  prepared_ = std::async(std::launch::async, [this] {
    for (auto& [reducer, space, of_rank] : states_) {
      for (auto& buffer : of_rank) {
        buffer = allocate_pages(element_count(space) * reducer.state_bytes);
        reducer.init(buffer.get(), element_count(space));
      }
    }
  });
}

void JointStates::put(int rank, std::size_t state, const Box& box, const std::byte* from) {
  prepared_.get();
  const auto& [reducer, space, of_rank] = states_.at(state);
  Box planes = box;
  planes.start.insert(planes.start.begin(), 0);
  planes.extent.insert(planes.extent.begin(), space[0]);
  const auto steps = pitches(space);
  auto* first = of_rank.at(rank).get() + dot(planes.start, steps) * reducer.state_bytes;
  // The loops run over the whole (`from`) and the box (`to`).
  for_each_sheet(loops_of(dense_part(planes), steps), reducer.state_bytes, [&](const Sheet& sheet) {
    for (std::int64_t row = 0; row < sheet.rows.count; ++row) {
      std::copy_n(from + sheet.to + row * sheet.rows.to, sheet.row_bytes,
                  first + sheet.from + row * sheet.rows.from);
    }
  });
}

std::byte* JointStates::merged(std::size_t state) {
  if (!is_complete_.get()) throw Cancelled();
  const auto& both = states_.at(state);
  const auto bytes = both.reducer.state_bytes;
  share_out(element_count(both.space), MiB / bytes, [&](std::int64_t first, std::int64_t count) {
    both.reducer.merge(both.of_rank[0].get() + first * bytes, both.of_rank[1].get() + first * bytes,
                       count);
  });
  return both.of_rank[0].get();
}

}  // namespace headrace::exec
