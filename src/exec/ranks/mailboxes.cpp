#include "exec/ranks/mailboxes.hpp"

#include <headrace/error.hpp>

namespace headrace::exec {

Mailboxes::Mailboxes(int peers) {
  for (int rank = 0; rank < peers; ++rank) peers_.emplace_back(*this, rank);
}

void Mailboxes::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

std::unique_lock<std::mutex> Mailboxes::wait_until(const std::function<bool()>& is_ready) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closed_ || is_ready(); });
  if (is_closed_) throw Cancelled();
  return lock;
}

void Mailboxes::Peer::send(int to, std::span<const std::byte> bytes) {
  const auto lock = all_.wait_until([&] { return !addressee_; });
  sent_.assign(bytes.begin(), bytes.end());
  addressee_ = to;
  all_.changed_.notify_all();
}

const std::byte* Mailboxes::Peer::receive(int from, std::int64_t /*bytes*/) {
  auto& sender = all_.peers_.at(from);
  const auto lock = all_.wait_until([&] { return sender.addressee_ == rank_; });
  received_.swap(sender.sent_);
  sender.addressee_.reset();
  all_.changed_.notify_all();
  return received_.data();
}

}  // namespace headrace::exec
