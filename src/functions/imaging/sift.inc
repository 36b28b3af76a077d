// Lowe's scale-invariant features in one cell of one octave, which a block takes by itself. The
// input is (frame, row, column), scaled to a range of about 1. The output is (frame, cell, cell,
// slot, byte).
//
// A record has the keypoint's row, column, sigma and angle as f32, and then 128 bytes of
// descriptor. The strongest come first, and a slot without one is all zeros.

constexpr int KEYPOINT_BYTES = 16;
constexpr int RECORD_BYTES = 144;
/// Six blurs, of which the differences around the middle three are searched, and one for the work.
constexpr int PLANES = 7;
/// How far a cell's planes reach into its neighbours, and past the image's own edge.
constexpr int HALO = 40;
constexpr int MARGIN = 16;
constexpr int BORDER = 5;
constexpr int MOST_ANGLES = 4;
constexpr f32 FIRST_SIGMA = 1.6F;
constexpr f32 LEAST_CONTRAST = 0.04F / 3;
constexpr f32 TURN = 6.28318531F;

struct Settings {
  i64 input[2];  ///< Its rows and columns.
  i64 cell[2];
  i64 doubles;  ///< Whether the octave has twice the input's resolution.
  i64 slots;
  i64 most_pixels;  ///< Of a plane.
  f64 blur;         ///< That the input has already, in the octave's pixels.
  f64 spacing;      ///< Of those, in the image's.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

struct Candidate {
  u32 strength;  ///< The bits of a positive f32.
  u32 place;     ///< Among the planes.
};

struct Keypoint {
  Candidate at;
  f32 y;  ///< Within a plane.
  f32 x;
  f32 sigma;
  u32 angle_count;
  f32 angles[MOST_ANGLES];
};

struct Patch {
  i64 origin[2];  ///< In the octave.
  i32 size[2];
  i32 first[2];  ///< Of the pixels that are searched.
  i32 end[2];
  i32 pixels;
  HR_GLOBAL f32* planes;
};

/// Along the rows or the columns of a plane, taken as one line. Only the halo is the worse for
/// that.
template <int REACH>
HR_INLINE void blur_line(HR_GLOBAL const f32* __restrict from, HR_GLOBAL f32* __restrict to,
                         i32 count, i32 step, f32 sigma) {
  f32 weights[REACH + 1];
  f32 total = 0;
  HR_UNROLLED
  for (int k = 0; k <= REACH; ++k) {
    weights[k] = exp(f32(-k * k) / (2 * sigma * sigma));
    total += k == 0 ? weights[k] : 2 * weights[k];
  }
  HR_UNROLLED
  for (int k = 0; k <= REACH; ++k) weights[k] /= total;
  const i64 ends = i64(REACH) * step;
  for (i64 i = thread_index(); i < ends; i += block_threads()) {
    to[i] = from[i];
    to[count - 1 - i] = from[count - 1 - i];
  }
  for (i64 i = ends + thread_index(); i < count - ends; i += block_threads()) {
    f32 sum = weights[0] * from[i];
    HR_UNROLLED
    for (int k = 1; k <= REACH; ++k)
      sum += weights[k] * (from[i - i64(k) * step] + from[i + i64(k) * step]);
    to[i] = sum;
  }
  sync_block();
}

template <int REACH>
HR_INLINE void blur_plane(const Patch& patch, int from, int to, f32 sigma) {
  HR_GLOBAL f32* spare = &patch.planes[(PLANES - 1) * patch.pixels];
  blur_line<REACH>(&patch.planes[from * patch.pixels], spare, patch.pixels, patch.size[1], sigma);
  blur_line<REACH>(spare, &patch.planes[to * patch.pixels], patch.pixels, 1, sigma);
}

HR_INLINE void fill_planes(const Arguments& args, const Patch& patch, i64 frame) {
  const i64 doubles = args.given.doubles;
  const int mirror = 3;
  for (i32 y = 0; y < patch.size[0]; ++y) {
    const i64 row =
        folded_index(patch.origin[0] + y, ((args.given.input[0] - 1) << doubles) + 1, mirror);
    const i64 start = frame * args.tile.strides[0][LAST - 2];
    const i64 upper = start + (row >> doubles) * args.tile.strides[0][LAST - 1];
    const i64 lower = start + ((row + doubles) >> doubles) * args.tile.strides[0][LAST - 1];
    for (i32 x = i32(thread_index()); x < patch.size[1]; x += i32(block_threads())) {
      const i64 column =
          folded_index(patch.origin[1] + x, ((args.given.input[1] - 1) << doubles) + 1, mirror);
      f32 value = *element_at<f32>(args.addresses[0], upper + (column >> doubles));
      if (doubles != 0) {
        value = 0.25F * (value + *element_at<f32>(args.addresses[0], lower + (column >> 1)) +
                         (*element_at<f32>(args.addresses[0], upper + ((column + 1) >> 1)) +
                          *element_at<f32>(args.addresses[0], lower + ((column + 1) >> 1))));
      }
      patch.planes[y * patch.size[1] + x] = value;
    }
  }
  sync_block();
  blur_plane<5>(patch, 0, 0,
                sqrt(FIRST_SIGMA * FIRST_SIGMA - f32(args.given.blur * args.given.blur)));
  // Each step takes sigma up by the cube root of 2.
  blur_plane<4>(patch, 0, 1, 1.2262735F);
  blur_plane<5>(patch, 1, 2, 1.5450078F);
  blur_plane<7>(patch, 2, 3, 1.9465878F);
  blur_plane<8>(patch, 3, 4, 2.4525470F);
  blur_plane<10>(patch, 4, 5, 3.0900156F);
}

HR_INLINE f32 difference_at(const Patch& patch, i32 place) {
  return patch.planes[place + patch.pixels] - patch.planes[place];
}

/// The place is the greatest or the least of the differences around it. Of equals, the first
/// counts.
HR_INLINE bool is_peak(const Patch& patch, i32 place) {
  const f32 own = difference_at(patch, place);
  for (int i = 0; i < 27; ++i) {
    const f32 other = difference_at(
        patch, place + (i / 9 - 1) * patch.pixels + (i / 3 % 3 - 1) * patch.size[1] + i % 3 - 1);
    const f32 lead = own > 0 ? own - other : other - own;
    if (!(i < 13 ? lead > 0 : lead >= 0)) return false;
  }
  return true;
}

/// Fits a quadratic around the place, and follows its top. The strength is 0 if that is weak, lies
/// on an edge, or belongs to another cell.
HR_INLINE Keypoint refined(const Patch& patch, i32 place) {
  Keypoint found;
  found.at.strength = 0;
  const i32 steps[3] = {patch.pixels, patch.size[1], 1};
  i32 index[3] = {place / patch.pixels, place % patch.pixels / patch.size[1],
                  place % patch.size[1]};
  for (int attempt = 0; attempt < 5; ++attempt) {
    const f32 value = difference_at(patch, place);
    f32 slope[3];
    f32 bend[3];
    f32 twist[3];  // Of the two other axes.
    HR_UNROLLED
    for (int i = 0; i < 3; ++i) {
      const i32 a = steps[(i + 1) % 3];
      const i32 b = steps[(i + 2) % 3];
      slope[i] =
          0.5F * (difference_at(patch, place + steps[i]) - difference_at(patch, place - steps[i]));
      bend[i] = difference_at(patch, place + steps[i]) + difference_at(patch, place - steps[i]) -
                2 * value;
      twist[i] =
          0.25F * (difference_at(patch, place + a + b) - difference_at(patch, place + a - b) -
                   difference_at(patch, place - a + b) + difference_at(patch, place - a - b));
    }
    const f32 determinant = bend[0] * bend[1] * bend[2] + 2 * twist[0] * twist[1] * twist[2] -
                            bend[0] * twist[0] * twist[0] - bend[1] * twist[1] * twist[1] -
                            bend[2] * twist[2] * twist[2];
    f32 away[3];
    f32 farthest = 0;
    f32 top = value;
    HR_UNROLLED
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const int k = (i + 2) % 3;
      away[i] = -((bend[j] * bend[k] - twist[i] * twist[i]) * slope[i] +
                  (twist[i] * twist[j] - bend[k] * twist[k]) * slope[j] +
                  (twist[i] * twist[k] - bend[j] * twist[j]) * slope[k]) /
                determinant;
      if (!(fabs(away[i]) < MARGIN)) return found;
      farthest = greater(farthest, fabs(away[i]));
      top += 0.5F * slope[i] * away[i];
    }
    if (farthest < 0.6F) {
      const f32 trace = bend[1] + bend[2];
      const bool is_corner = 10 * trace * trace < 121 * (bend[1] * bend[2] - twist[0] * twist[0]);
      const bool is_own = index[1] >= patch.first[0] && index[1] < patch.end[0] &&
                          index[2] >= patch.first[1] && index[2] < patch.end[1];
      if (is_corner && is_own && fabs(top) >= LEAST_CONTRAST)
        found.at.strength = bits_as<u32>(fabs(top));
      found.at.place = u32(place);
      found.y = f32(index[1]) + away[1];
      found.x = f32(index[2]) + away[2];
      found.sigma = FIRST_SIGMA * exp2((f32(index[0]) + away[0]) / 3);
      return found;
    }
    HR_UNROLLED
    for (int i = 0; i < 3; ++i) index[i] += i32(rint(away[i]));
    if (index[0] < 1 || index[0] > 3 || index[1] < 1 || index[1] + 1 >= patch.size[0] ||
        index[2] < 1 || index[2] + 1 >= patch.size[1])
      return found;
    place = index[0] * steps[0] + index[1] * steps[1] + index[2];
  }
  return found;
}

