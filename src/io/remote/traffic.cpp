#include "io/remote/traffic.hpp"

#include <chrono>
#include <headrace/error.hpp>
#include <optional>
#include <utility>

namespace headrace::io {
namespace {

const Traffic::Scope*& innermost_scope() {
  thread_local const Traffic::Scope* scope = nullptr;
  return scope;
}

}  // namespace

std::shared_ptr<Traffic> Traffic::current() {
  static const auto& outside = *new std::shared_ptr<Traffic>(std::make_shared<Traffic>());
  return innermost_scope() != nullptr ? innermost_scope()->traffic_ : outside;
}

void Traffic::check_stop() {
  if (const auto* scope = innermost_scope(); scope != nullptr && scope->check_stop_)
    scope->check_stop_();
}

std::function<void()> Traffic::patience() {
  using Clock = std::chrono::steady_clock;
  const auto* scope = innermost_scope();
  if (scope == nullptr || !scope->check_stop_) return {};
  return [check = scope->check_stop_, end = std::optional<Clock::time_point>()]() mutable {
    try {
      check();
    } catch (const Cancelled&) {
      if (!end) end = Clock::now() + std::chrono::seconds(10);
      if (Clock::now() > *end) throw;
    }
  };
}

Traffic::Scope::Scope(std::shared_ptr<Traffic> traffic, std::function<void()> check_stop)
    : outer_(innermost_scope()),
      traffic_(traffic ? std::move(traffic) : current()),
      check_stop_(std::move(check_stop)) {
  innermost_scope() = this;
}

Traffic::Scope::~Scope() { innermost_scope() = outer_; }

}  // namespace headrace::io
