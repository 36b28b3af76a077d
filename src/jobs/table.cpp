#include "jobs/table.hpp"

#include <fstream>
#include <headrace/batch.hpp>
#include <sstream>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "io/formats/results/text_cell.hpp"
#include "io/remote/url.hpp"
#include "io/store/glob.hpp"
#include "jobs/json.hpp"

namespace headrace::jobs {
namespace {

namespace fs = std::filesystem;

fs::path beside(const fs::path& table, std::string_view suffix) {
  return table.parent_path() / fmt::format(".{}.{}", table.filename().native(), suffix);
}

fs::path checked_table(const Job& job, const std::vector<Item>& items) {
  const auto& given = job.options.table;
  if (io::is_url(given) || lower_case(fs::path(given).extension().native()) != ".csv")
    fail<ProgramError>("--table takes a local file whose name ends in .csv");
  if (has_placeholder(given))
    fail<ProgramError>("--table is one file for all the items, so its name has no placeholder");
  auto path = weakly_canonical(absolute(job.folder / given));
  for (const auto& item : items) {
    for (const auto& output : stored_variables(item.request)) {
      if (output.file.filename() == fs::path(given).filename() &&
          weakly_canonical(absolute(output.file)) == path)
        fail<ProgramError>("{} cannot be both the table and an output", printable(given));
    }
  }
  if (!job.options.log.empty() && weakly_canonical(absolute(job.options.log)) == path)
    fail<ProgramError>("{} cannot be both the table and the log", printable(given));
  return path;
}

/// It is kept apart from the table's own columns.
std::string head_of(const std::string& result) {
  return result == "item" || result == "status" || result == "error" ? result + " (result)"
                                                                     : result;
}

}  // namespace

std::string key_of_results(const std::string& program, const Bindings& bindings,
                           const std::vector<Stamped>& outputs) {
  std::string stamps;
  for (const auto& each : outputs) stamps += each.stamp;
  if (!stamps.empty()) return digest_of(stamps);
  std::vector<Array> inputs;
  std::vector<std::string> names;
  for (const auto& [name, array] : bindings.inputs) {
    inputs.push_back(raw(array));
    names.push_back(name);
  }
  return fingerprint(inputs, json_line({program, names, bindings.parameters}));
}

ResultTable::ResultTable(const Job& job, const std::vector<Item>& items)
    : job_(job), path_(checked_table(job, items)), earlier_(read()) {
  for (const auto& item : items) items_.push_back(item.file);
  if (exists(path_) && !job.options.save.overwrite) {
    std::ostringstream text;
    if (!earlier_.tables.empty()) text << std::ifstream(path_, std::ios::binary).rdbuf();
    if (!earlier_.tables.contains(digest_of_table(text.str())))
      fail<ProgramError>(
          "{} exists, and is not as this job left it; choose another name, or give --overwrite",
          printable(job.options.table));
  }
  record_.emplace(beside(path_, "results"));
}

ResultTable::Record ResultTable::read() const {
  Record record;
  std::ifstream lines(beside(path_, "results"));
  for (std::string text; std::getline(lines, text);) try {
      const auto line = Json::parse(text);
      if (line.contains("table")) {
        record.tables.insert(line["table"].get<std::string>());
        continue;
      }
      Row row{line.at("item").get<std::string>(), line.at("status").get<std::string>()};
      for (const auto& cell : line.at("cells").items())
        row.cells.emplace_back(cell.key(), cell.value().get<std::string>());
      record.items.insert(row.item);
      record.rows[line.at("key").get<std::string>()] = std::move(row);
    } catch (const Json::exception&) {  // A kill has cut it short.
    }
  return record;
}

void ResultTable::append(const std::string& key, const Row& row) {
  auto cells = Json::object();
  for (const auto& [head, cell] : row.cells) cells[head] = cell;
  record_->append(
      json_line({{"item", row.item}, {"key", key}, {"status", row.status}, {"cells", cells}}));
  const std::scoped_lock lock(mutex_);
  keys_[row.item] = key;
}

std::string ResultTable::failure_key(const std::string& item) const {
  return digest_of(json_line({job_.program, job_.parameters, job_.inputs}) + item);
}

std::string ResultTable::digest_of_table(const std::string& text) const {
  return digest_of(fs::path(job_.name).filename().native() + '/' + text);
}

bool ResultTable::recalls(const Item& item, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  keys_[item.file] = key;
  return earlier_.rows.contains(key);
}

void ResultTable::add(const Item& item, const std::string& key, const Cells& cells) {
  Row row{item.file, "done", cells};
  for (auto& cell : row.cells) cell.first = head_of(cell.first);
  append(key, row);
}

void ResultTable::add_failure(const Item& item, const std::string& error) {
  append(failure_key(item.file), {item.file, "failed", {{"error", io::text_cell(error)}}});
}

std::string ResultTable::current_key(const std::string& item) const try {
  auto request = item_for(job_, item).request;
  request.dry_run = true;
  const auto bindings = open_inputs(request);
  return key_of_results(job_.program, bindings,
                        stamp_outputs(request, job_.program, bindings, Stamper::job));
} catch (const Error&) {
  return {};
}

std::vector<ResultTable::Row> ResultTable::rows_in(const Record& record,
                                                   const std::stop_token& stop) {
  const auto row_of = [&](const std::string& item) {
    if (!keys_.contains(item) && record.items.contains(item) && !stop.stop_requested())
      keys_[item] = current_key(item);
    auto found = keys_.contains(item) ? record.rows.find(keys_[item]) : record.rows.end();
    if (found == record.rows.end()) found = record.rows.find(failure_key(item));
    return found == record.rows.end() ? Row{item}
                                      : Row{item, found->second.status, found->second.cells};
  };
  std::vector<Row> rows(items_.size());
  std::ranges::transform(items_, rows.begin(), row_of);
  if (!job_.keeps_other_rows) return rows;
  const std::set own(items_.begin(), items_.end());
  for (const auto& item : record.items) {
    if (!own.contains(item)) rows.push_back(row_of(item));
  }
  if (rows.size() > items_.size()) std::ranges::stable_sort(rows, io::in_natural_order, &Row::item);
  return rows;
}

std::string ResultTable::text_of(const std::vector<Row>& rows) {
  std::string text = "item,status";
  std::map<std::string, std::size_t> columns;
  for (const auto* status : {"done", "failed"}) {  // The column of errors comes last.
    for (const auto& row : rows) {
      for (const auto& cell : row.cells) {
        if (row.status == status && columns.try_emplace(cell.first, columns.size()).second)
          text += ',' + io::text_cell(cell.first);
      }
    }
  }
  for (const auto& row : rows) {
    std::vector<std::string> cells(columns.size());
    for (const auto& [head, cell] : row.cells) {
      if (columns.contains(head)) cells[columns[head]] = cell;
    }
    text += '\n' + io::text_cell(row.item) + ',' + io::text_cell(row.status);
    for (const auto& cell : cells) text += ',' + cell;
  }
  return text + '\n';
}

void ResultTable::write(const std::stop_token& stop) {
  rows_in(read(), stop);  // So that few inputs are left to open while others must wait.
  const auto lock = record_->locked();
  const auto text = text_of(rows_in(read(), stop));
  const auto draft = beside(path_, "new");
  if (!(std::ofstream(draft, std::ios::binary) << text << std::flush))
    throw std::system_error(errno, std::generic_category(), printable(path_.string()));
  record_->append(json_line({{"table", digest_of_table(text)}}));
  rename(draft, path_);
}

}  // namespace headrace::jobs