/// Marks the pixels of a difference that stand out from their eight neighbours, without a branch.
HR_INLINE void mark_peaks(HR_GLOBAL const f32* __restrict values, HR_GLOBAL u8* __restrict marks,
                          i64 first, i64 end, i64 pitch) {
  for (i64 i = first + thread_index(); i < end; i += block_threads()) {
    f32 low = values[i];
    f32 high = low;
    HR_UNROLLED
    for (int k = 0; k < 9; ++k) {
      low = lesser(low, values[i + (k / 3 - 1) * pitch + k % 3 - 1]);
      high = greater(high, values[i + (k / 3 - 1) * pitch + k % 3 - 1]);
    }
    marks[i] = u8((i32(values[i] == high) & i32(high > 0.5F * LEAST_CONTRAST)) |
                  (i32(values[i] == low) & i32(low < -0.5F * LEAST_CONTRAST)));
  }
  sync_block();
}

/// In no order. No two peaks of one kind are neighbours, so a quarter of the pixels for each layer
/// and kind, halved for neighbouring layers, is room enough.
HR_INLINE void list_candidates(const Patch& patch, HR_GLOBAL u8* marks, HR_GLOBAL Candidate* list,
                               HR_GLOBAL u32* count) {
  HR_GLOBAL f32* spare = &patch.planes[(PLANES - 1) * patch.pixels];
  const i32 first = (patch.first[0] - 1) * patch.size[1];
  const i32 end = (patch.end[0] + 1) * patch.size[1];
  for (i32 layer = 1; layer <= 3; ++layer) {
    for (i64 i = thread_index(); i < patch.pixels; i += block_threads())
      spare[i] =
          patch.planes[(layer + 1) * patch.pixels + i] - patch.planes[layer * patch.pixels + i];
    sync_block();
    mark_peaks(spare, marks, first, end, patch.size[1]);
    for (i32 i = first + i32(thread_index()); i < end; i += i32(block_threads())) {
      if (marks[i] == 0) continue;
      const i32 x = i % patch.size[1];
      if (x + 1 < patch.first[1] || x > patch.end[1] || !is_peak(patch, layer * patch.pixels + i))
        continue;
      const Candidate found = refined(patch, layer * patch.pixels + i).at;
      if (found.strength != 0) list[count_atomically(count)] = found;
    }
    sync_block();
  }
}

