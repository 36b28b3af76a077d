// The printed results of a job's items, as one CSV file. A hidden record beside it keeps each
// item's cells, for the reruns that skip the item, and for the other processes that share the job.
#pragma once

#include "jobs/items.hpp"
#include "jobs/json.hpp"
#include "jobs/log.hpp"
#include "jobs/printed_result.hpp"

namespace headrace::jobs {

class ResultTable {
 public:
  /// It has a row for each of these items. Throws ProgramError if it may not be written.
  ResultTable(const Job& job, const std::vector<Item>& items);

  // Any thread may call these three. `stamp` stands for the item's outputs.
  /// Whether an earlier run has recorded the results that go with those.
  bool knows(const Item& item, const std::string& stamp) const;
  void add(const Item& item, const std::string& stamp, const Cells& cells);
  void add_failure(const Item& item, const std::string& error);

  /// With all that any process has recorded by now. Throws system_error.
  void write();

 private:
  /// The latest line for each item, by its printable name.
  using Record = std::map<std::string, Json>;
  Record read(std::istream& lines) const;
  std::string text_of(const Record& record) const;

  std::filesystem::path path_;
  std::string job_;  ///< A digest of all that its items share.
  std::vector<std::string> names_;
  Record earlier_;
  Log record_;
};

}  // namespace headrace::jobs
