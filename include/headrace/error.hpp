#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace headrace {

/// The base of everything that Headrace throws. A message names the thing, the cause and, where
/// there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The program or an option is wrong: shapes that do not broadcast, an unknown name.
class ProgramError : public Error {
 public:
  using Error::Error;
};

/// An input is missing, damaged, unreadable, or has changed since it was opened.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Memory, disk space or a device ran out or is missing.
class ResourceError : public Error {
 public:
  using Error::Error;
};

/// The run's stop token was triggered.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace headrace
#pragma GCC visibility pop