/// atan2 in turns, from 0 to 1, to about a hundredth of a degree. That of a NaN is 0.
HR_INLINE f32 turns_of(f32 y, f32 x) {
  const f32 ratio = lesser(fabs(x), fabs(y)) / (greater(fabs(x), fabs(y)) + 1e-30F);
  const f32 square = ratio * ratio;
  f32 turns = ratio *
              (0.999214F + square * (-0.321175F + square * (0.146264F - square * 0.0389865F))) /
              TURN;
  turns = fabs(y) > fabs(x) ? 0.25F - turns : turns;
  turns = x < 0 ? 0.5F - turns : turns;
  turns = y < 0 ? 1 - turns : turns;
  return turns >= 0 ? turns : 0.0F;
}

/// The directions in which the gradients around a keypoint mostly point.
HR_INLINE void orient(const Patch& patch, Keypoint& point) {
  f32 votes[36];
  for (int bin = 0; bin < 36; ++bin) votes[bin] = 0;
  HR_GLOBAL const f32* plane = &patch.planes[point.at.place / patch.pixels * patch.pixels];
  const i32 reach = i32(4.5F * point.sigma + 0.5F);
  const i32 row = i32(point.at.place % patch.pixels) / patch.size[1];
  const i32 column = i32(point.at.place % patch.size[1]);
  const f32 falloff = -1 / (4.5F * point.sigma * point.sigma);
  f32 across[37];
  for (i32 i = 0; i <= 2 * reach; ++i) {
    const f32 away = f32(column - reach + i) - point.x;
    across[i] = exp(falloff * away * away);
  }
  for (i32 y = row - reach; y <= row + reach; ++y) {
    const f32 down = exp(falloff * (f32(y) - point.y) * (f32(y) - point.y));
    for (i32 i = 0; i <= 2 * reach; ++i) {
      HR_GLOBAL const f32* at = &plane[y * patch.size[1] + column - reach + i];
      const f32 dy = at[patch.size[1]] - at[-patch.size[1]];
      const f32 dx = at[1] - at[-1];
      const i32 bin = i32(36 * turns_of(dy, dx) + 0.5F);
      votes[bin < 36 ? bin : 0] += down * across[i] * sqrt(dx * dx + dy * dy);
    }
  }
  f32 smooth[36];
  f32 most = 0;
  for (int bin = 0; bin < 36; ++bin) {
    smooth[bin] = 6 * votes[bin] + 4 * (votes[(bin + 1) % 36] + votes[(bin + 35) % 36]) +
                  votes[(bin + 2) % 36] + votes[(bin + 34) % 36];
    most = greater(most, smooth[bin]);
  }
  point.angle_count = 0;
  for (int bin = 0; bin < 36 && point.angle_count < MOST_ANGLES; ++bin) {
    const f32 before = smooth[(bin + 35) % 36];
    const f32 after = smooth[(bin + 1) % 36];
    if (smooth[bin] > before && smooth[bin] >= after && smooth[bin] >= 0.8F * most) {
      const f32 turns =
          (f32(bin) + 0.5F * (before - after) / (before - 2 * smooth[bin] + after)) / 36;
      point.angles[point.angle_count++] = (turns < 0 ? turns + 1 : turns) * TURN;
    }
  }
}

