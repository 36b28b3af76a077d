#include "parse/iterables.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace headrace::parse {
namespace {

Value call_range(const Call& call) {
  const Arguments args("range", "start, stop=None, step=1", call);
  const auto given = args.optional("stop", fn::to_integer);
  const ops::Integer start = given ? args.integer("start") : 0;
  const ops::Integer stop = given.value_or(args.integer("start"));
  const auto step = args.integer("step");
  if (step == 0) fail<ProgramError>("the step of a range cannot be 0");
  const auto count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
  if (count > most_steps)
    fail<ProgramError>("a range may have at most {} numbers; for an array, write arange",
                       most_steps);
  std::vector<Value> items;
  for (ops::Integer i = 0; i < count; ++i) items.push_back({graph::number(start + i * step)});
  return list_of(std::move(items));
}

Value call_zip(const Call& call) {
  const bool is_strict = Arguments("zip", "*, strict=False", {{}, call.keywords}).flag("strict");
  std::vector<std::vector<Value>> rows;
  for (const auto& each : call.positional) {
    const auto items = unpack(each);
    const bool is_first = &each == call.positional.data();
    if (is_strict && !is_first && items.size() != rows.size())
      fail<ProgramError>("zip is given {} values, and then {}", rows.size(), items.size());
    if (is_first || items.size() < rows.size()) rows.resize(items.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(items[i]);
  }
  std::vector<Value> tuples(rows.size());
  std::ranges::transform(rows, tuples.begin(), [](const auto& row) { return tuple_of(row); });
  return list_of(std::move(tuples));
}

Value call_enumerate(const Call& call) {
  const Arguments args("enumerate", "iterable, start=0", call);
  auto items = unpack(args["iterable"]);
  auto number = args.integer("start");
  for (auto& item : items) item = tuple_of({{graph::whole_number(number++)}, item});
  return list_of(std::move(items));
}

Value call_reversed(const Call& call) {
  auto items = unpack(Arguments("reversed", "sequence", call)["sequence"]);
  std::ranges::reverse(items);
  return list_of(std::move(items));
}

Value call_slice(const Call& call) {
  const Arguments args("slice", "start, stop=None, step=None", call);
  if (!args.has("stop")) return fn::range_of({{}, args["start"], args["step"]});
  return fn::range_of({args["start"], args["stop"], args["step"]});
}

}  // namespace

std::optional<Value> find_iterable(std::string_view name) {
  const auto function = name == "range"       ? call_range
                        : name == "slice"     ? call_slice
                        : name == "zip"       ? call_zip
                        : name == "enumerate" ? call_enumerate
                        : name == "reversed"  ? call_reversed
                                              : nullptr;
  return function != nullptr ? std::optional(Value{Callable{std::string(name), {}, function}})
                             : std::nullopt;
}

}  // namespace headrace::parse
