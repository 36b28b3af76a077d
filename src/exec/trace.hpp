// A timeline of a run, in the Chrome trace format that Perfetto opens.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace headrace::exec {

/// A row of the timeline.
struct Lane {
  enum Kind : std::uint8_t { run, worker, stream };
  Kind kind = run;
  int number = 0;
};

/// Another program that is told, on the thread itself, when each stage begins and ends.
struct Profiler {
  void (*begin)(const char* name) = nullptr;
  void (*end)() = nullptr;
};

/// Any thread may add to it.
class Trace {
 public:
  explicit Trace(bool is_kept = true, Profiler profiler = {})
      : is_kept_(is_kept), profiler_(profiler) {}

  /// Whether it keeps a timeline of its own.
  bool is_kept() const { return is_kept_; }
  const Profiler& profiler() const { return profiler_; }
  /// Seconds since the trace began.
  double now() const;
  /// `name` is a literal.
  void add(const char* name, Lane lane, double start, double end, std::int64_t bytes = 0);
  std::string to_json() const;

 private:
  struct Entry {
    const char* name;
    Lane lane;
    double start;
    double end;
    std::int64_t bytes;
  };

  bool is_kept_;
  Profiler profiler_;
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// Adds its own lifetime to a trace, if there is one.
class Span {
 public:
  Span(Trace* trace, const char* name, Lane lane = {}, std::int64_t bytes = 0)
      : trace_(trace),
        name_(name),
        lane_(lane),
        bytes_(bytes),
        start_(trace != nullptr ? trace->now() : 0) {
    if (trace_ != nullptr && trace_->profiler().begin != nullptr) trace_->profiler().begin(name);
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (trace_ == nullptr) return;
    if (trace_->profiler().end != nullptr) trace_->profiler().end();
    if (trace_->is_kept()) trace_->add(name_, lane_, start_, trace_->now(), bytes_);
  }

 private:
  Trace* trace_;
  const char* name_;
  Lane lane_;
  std::int64_t bytes_;
  double start_;
};

}  // namespace headrace::exec
