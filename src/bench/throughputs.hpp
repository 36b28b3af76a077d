// Each ceiling beside what the engine reaches, and the rates that follow from that.
#pragma once

#include <headrace/bench.hpp>

#include "bench/meter.hpp"
#include "exec/device.hpp"
#include "plan/cost/estimate.hpp"

namespace headrace::measure {

/// An engine, and the meters that its work shows on.
struct Metered {
  Engine engine;
  std::vector<Meter> meters{};
};

/// How many times as long a sum of transcendental functions takes as the planner's figure for one
/// core. `time` computes it, and returns the seconds.
double arithmetic_rate(std::int64_t elements, const std::function<double(const Array&)>& time);

class Throughputs {
 public:
  /// `options` has its bytes, a whole number of MiB. The files go to `folder`.
  Throughputs(const BenchOptions& options, std::filesystem::path folder, Metered& cpu);

  void measure_cpu();
  /// This needs the files that `measure_cpu` leaves.
  void measure_gpu(Metered& gpu, exec::Device& device);

  const std::vector<Throughput>& rows() const { return rows_; }
  const plan::Rates& rates() const { return rates_; }

 private:
  /// Adds a row, and returns its rate. `ceiling` runs first.
  double add_row(const std::string& name, const std::function<double()>& ceiling, Metered& on,
                 const Output& output, std::int64_t bytes,
                 const std::function<void()>& prepare = {});
  /// After start-up.
  double seconds_for(Engine& engine, const Output& output) const;
  Output as_number(const Array& result);
  void begin(const std::string& step) const;

  void measure_writing();
  void measure_reading();
  void measure_codecs();
  double arithmetic_on(Engine& engine, std::int64_t elements);

  const BenchOptions& options_;
  std::filesystem::path folder_;
  Metered& cpu_;
  std::int64_t bytes_;
  int threads_;
  double number_ = 0;
  std::vector<Throughput> rows_;
  plan::Rates rates_;
};

}  // namespace headrace::measure
