// --follow: works ahead on the frames that are there, for as long as another program is adding
// more.
#pragma once

#include "engine/frame_cache.hpp"
#include "jobs/request.hpp"

namespace headrace::jobs {

class Follower {
 public:
  /// Returns when no input is being written any more, and has then opened those anew. Throws
  /// Cancelled.
  Follower(const Request& request, const std::string& text, Bindings& bindings);

  /// An array of the program on those inputs, but with what was computed ahead.
  Array reusing(const Array& array) const;

 private:
  graph::Framewise::Names names_of(const graph::Input& input) const;
  /// False once all are closed.
  bool note_writers();
  void wait_and_reopen();
  /// With only the frames that are final in all inputs. Nothing if those are no more than before.
  std::optional<Bindings> finished_inputs();
  void work_ahead(const Bindings& finished);
  void warn_once(const std::string& warning);

  const Request& request_;
  const std::string& text_;
  Bindings& bindings_;
  FrameCache cache_;
  std::set<std::string> open_inputs_;           ///< The names of those that are being written.
  std::set<std::filesystem::path> open_files_;  ///< Any that ever were.
  std::set<DatasetId> growing_;
  std::map<std::string, std::int64_t> finished_;
  std::int64_t frames_ = 0;
  bool has_checked_outputs_ = false;
  bool has_warned_ = false;
  bool works_ahead_ = true;
};

}  // namespace headrace::jobs
