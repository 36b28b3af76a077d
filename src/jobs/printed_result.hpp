#pragma once

#include <headrace/headrace.hpp>
#include <nlohmann/json_fwd.hpp>

namespace headrace::jobs {

/// The heads of a table's columns, and one row's cells as CSV has them.
using Cells = std::vector<std::pair<std::string, std::string>>;

/// A result that is printed. Of a large array only the corners are computed.
class PrintedResult {
 public:
  enum class Form : std::uint8_t { text, json };

  /// Throws ProgramError for an array that is too large for JSON.
  PrintedResult(Program::Result result, Form form);

  const std::string& name() const { return result_.name; }
  bool is_whole() const {
    return !std::holds_alternative<Array>(result_.value) ||
           (visible_ == array().shape() && !corners_.empty());
  }
  /// Adds what must be computed. The outputs refer to this object's memory.
  void request(std::vector<Output>& outputs);

  /// Takes its numbers, once the outputs have run. The next three need that.
  void collect();
  std::string text() const;
  nlohmann::ordered_json json() const;
  /// One for each element, unless there are too many to print.
  Cells cells() const;

 private:
  using Number = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  const Array& array() const { return std::get<Array>(result_.value); }
  /// Empty unless its units are those of times, and can be understood.
  std::vector<std::string> dates() const;
  /// Of each number.
  std::vector<std::string> texts() const;

  Program::Result result_;
  Shape visible_;  ///< The shape without the elements that are left out.
  std::vector<Array> corners_;
  std::vector<std::vector<std::byte>> memory_;
  std::vector<Number> numbers_;  ///< Those that are printed, in C order.
};

}  // namespace headrace::jobs
