// Makes a sweep's windows as small as their use allows.
//
// A block needs of the first of many filters the halos of them all. But as the windows slide, each
// stage computes only the part that is new to it, and so reads only its own halo. Its input need
// keep no more, if the windows lead in to each line of blocks from before its start. With two
// filters that reach 8 frames, and blocks of 4 frames, the block at 100 has this:
//
//   window        the block needs   it holds   its stage computes
//   input            84 to 120     100 to 120       116 to 120
//   first filter     92 to 112      92 to 112       108 to 112
//   second filter   100 to 104     100 to 104       100 to 104
//
// A window that then keeps nothing for the next block needs memory only from its stage to its last
// reader, so such windows take turns in a few rooms.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// For windows that have been fitted to all that a block needs.
void fold_windows(Sweep& sweep, const Pass& pass);

}  // namespace headrace::plan
