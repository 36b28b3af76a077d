#include "exec/monitor.hpp"

#include <headrace/error.hpp>

namespace headrace::exec {

void Monitor::check_stop() const {
  if (is_aborted_) throw Cancelled();
  if (!control_.stop.stop_requested()) return;
  const auto now = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point never;
  patience_ends_.compare_exchange_strong(never, now + std::chrono::seconds(10));
  if (control_.checkpoints == nullptr || now > patience_ends_.load()) throw Cancelled();
}

void Monitor::begin_pass(std::size_t pass, std::int64_t elements) {
  pass_ = pass;
  elements_ = elements;
  done_ = 0;
}

void Monitor::advance(std::int64_t elements) {
  if (!control_.progress && control_.communicator == nullptr && control_.checkpoints == nullptr)
    return;
  const bool last = (done_ += elements) == elements_;
  const auto lock =
      last ? std::unique_lock(reporting_) : std::unique_lock(reporting_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock.owns_lock() || (!last && now < next_report_)) return;
  next_report_ = now + std::chrono::milliseconds(100);
  if (control_.communicator != nullptr) control_.communicator->check();
  if (control_.progress) control_.progress(pass_, done());
}

void Monitor::transfer(io::Record& record) {
  auto done = done_.load();
  record.number(done);
  done_ = done;
}

}  // namespace headrace::exec
