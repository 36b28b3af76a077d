// The printed results of a job's items, as one CSV file. A hidden record beside it keeps each
// item's cells, for the reruns that skip the item, and for the other processes that share the job.
// That only grows, and its lines go by a key that stands for all that decided the results.
#pragma once

#include <mutex>

#include "jobs/items.hpp"
#include "jobs/log.hpp"
#include "jobs/printed_result.hpp"
#include "jobs/stamp.hpp"

namespace headrace::jobs {

std::string key_of_results(const std::string& program, const Bindings& bindings,
                           const std::vector<Stamped>& outputs);

class ResultTable {
 public:
  /// It has a row for each of these items. Throws ProgramError if it may not be written.
  ResultTable(const Job& job, const std::vector<Item>& items);

  // Any thread may call these three.
  /// Whether an earlier run has recorded these results, which are then the item's.
  bool recalls(const Item& item, const std::string& key);
  void add(const Item& item, const std::string& key, const Cells& cells);
  void add_failure(const Item& item, const std::string& error);

  /// With all that any process has recorded by now. Unless it is stopped, it opens the inputs of
  /// the items that were not this run's, to see whether their results still hold. Throws
  /// system_error.
  void write(const std::stop_token& stop);

 private:
  struct Row {
    std::string item;
    std::string status = "due";
    Cells cells{};
  };
  struct Record {
    std::map<std::string, Row> rows;  ///< The latest for each key.
    std::set<std::string> items;
    std::set<std::string> tables;  ///< The digests of those that were written.
  };

  Record read() const;
  void append(const std::string& key, const Row& row);
  std::string failure_key(const std::string& item) const;
  std::string digest_of_table(const std::string& text) const;
  /// The key that a run of the item would have now.
  std::string current_key(const std::string& item) const;
  std::vector<Row> rows_in(const Record& record, const std::stop_token& stop);
  static std::string text_of(const std::vector<Row>& rows);

  const Job& job_;
  std::filesystem::path path_;
  std::vector<std::string> items_;
  Record earlier_;
  std::optional<Log> record_;
  std::mutex mutex_;
  std::map<std::string, std::string> keys_;  ///< Of the items whose key is known.
};

}  // namespace headrace::jobs