/// The gradients are taken on a grid that is turned and scaled with the keypoint, with four samples
/// across each of its 4 by 4 bins. False if it meets a NaN.
HR_INLINE bool describe(const Patch& patch, const Keypoint& point, f32 angle,
                        HR_GLOBAL u8* descriptor) {
  constexpr int side = 22;
  HR_GLOBAL const f32* plane = &patch.planes[point.at.place / patch.pixels * patch.pixels];
  const f32 cosine = 0.75F * point.sigma * cos(angle);
  const f32 sine = 0.75F * point.sigma * sin(angle);
  f32 samples[side * side];
  for (int i = 0; i < side * side; ++i) {
    const f32 v = f32(i / side) - 10.5F;
    const f32 u = f32(i % side) - 10.5F;
    const f32 y =
        lesser(greater(point.y + u * sine + v * cosine, 0.0F), f32(patch.size[0]) - 1.01F);
    const f32 x =
        lesser(greater(point.x + u * cosine - v * sine, 0.0F), f32(patch.size[1]) - 1.01F);
    const i32 at = i32(y) * patch.size[1] + i32(x);
    const f32 right = x - f32(i32(x));
    const f32 upper = plane[at] + right * (plane[at + 1] - plane[at]);
    const f32 lower = plane[at + patch.size[1]] +
                      right * (plane[at + patch.size[1] + 1] - plane[at + patch.size[1]]);
    samples[i] = upper + (y - f32(i32(y))) * (lower - upper);
  }
  f32 window[side - 2];
  for (int i = 0; i < side - 2; ++i)
    window[i] = exp((f32(i) - 9.5F) * (f32(i) - 9.5F) * (-1.0F / 128));
  f32 bins[6 * 6 * 8];
  for (int i = 0; i < 6 * 6 * 8; ++i) bins[i] = 0;
  for (int row = 0; row < side - 2; ++row) {
    f32 line[6 * 8];
    for (int i = 0; i < 6 * 8; ++i) line[i] = 0;
    for (int column = 0; column < side - 2; ++column) {
      const int at = (row + 1) * side + column + 1;
      const f32 dv = samples[at + side] - samples[at - side];
      const f32 du = samples[at + 1] - samples[at - 1];
      const f32 size = window[column] * sqrt(du * du + dv * dv);
      const f32 eighths = 8 * turns_of(dv, du);
      const f32 next = size * (eighths - f32(i32(eighths)));
      const f32 right = (f32(column % 4) + 0.5F) / 4;
      HR_UNROLLED
      for (int k = 0; k < 4; ++k)
        line[(column / 4 + k / 2) * 8 + ((i32(eighths) + k % 2) & 7)] +=
            (k % 2 == 0 ? size - next : next) * (k / 2 == 0 ? 1 - right : right);
    }
    const f32 down = (f32(row % 4) + 0.5F) / 4;
    for (int i = 0; i < 6 * 8; ++i) {
      bins[row / 4 * 48 + i] += line[i] * (window[row] * (1 - down));
      bins[row / 4 * 48 + 48 + i] += line[i] * (window[row] * down);
    }
  }
  // No one gradient may outweigh the rest.
  f32 most = infinity();
  f32 length = 0;
  for (int round = 0; round < 2; ++round) {
    if (round == 1) most = 0.2F * length;
    f32 squares = 0;
    for (int i = 0; i < 128; ++i) {
      const f32 value = lesser(most, bins[(i / 32 + 1) * 48 + 8 + i % 32]);
      squares += value * value;
    }
    length = sqrt(squares);
  }
  if (!(length > 0 && length < infinity())) return false;
  for (int i = 0; i < 128; ++i)
    descriptor[i] = u8(
        lesser(lesser(most, bins[(i / 32 + 1) * 48 + 8 + i % 32]) * 512 / length + 0.5F, 255.0F));
  return true;
}

