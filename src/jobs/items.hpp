// The items of a job: one for each file that its `foreach` matches, or just one.
#pragma once

#include "jobs/request.hpp"

namespace headrace::jobs {

struct Item {
  std::filesystem::path file;  ///< Empty without `foreach`.
  Request request;
  std::set<std::filesystem::path> written{};  ///< With `foreach`: whole paths, without links.
};

Item item_for(const Job& job, const std::filesystem::path& file);
/// All of them, each once. Those of one glob come in natural order. Throws ProgramError if two
/// would write the same dataset.
std::vector<Item> items_of(const Job& job);

/// Whether two of them write to one file, and so must take turns.
bool share_a_file(const std::vector<Item>& items);

/// Keeps every Nth from the Ith, for "I/N".
void take_part(std::vector<Item>& items, const std::string& part);

/// Whether it differs from item to item.
bool has_placeholder(std::string_view text);

}  // namespace headrace::jobs
