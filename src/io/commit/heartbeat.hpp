#pragma once

#include <memory>

namespace headrace::io {

/// Touches an open file every second, for as long as it lives. One thread serves all of them.
class Heartbeat {
 public:
  explicit Heartbeat(int descriptor);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  struct Shared;

  int descriptor_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace headrace::io
