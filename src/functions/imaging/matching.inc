// The nearest descriptors, and the motion that most matches agree on.

/// A thread compares so many descriptors with so many references at once.
constexpr int QUERIES = 8;
constexpr int REFERENCES = 4;

constexpr int TRANSLATION = 1;
constexpr int RIGID = 2;
constexpr int AFFINE = 3;

/// `fit_motion` gives the two rows of a matrix, and then these.
constexpr int AGREEING = 6;
constexpr int MATCHED = 7;
constexpr int UNCERTAINTY = 8;

struct Settings {
  i64 count;   ///< Of the references, or of a frame's slots.
  i64 length;  ///< Of a descriptor.
  i64 model;   ///< Which is also how many matches it takes.
  i64 trials;
  i64 seed;
  f64 tolerance;  ///< In pixels.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

/// From (frame, element, descriptor) and (reference, element) to (frame, 3, descriptor): the number
/// of the first nearest reference, its squared distance, and that of the next. NaNs match nothing.
template <class T>
HR_INLINE void nearest(const Arguments& args, HR_LOCAL u64*) {
  const i64 pitch = args.tile.strides[1][LAST - 1];
  for (i64 job = i64(thread_number()); job < args.tile.jobs; job += i64(thread_count())) {
    const Stretch at = job_at(args.tile, job);
    HR_GLOBAL const T* queries =
        element_at<T>(args.addresses[0], row_offset(args.tile, 0, at) + at.index[LAST]);
    i32 which[QUERIES];
    T best[QUERIES];
    T second[QUERIES];
    HR_UNROLLED
    for (int q = 0; q < QUERIES; ++q) {
      which[q] = 0;
      best[q] = second[q] = infinity();
    }
    for (i64 first = 0; first < args.given.count; first += REFERENCES) {
      HR_GLOBAL const T* references = element_at<T>(args.addresses[1], first * pitch);
      T sums[REFERENCES * QUERIES];
      HR_UNROLLED
      for (int r = 0; r < REFERENCES; ++r) {
        HR_UNROLLED
        for (int q = 0; q < QUERIES; ++q) sums[r * QUERIES + q] = 0;
      }
      for (i64 k = 0; k < args.given.length; ++k) {
        HR_GLOBAL const T* row = &queries[k * args.tile.strides[0][LAST - 1]];
        HR_UNROLLED
        for (int r = 0; r < REFERENCES; ++r) {
          const T other = references[r * pitch + k];
          HR_VECTOR
          for (int q = 0; q < QUERIES; ++q)
            sums[r * QUERIES + q] += (row[q] - other) * (row[q] - other);
        }
      }
      HR_UNROLLED
      for (int r = 0; r < REFERENCES; ++r) {
        HR_VECTOR
        for (int q = 0; q < QUERIES; ++q) {
          const T sum = sums[r * QUERIES + q];
          second[q] = sum < best[q] ? best[q] : lesser(sum, second[q]);
          which[q] = sum < best[q] ? i32(first) + r : which[q];
          best[q] = lesser(sum, best[q]);
        }
      }
    }
    HR_GLOBAL f64* results =
        element_at<f64>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) + at.index[LAST]);
    HR_UNROLLED
    for (int q = 0; q < QUERIES; ++q) {
      results[q] = which[q];
      results[args.tile.strides[OUTPUT][LAST - 1] + q] = best[q];
      results[2 * args.tile.strides[OUTPUT][LAST - 1] + q] = second[q];
    }
  }
}

struct Match {
  f32 from[2];  ///< In the reference.
  f32 to[2];
  f32 sigma;
};

struct Motion {
  f64 rows[2][3];
};

/// Weighted sums of 1 and the coordinates in the reference, times those and the ones in the frame.
struct Sums {
  f64 of[3][5];
};

HR_INLINE void add_match(Sums& sums, Match match, f64 weight) {
  const f64 terms[5] = {1, match.from[0], match.from[1], match.to[0], match.to[1]};
  HR_UNROLLED
  for (int i = 0; i < 15; ++i) sums.of[i / 5][i % 5] += weight * terms[i / 5] * terms[i % 5];
}

