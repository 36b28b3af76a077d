#pragma once

#include <barrier>
#include <condition_variable>
#include <deque>
#include <map>

#include "exec/ranks/communicator.hpp"

namespace headrace::test {

/// A rank that is a thread, so that a simulated device can be its own.
class ThreadTeam final : public exec::Communicator {
 public:
  struct World {
    explicit World(int ranks) : size(ranks), barrier(ranks) {}

    int size;
    std::barrier<> barrier;
    std::mutex mutex;
    std::condition_variable posted;
    std::vector<std::byte> united;
    std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> mail;
  };

  ThreadTeam(World& world, int rank) : world_(world), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return world_.size; }

  void unite(std::span<std::byte> bytes) override {
    if (rank_ == 0) world_.united.assign(bytes.size(), std::byte{});
    world_.barrier.arrive_and_wait();
    {
      const std::scoped_lock lock(world_.mutex);
      for (std::size_t i = 0; i < bytes.size(); ++i) world_.united.at(i) |= bytes[i];
    }
    world_.barrier.arrive_and_wait();
    std::ranges::copy(world_.united, bytes.begin());
    world_.barrier.arrive_and_wait();
  }

  void send(int to, std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(world_.mutex);
    world_.mail[{rank_, to}].emplace_back(bytes.begin(), bytes.end());
    world_.posted.notify_all();
  }

  const std::byte* receive(int from, std::int64_t /*bytes*/) override {
    std::unique_lock lock(world_.mutex);
    auto& queue = world_.mail[{from, rank_}];
    world_.posted.wait(lock, [&] { return !queue.empty(); });
    received_ = std::move(queue.front());
    queue.pop_front();
    return received_.data();
  }

  void check() override {}
  void report(const std::exception& /*error*/) override {}
  [[noreturn]] void abort(int /*status*/) override { std::abort(); }

 private:
  World& world_;
  int rank_;
  std::vector<std::byte> received_;
};

}  // namespace headrace::test
