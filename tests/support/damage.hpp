#pragma once

#include <fstream>

#include "backends/cpu/device.hpp"
#include "support/common.hpp"
#include "support/harness.hpp"

namespace headrace::test {

/// Changes one byte of a compressed file after another. A device that decodes it must give the
/// values or the error that the CPU gives.
inline void check_damage_is_noticed(exec::Device& device, int trials) {
  const TemporaryFolder folder;
  const auto cpu = cpu::make_device();
  const auto values = random::poisson(0.3, {.size = Shape{6, 9001}, .seed = 1});
  Dice dice(3);
  for (const std::string codec : {"lz4", "bitshuffle-lz4", "gzip"}) {
    const auto path = folder / codec;
    const auto stored = static_cast<std::int64_t>(
        save(values.astype(DType::uint16), path, "x", {codec, {1, -1}}).bytes_written);
    const auto outcome = [&](exec::Device& on) -> std::pair<std::string, std::vector<Bytes>> {
      try {
        return {"", compute({open(path)}, on, {.tile_bytes = 40000, .always_decode = true})};
      } catch (const InputError& error) {
        return {error.what(), {}};
      }
    };
    int refused = 0;
    for (int trial = 0; trial < trials; ++trial) {
      // Past the file's own structures, the chunks are all that there is.
      const auto at = static_cast<std::int64_t>(file_size(path)) - dice.between(1, stored / 2);
      const auto flip = [&, bits = dice.between(1, 255)] {
        std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
        const auto byte = file.seekg(at).get();
        file.seekp(at).put(static_cast<char>(byte ^ bits));
      };
      flip();
      const auto [wanted, got] = std::pair(outcome(*cpu), outcome(device));
      INFO(codec, " at ", at);
      CHECK(got.first == wanted.first);
      CHECK((got.second == wanted.second));
      refused += wanted.first.empty() ? 0 : 1;
      flip();
    }
    CHECK(refused > trials / 10);
  }
}

}  // namespace headrace::test
