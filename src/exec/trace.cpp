#include "exec/trace.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

namespace headrace::exec {

double Trace::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin_).count();
}

void Trace::add(const char* name, Lane lane, double start, double end, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back({name, lane, start, end, bytes});
}

std::string Trace::to_json() const {
  constexpr std::array kinds{"run", "worker", "stream"};
  const std::scoped_lock lock(mutex_);
  // A trace may be long, so each event is made into text by itself.
  using Json = nlohmann::json;
  auto text =
      R"({"traceEvents":[)" +
      Json{{"ph", "M"}, {"pid", 1}, {"name", "process_name"}, {"args", {{"name", "headrace"}}}}
          .dump();
  const auto add_event = [&](const Json& event) { text += ",\n" + event.dump(); };
  const auto microseconds = [](double seconds) { return std::round(seconds * 1e9) / 1e3; };
  std::set<int> named;
  for (const auto& entry : entries_) {
    const int row = 1 + 10000 * entry.lane.kind + entry.lane.number;
    if (named.insert(row).second) {
      const auto name = fmt::format("{} {}", kinds.at(entry.lane.kind), entry.lane.number);
      add_event({{"ph", "M"},
                 {"pid", 1},
                 {"tid", row},
                 {"name", "thread_name"},
                 {"args", {{"name", name}}}});
    }
    add_event({{"ph", "X"},
               {"pid", 1},
               {"tid", row},
               {"name", entry.name},
               {"ts", microseconds(entry.start)},
               {"dur", microseconds(entry.end - entry.start)},
               {"args", {{"bytes", entry.bytes}}}});
  }
  return text + "]}\n";
}

}  // namespace headrace::exec