HR_INLINE Sums no_sums() {
  Sums sums;
  HR_UNROLLED
  for (int i = 0; i < 15; ++i) sums.of[i / 5][i % 5] = 0;
  return sums;
}

/// By least squares. It has NaNs if the matches do not settle it, or it nearly flattens the plane.
HR_INLINE Motion fitted(const Sums& sums, int model) {
  f64 joint[2][4];
  HR_UNROLLED
  for (int i = 0; i < 8; ++i)
    joint[i / 4][i % 4] = sums.of[1 + i / 4][1 + i % 4] -
                          sums.of[0][1 + i / 4] * sums.of[0][1 + i % 4] / sums.of[0][0];
  Motion motion = {{{1, 0, 0}, {0, 1, 0}}};
  if (model == RIGID) {
    const f64 cosine = joint[0][2] + joint[1][3];
    const f64 sine = joint[0][3] - joint[1][2];
    const f64 length = sqrt(cosine * cosine + sine * sine);
    motion.rows[0][0] = motion.rows[1][1] = cosine / length;
    motion.rows[1][0] = sine / length;
    motion.rows[0][1] = -sine / length;
  }
  HR_UNROLLED
  for (int i = 0; i < 2; ++i) {
    if (model == AFFINE) {
      const f64 spread = joint[0][0] * joint[1][1] - joint[0][1] * joint[0][1];
      motion.rows[i][0] = (joint[0][2 + i] * joint[1][1] - joint[1][2 + i] * joint[0][1]) / spread;
      motion.rows[i][1] = (joint[1][2 + i] * joint[0][0] - joint[0][2 + i] * joint[0][1]) / spread;
    }
    motion.rows[i][2] = (sums.of[0][3 + i] - motion.rows[i][0] * sums.of[0][1] -
                         motion.rows[i][1] * sums.of[0][2]) /
                        sums.of[0][0];
  }
  const f64 area = motion.rows[0][0] * motion.rows[1][1] - motion.rows[0][1] * motion.rows[1][0];
  if (!(area > 0.01 && area < 100)) motion.rows[0][2] = not_a_number();
  return motion;
}

HR_INLINE f64 squared_miss(const Motion& motion, Match match) {
  const f64 dy = motion.rows[0][0] * match.from[0] + motion.rows[0][1] * match.from[1] +
                 motion.rows[0][2] - match.to[0];
  const f64 dx = motion.rows[1][0] * match.from[0] + motion.rows[1][1] * match.from[1] +
                 motion.rows[1][2] - match.to[1];
  return dy * dy + dx * dx;
}

