#include "exec/monitor.hpp"

#include <headrace/error.hpp>

namespace headrace::exec {

void Monitor::check_stop() const {
  if (control_.stop.stop_requested()) throw Cancelled();
}

void Monitor::begin_pass(std::size_t pass, std::int64_t elements) {
  pass_ = pass;
  elements_ = elements;
  done_ = 0;
}

void Monitor::advance(std::int64_t elements) {
  if (!control_.progress) return;
  const bool last = (done_ += elements) == elements_;
  const auto lock =
      last ? std::unique_lock(reporting_) : std::unique_lock(reporting_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock.owns_lock() || (!last && now < next_report_)) return;
  next_report_ = now + std::chrono::milliseconds(100);
  control_.progress(pass_, static_cast<double>(done_) / static_cast<double>(elements_));
}

}  // namespace headrace::exec