HR_INLINE Patch patch_of(const Arguments& args, const Stretch& place) {
  Patch patch;
  HR_UNROLLED
  for (int axis = 0; axis < 2; ++axis) {
    const i64 length = ((args.given.input[axis] - 1) << args.given.doubles) + 1;
    const i64 start = place.index[LAST - 3 + axis] * args.given.cell[axis];
    const i64 end = start + args.given.cell[axis];
    patch.origin[axis] = greater(start - HALO, i64(-MARGIN));
    patch.size[axis] = i32(lesser(end + HALO, length + MARGIN) - patch.origin[axis]);
    patch.first[axis] = i32(greater(start, i64(BORDER)) - patch.origin[axis]);
    patch.end[axis] = i32(lesser(end, length - BORDER) - patch.origin[axis]);
  }
  patch.pixels = patch.size[0] * patch.size[1];
  patch.planes = element_at<f32>(block_workspace(args.addresses[WORKSPACE], args.tile), 0);
  return patch;
}

HR_INLINE void features(const Arguments& args, HR_LOCAL u64* memory) {
  const i64 own = block_workspace(args.addresses[WORKSPACE], args.tile);
  const i64 room = args.given.most_pixels;
  const i32 slots = i32(args.given.slots);
  HR_GLOBAL Candidate* candidates = element_at<Candidate>(own + 4 * PLANES * room, 0);
  HR_GLOBAL u8* marks = element_at<u8>(own, (4 * PLANES + 8) * room);
  HR_GLOBAL u32* counter = element_at<u32>(own + (4 * PLANES + 9) * room, 0);
  HR_GLOBAL Keypoint* points = reinterpret_cast<HR_GLOBAL Keypoint*>(&counter[2]);
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Stretch place = job_at(args.tile, job);
    const Patch patch = patch_of(args, place);
    HR_GLOBAL u8* records =
        element_at<u8>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, place));
    sync_block();
    for (i32 i = i32(thread_index()); i < slots * RECORD_BYTES; i += i32(block_threads()))
      records[i] = 0;
    if (thread_index() == 0) *counter = 0;
    fill_planes(args, patch, place.index[LAST - 4]);
    list_candidates(patch, marks, candidates, counter);

    // Ranking them puts them in an order that timing does not change.
    const i32 count = i32(*counter);
    for (i32 i = i32(thread_index()); i < count; i += i32(block_threads())) {
      const Candidate mine = candidates[i];
      i32 rank = 0;
      i32 twins = 0;
      for (i32 other = 0; other < count; ++other) {
        const Candidate theirs = candidates[other];
        rank += i32(theirs.strength > mine.strength) |
                (i32(theirs.strength == mine.strength) & i32(theirs.place < mine.place));
        twins += i32(theirs.place == mine.place) & i32(other < i);
      }
      if (rank + twins >= slots) continue;
      Keypoint point = refined(patch, i32(mine.place));
      point.angle_count = 0;
      if (twins == 0) orient(patch, point);
      points[rank + twins] = point;
    }
    sync_block();
    const i32 first = share_start(lesser(count, slots), thread_index());
    const i32 end = share_start(lesser(count, slots), thread_index() + 1);
    u32 angles = 0;
    for (i32 i = first; i < end; ++i) angles += points[i].angle_count;
    i32 slot = i32(running_sum(angles, memory).before);
    for (i32 i = first; i < end; ++i) {
      const Keypoint point = points[i];
      for (u32 k = 0; k < point.angle_count && slot < slots; ++k, ++slot) {
        if (!describe(patch, point, point.angles[k],
                      &records[slot * RECORD_BYTES + KEYPOINT_BYTES]))
          continue;
        HR_GLOBAL f32* numbers = reinterpret_cast<HR_GLOBAL f32*>(&records[slot * RECORD_BYTES]);
        numbers[0] = f32((f64(patch.origin[0]) + point.y) * args.given.spacing);
        numbers[1] = f32((f64(patch.origin[1]) + point.x) * args.given.spacing);
        numbers[2] = point.sigma * f32(args.given.spacing);
        numbers[3] = point.angles[k];
      }
    }
  }
}
