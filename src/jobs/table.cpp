#include "jobs/table.hpp"

#include <fstream>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "io/formats/results/text_cell.hpp"
#include "io/remote/url.hpp"
#include "jobs/outputs.hpp"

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
  if (exists(path) && !exists(beside(path, "results")) && !job.options.save.overwrite)
    fail<ProgramError>("{} exists, and is no job's table; --overwrite replaces it",
                       printable(given));
  return path;
}

bool is_sound(const Json& line) {
  const auto has_text = [&](const char* key) {
    return line.contains(key) && line[key].is_string();
  };
  const auto is_cell = [](const Json& cell) {
    return cell.is_array() && cell.size() == 2 && cell[0].is_string() && cell[1].is_string();
  };
  return line.is_object() && has_text("job") && has_text("item") && has_text("stamp") &&
         has_text("status") && line.contains("cells") && line["cells"].is_array() &&
         std::all_of(line["cells"].begin(), line["cells"].end(), is_cell);
}

}  // namespace

ResultTable::ResultTable(const Job& job, const std::vector<Item>& items)
    : path_(checked_table(job, items)), record_(beside(path_, "results")) {
  auto parameters = job.parameters;
  std::ranges::sort(parameters);
  job_ = digest_of(json_line({job.program, parameters, job.inputs}));
  for (const auto& item : items) names_.push_back(item.file);
  std::ifstream lines(beside(path_, "results"));
  earlier_ = read(lines);
}

ResultTable::Record ResultTable::read(std::istream& lines) const {
  Record record;
  for (std::string text; std::getline(lines, text);) {
    auto line = Json::parse(text, nullptr, false);  // A kill may have cut it short.
    if (!is_sound(line) || line["job"] != job_) continue;
    const auto item = line["item"].get<std::string>();
    record[item] = std::move(line);
  }
  return record;
}

bool ResultTable::knows(const Item& item, const std::string& stamp) const {
  const auto found = earlier_.find(printable(item.file.native()));
  return found != earlier_.end() && found->second["stamp"] == stamp;
}

void ResultTable::add(const Item& item, const std::string& stamp, const Cells& cells) {
  auto list = Json::array();
  for (const auto& [head, cell] : cells) list.push_back(Json::array({head, cell}));
  record_.append(json_line({{"job", job_},
                            {"item", printable(item.file.native())},
                            {"stamp", stamp},
                            {"status", "done"},
                            {"cells", list}}));
}

void ResultTable::add_failure(const Item& item, const std::string& error) {
  const auto cells = Json::array({Json::array({"error", io::text_cell(error)})});
  record_.append(json_line({{"job", job_},
                            {"item", printable(item.file.native())},
                            {"stamp", "none"},
                            {"status", "failed"},
                            {"cells", cells}}));
}

std::string ResultTable::text_of(const Record& record) const {
  const Json due{{"status", "due"}, {"cells", Json::array()}};
  std::vector<const Json*> lines;
  for (const auto& name : names_) {
    const auto found = record.find(printable(name));
    lines.push_back(found != record.end() ? &found->second : &due);
  }
  std::string text = "item,status";
  std::map<std::string, std::size_t> columns;
  for (const auto* status : {"done", "failed"}) {  // The column of errors comes last.
    for (const auto* line : lines) {
      for (const auto& cell : (*line)["status"] == status ? (*line)["cells"] : due["cells"]) {
        const auto head = cell[0].get<std::string>();
        if (columns.try_emplace(head, columns.size()).second) text += ',' + io::text_cell(head);
      }
    }
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::vector<std::string> row(columns.size());
    for (const auto& cell : (*lines[i])["cells"]) {
      if (const auto column = columns.find(cell[0].get<std::string>()); column != columns.end())
        row[column->second] = cell[1].get<std::string>();
    }
    text += '\n' + io::text_cell(names_[i]) + ',' +
            io::text_cell((*lines[i])["status"].get<std::string>());
    for (const auto& cell : row) text += ',' + cell;
  }
  return text + '\n';
}

void ResultTable::write() {
  record_.rewrite([&](std::istream& lines) {
    const auto record = read(lines);
    const auto draft = beside(path_, "new");
    if (!(std::ofstream(draft, std::ios::binary) << text_of(record) << std::flush))
      throw std::system_error(errno, std::generic_category(), printable(path_.string()));
    rename(draft, path_);
    std::string kept;
    for (const auto& entry : record) kept += json_line(entry.second);
    return kept;
  });
}

}  // namespace headrace::jobs
