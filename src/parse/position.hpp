#pragma once

#include <headrace/error.hpp>
#include <string_view>

namespace headrace::parse {

/// A mistake that already shows where it is.
class LocatedError : public ProgramError {
 public:
  using ProgramError::ProgramError;
};

/// Throws `message` with the line of `text` that holds `place`, and a caret under that.
[[noreturn]] void fail_at(std::string_view text, std::string_view place, std::string_view message);

}  // namespace headrace::parse
