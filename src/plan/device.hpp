// What the planner knows of a device. It never asks what kind one is: it reads this description.
#pragma once

#include <functional>
#include <stop_token>

#include "core/types/packet.hpp"
#include "graph/kernel.hpp"
#include "plan/cost/constants.hpp"
#include "plan/lower/fused.hpp"

namespace headrace::plan {

/// What a pass launches: the planner's own elementwise kernel, or that of an operation.
using Computation = std::variant<FusedKernel, graph::KernelPtr>;

/// How a device decodes an operand. Each piece of a tile comes as a packet.
struct Decoding {
  Coding coding;
  std::int64_t packet_chunks = 1;    ///< The most in a packet. The host decodes a piece with more.
  std::int64_t packets = 1;          ///< The most in a tile.
  std::int64_t workspace_bytes = 0;  ///< Each slot's.

  std::int64_t chunks() const { return packets * packet_chunks; }
  std::int64_t packet_bytes() const { return Packet::room_bytes(coding, packet_chunks); }
};

/// How a device encodes an output. It takes all the chunks of a tile at once.
struct Encoding {
  static constexpr std::size_t most_axes = 8;

  Coding coding;
  Shape chunk;
  std::array<std::byte, 16> padding{};  ///< See `Layout`.
  std::int64_t piece_chunks = 1;        ///< The most in each.
  std::int64_t tile_chunks = 1;
  std::int64_t workspace_bytes = 0;  ///< Each slot's.

  std::int64_t stored_bytes(std::int64_t chunks) const {
    return round_up(chunks * coding.most_stored_bytes(), graph::buffer_alignment);
  }
  std::int64_t sizes_bytes() const { return round_up(4 * tile_chunks, graph::buffer_alignment); }
};

struct Budget {
  std::int64_t host = 0;
  std::int64_t device = 0;

  Budget operator+(const Budget& other) const { return {host + other.host, device + other.device}; }
  Budget operator-(const Budget& other) const { return {host - other.host, device - other.device}; }
  friend Budget larger(const Budget& a, const Budget& b) {
    return {std::max(a.host, b.host), std::max(a.device, b.device)};
  }
  bool covers(const Budget& need) const { return need.host <= host && need.device <= device; }
};

struct DeviceModel {
  std::string name = "cpu";  ///< As `--device` takes it.
  /// If not, it works in the host's memory, and its streams finish each call before they return.
  bool has_own_memory = false;
  Pace pace = host_pace;
  int ordinal = 0;  ///< As `Layout::gpu` has it for arrays that lie in its memory.

  /// What each launch of a computation takes besides its arguments.
  std::function<std::int64_t(const Computation&)> workspace_bytes = [](const Computation&) {
    return 0;
  };
  /// A kernel that it lacks runs on the host, within the same plan.
  std::function<bool(const graph::Kernel&)> implements = [](const graph::Kernel&) { return true; };
  /// The workspace of its decoder or encoder, or nothing if it has none for this.
  std::function<std::optional<std::int64_t>(const Decoding&)> decoder_bytes{};
  std::function<std::optional<std::int64_t>(const Encoding&)> encoder_bytes{};

  /// Unless it is empty, a pass with a fused kernel for which it is false runs on the host too.
  std::function<bool(const FusedKernel&)> implements_fused{};
  /// Whether that is so for common arithmetic, so that any kernel may come to run on the host.
  bool lacks_arithmetic = false;
  /// Whether its own memory is a part of the host's, which workers can read and write.
  bool shares_host_memory = false;
  std::int64_t most_bytes = INT64_MAX;  ///< Of one allocation, and so of its budget.

  /// Which of a budget's memories its kernels work in.
  auto memory() const { return has_own_memory ? &Budget::device : &Budget::host; }
};
using DevicePtr = std::shared_ptr<const DeviceModel>;

/// What holds on each of several GPUs of one kind, which then run one plan. No array lies in its
/// memory. Throws ResourceError if they differ too much.
DevicePtr common_model(const std::vector<DevicePtr>& gpus);

/// What the planner may use. Zero leaves an override to the planner.
struct Machine {
  /// The first is the host's cores. Work goes to the last, as far as that has kernels for it.
  std::vector<DevicePtr> devices{std::make_shared<DeviceModel>()};
  Budget budget{};
  int threads = 1;
  int streams = 0;
  std::int64_t tile_bytes = 0;
  bool trust_input = false;    ///< Allows decoders that may not notice damage.
  bool always_decode = false;  ///< And encode, on a device, even where the host is faster.
  bool maps_outputs = false;   ///< Whether large files gain by a mapping.
  int ranks = 1;               ///< That run the plan between them, each with all of the above.
  int gpus = 1;            ///< If more, they are those ranks, in one process, and share its stores.
  std::stop_token stop{};  ///< It ends planning.

  const DeviceModel& preferred() const { return *devices.back(); }
  /// The number of the last device that implements it.
  std::size_t device_for(const graph::Kernel& kernel) const;
  /// If its passes `may_fall_back` to the host, what holds on both.
  graph::Limits limits_on(const DeviceModel& device, bool may_fall_back = false) const;
  /// Throws Cancelled if planning should end.
  void check_stop() const;
};

}  // namespace headrace::plan
