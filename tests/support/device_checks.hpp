// What every back end for GPUs must get right.
#pragma once

#include "support/harness.hpp"

namespace headrace::test {

/// Opens a device, with so many threads in a block, or with 0 its own number.
using Opener = std::function<std::unique_ptr<exec::Device>(int block_threads)>;

/// Compiling takes most of the time, so each core takes the oracle's cases with a device of its
/// own.
void check_cases(const Opener& open, std::initializer_list<const char*> suites,
                 std::initializer_list<Setup> setups);

void check_product_bits(const Opener& open);
void check_mirroring(const Opener& open);
void check_launch_shapes(const Opener& open);
void check_random_numbers(const Opener& open);
void check_held_input(const Opener& open);
void check_same_bits(const Opener& open);

}  // namespace headrace::test
