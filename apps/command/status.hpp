#pragma once

#include <headrace/error.hpp>
#include <system_error>

#include "interrupt.hpp"

namespace headrace::command {

enum Status : std::uint8_t {
  done = 0,
  internal = 1,
  wrong_use = 2,
  bad_input = 3,
  no_resource = 4
};

template <class... Kinds>
bool is_one_of(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

inline int status_of(const std::exception& error) {
  if (const auto* stop = dynamic_cast<const Interrupted*>(&error)) return 128 + stop->signal;
  if (is_one_of<ProgramError>(error)) return wrong_use;
  if (is_one_of<InputError>(error)) return bad_input;
  return is_one_of<ResourceError, std::bad_alloc, std::system_error>(error) ? no_resource
                                                                            : internal;
}

}  // namespace headrace::command
