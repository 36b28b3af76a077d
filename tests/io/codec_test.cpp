// That the codecs agree with h5py's is checked by oracle/storage_cases.py and command/.
#include "io/codecs/chain.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

using io::FilterChain;

TEST_CASE("a damaged chunk is refused or decodes within its room, and a checksum refuses it") {
  Dice dice(1);
  std::vector<std::byte> chunk(20004);
  for (auto& byte : chunk) byte = static_cast<std::byte>(dice.one_in(4) ? dice.between(0, 9) : 0);
  std::vector<std::byte> spare(2 * FilterChain::room_bytes(std::ssize(chunk)));
  for (const std::string codec : {"gzip", "zstd", "lz4", "bitshuffle-lz4"}) {
    INFO(codec);
    const auto pipeline = FilterChain::for_output(codec, DType::uint16);
    const auto encoded = pipeline.encode(chunk, spare);
    const std::vector stored(encoded.begin(), encoded.end());
    CHECK(std::ranges::equal(pipeline.decode(stored, 0, spare, {}), chunk));
    for (int round = 0; round < 500; ++round) {
      auto damaged = stored;
      const auto at = dice.between(0, round % 2 == 0 ? 20 : std::ssize(stored) - 1);
      if (round % 3 == 0) {
        damaged.resize(at);
        CHECK_THROWS_AS(pipeline.decode(damaged, 0, spare, {}), InputError);
        continue;
      }
      damaged[at] ^= static_cast<std::byte>(dice.between(1, 255));
      message_of<InputError>([&] {
        const auto decoded = pipeline.decode(damaged, 0, spare, {});
        CHECK(decoded.size() <= spare.size() / 2);
        if (codec == "gzip" || codec == "zstd") CHECK(std::ranges::equal(decoded, chunk));
      });
    }
  }
}

}  // namespace
}  // namespace headrace::test
