// Any text is either refused with an Error, or counts a positive length of time.
#include "core/cf/time_units.hpp"

#include <cstdlib>

#include "core/errors.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view units(reinterpret_cast<const char*>(data), size);
  for (const auto* calendar : {"standard", "360_day"}) {
    try {
      if (headrace::parse_time_units(units, calendar).unit <= 0 || !headrace::is_time_units(units))
        std::abort();
    } catch (const headrace::Error&) {
      continue;
    }
  }
  return 0;
}
