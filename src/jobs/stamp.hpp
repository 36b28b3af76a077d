// Each output of a job, or of `eval --resume`, bears a digest of all that decided it, which tells a
// later run whether it is up to date. As it is part of the output, the two can never disagree.
#pragma once

#include "jobs/outputs.hpp"

namespace headrace::jobs {

/// Unless it replaces an input, a job may replace what any job has stamped, and a resumed `eval`
/// what bears its very own stamp.
enum class Stamper : std::uint8_t { job, resumed_eval };

struct Stamped {
  OutputPlace output;
  std::string stamp;
  bool is_current = false;   ///< Whether it bears that stamp, or what 0.1.0 wrote for the same.
  bool needs_proof = false;  ///< Whether it is the second: see proof.hpp.
};

/// Makes the request stamp its outputs, and sync them before they count.
std::vector<Stamped> stamp_outputs(Request& request, const std::string& program,
                                   const Bindings& bindings, Stamper stamper);

/// Empty unless the stamp is that of an output which has replaced an input. It then stands for the
/// program and its parameters alone.
std::string_view program_applied_in_place(std::string_view stamp);

/// Whether there are some, and all are.
bool are_current(const std::vector<Stamped>& outputs);

/// Nothing if it is not there, or cannot be read.
std::optional<Array> stored_array(const OutputPlace& output, const OpenOptions& options = {});
/// Empty if it has none.
std::string text_attribute(const Attributes& attributes, std::string_view name);

/// What one input from files has to do with another's dataset, whichever links lead to the two.
enum class Reliance : std::uint8_t {
  none,
  file,     ///< Some of its values lie in the same file.
  dataset,  ///< Some come from that very dataset.
};
Reliance reliance_on(const Array& input, const Array& other);

}  // namespace headrace::jobs
