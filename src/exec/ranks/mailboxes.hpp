#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "exec/ranks/communicator.hpp"

namespace headrace::exec {

/// Connects peers that are threads of one process. Each has room for one message that it has sent.
class Mailboxes {
 public:
  explicit Mailboxes(int peers);

  Peers& peer(int rank) { return peers_.at(rank); }
  /// From now on, whoever would wait gets Cancelled.
  void close();

 private:
  class Peer final : public Peers {
   public:
    Peer(Mailboxes& all, int rank) : all_(all), rank_(rank) {}

    int rank() const override { return rank_; }
    void send(int to, std::span<const std::byte> bytes) override;
    const std::byte* receive(int from, std::int64_t bytes) override;

   private:
    Mailboxes& all_;
    int rank_;
    std::optional<int> addressee_;
    std::vector<std::byte> sent_;
    std::vector<std::byte> received_;
  };

  std::unique_lock<std::mutex> wait_until(const std::function<bool()>& is_ready);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Peer> peers_;
  bool is_closed_ = false;
};

}  // namespace headrace::exec
