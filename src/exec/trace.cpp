#include "exec/trace.hpp"

#include <fmt/format.h>

#include <array>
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
  std::string json =
      R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"headrace"}})";
  std::set<int> named;
  for (const auto& entry : entries_) {
    const int row = 1 + 10000 * entry.lane.kind + entry.lane.number;
    if (named.insert(row).second) {
      fmt::format_to(
          std::back_inserter(json),
          R"(,{}{{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{} {}"}}}})",
          '\n', row, kinds.at(entry.lane.kind), entry.lane.number);
    }
    fmt::format_to(
        std::back_inserter(json),
        R"(,{}{{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{:.3f},"dur":{:.3f},"args":{{"bytes":{}}}}})",
        '\n', row, entry.name, entry.start * 1e6, (entry.end - entry.start) * 1e6, entry.bytes);
  }
  return json + "]}\n";
}

}  // namespace headrace::exec