HR_INLINE Motion trial_motion(const Arguments& args, HR_GLOBAL const Match* matches, u32 count,
                              u32 trial) {
  Sums sums = no_sums();
  for (i64 i = 0; i < args.given.model; ++i) {
    u64 bits = (u64(args.given.seed) * 0x100000 + 4 * trial + i + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    add_match(sums, matches[(bits >> 32) * count >> 32], 1);
  }
  return fitted(sums, int(args.given.model));
}

/// Lists this thread's share of a frame's matches that pass Lowe's ratio test, unless `matches` is
/// null, and counts them. A keypoint with several angles counts once.
HR_INLINE u32 list_matches(const Arguments& args, i64 frame, HR_GLOBAL Match* matches,
                           bool writes) {
  HR_GLOBAL const f64* found =
      element_at<f64>(args.addresses[2], frame * args.tile.strides[2][LAST - 2]);
  const i64 pitch = args.tile.strides[2][LAST - 1];
  HR_GLOBAL const f32* own = reinterpret_cast<HR_GLOBAL const f32*>(
      args.addresses[0] + frame * args.tile.strides[0][LAST - 2]);
  u32 count = 0;
  const i32 slots = i32(args.given.count);
  for (i32 i = share_start(slots, thread_index()); i < share_start(slots, thread_index() + 1);
       ++i) {
    bool counts = own[4 * i + 2] > 0 && found[pitch + i] < 0.64 * found[2 * pitch + i];
    for (i32 k = i - 1;
         counts && k >= 0 && own[4 * k] == own[4 * i] && own[4 * k + 1] == own[4 * i + 1]; --k)
      counts = !(found[pitch + k] < 0.64 * found[2 * pitch + k]);
    if (!counts) continue;
    HR_GLOBAL const f32* other = element_at<f32>(args.addresses[1], 4 * i64(found[i]));
    const Match match = {{other[0], other[1]}, {own[4 * i], own[4 * i + 1]}, own[4 * i + 2]};
    if (writes) matches[count] = match;
    ++count;
  }
  return count;
}

/// Each round weighs the matches by how well the last motion suits them. A larger keypoint's place
/// is less certain.
HR_INLINE Motion polished(const Arguments& args, Motion motion, HR_GLOBAL const Match* matches,
                          u32 count) {
  const f64 tolerance = args.given.tolerance * args.given.tolerance;
  f64 usual = tolerance;
  for (int round = 0; round < 12; ++round) {
    Sums sums = no_sums();
    f64 misses = 0;
    f64 total = 0;
    for (u32 i = 0; i < count; ++i) {
      const f64 miss = squared_miss(motion, matches[i]);
      if (!(miss < tolerance)) continue;
      const f64 scale = f64(matches[i].sigma) * matches[i].sigma + tolerance;
      const f64 trust = usual / (usual + miss / scale);
      add_match(sums, matches[i], trust / scale);
      misses += trust * miss / scale;
      total += trust;
    }
    motion = fitted(sums, int(args.given.model));
    usual = 1.5 * misses / total + 1e-12;
  }
  return motion;
}

HR_INLINE u32 agreeing(const Arguments& args, Motion motion, HR_GLOBAL const Match* matches,
                       u32 count) {
  u32 found = 0;
  for (u32 i = 0; i < count; ++i)
    found += u32(squared_miss(motion, matches[i]) < args.given.tolerance * args.given.tolerance);
  return found;
}

/// RANSAC, with a block for each frame. The inputs are the bytes of the frames' keypoints, those of
/// the reference's, and what `nearest` gave.
HR_INLINE void fit_motion(const Arguments& args, HR_LOCAL u64* memory) {
  HR_GLOBAL Match* matches =
      element_at<Match>(block_workspace(args.addresses[WORKSPACE], args.tile), 0);
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Stretch place = job_at(args.tile, job);
    const i64 frame = place.index[LAST - 1];
    const RunningSum listed = running_sum(list_matches(args, frame, matches, false), memory);
    list_matches(args, frame, &matches[listed.before], true);
    sync_block();
    u64 best = 0;
    for (u32 trial = thread_index(); listed.total > 0 && trial < u32(args.given.trials);
         trial += block_threads()) {
      const u32 score =
          agreeing(args, trial_motion(args, matches, listed.total, trial), matches, listed.total);
      best = greater(best, u64(score) << 32 | trial);
    }
    memory[thread_index()] = best;
    sync_block();
    if (thread_index() == 0) {
      for (u32 thread = 1; thread < block_threads(); ++thread)
        best = greater(best, u64(memory[thread]));
      Motion motion = {{{0, 0, 0}, {0, 0, 0}}};
      if (listed.total > 0)
        motion = polished(args, trial_motion(args, matches, listed.total, u32(best)), matches,
                          listed.total);
      HR_GLOBAL f64* result =
          element_at<f64>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, place));
      HR_UNROLLED
      for (int i = 0; i < 6; ++i) result[i] = motion.rows[i / 3][i % 3];
      const f64 count = agreeing(args, motion, matches, listed.total);
      f64 misses = 0;
      for (u32 i = 0; i < listed.total; ++i) {
        const f64 miss = squared_miss(motion, matches[i]);
        if (miss < args.given.tolerance * args.given.tolerance) misses += sqrt(miss);
      }
      result[UNCERTAINTY] = misses / count * sqrt(f64(args.given.model) / count);
      result[AGREEING] = count;
      result[MATCHED] = listed.total;
    }
  }
}
