#include "core/errors.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("sizes are read as people type them") {
  CHECK(parse_bytes("512MiB") == 512U << 20);
  CHECK(parse_bytes("2G") == 2ULL << 30);
  CHECK(parse_bytes("1.5 GB") == 1'500'000'000);
  CHECK(parse_bytes(" 64 mib ") == 64U << 20);
  CHECK(parse_bytes("1") == 1);
  CHECK(parse_bytes("1e6") == 1'000'000);
  for (const auto* wrong : {"", "MiB", "-1G", "0", "1,5GB", "12 parsecs", "nan", "inf", "1e30"}) {
    CHECK_THROWS_AS(parse_bytes(wrong), ProgramError);
  }
}

TEST_CASE("sizes are written to three figures") {
  CHECK(format_bytes(0) == "0 B");
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes(3 << 29) == "1.5 GiB");
}

TEST_CASE("text cannot steer a terminal") {
  CHECK(printable("größe \"a\\b\"") == "größe \"a\\b\"");
  CHECK(printable("\x1b[2J\n\xff") == "\\x1b[2J\\n\\xff");
  CHECK(printable(printable("\x1b")) == "\\x1b");
}

TEST_CASE("only a near name is suggested") {
  CHECK(did_you_mean("sqirt", {"sin", "sqrt"}) == "; did you mean 'sqrt'?");
  CHECK(did_you_mean("maen", {"max", "mean"}) == "; did you mean 'mean'?");
  CHECK(did_you_mean("A", {"b", "a"}) == "; did you mean 'a'?");
  CHECK(did_you_mean("c", {"b", "a"}).empty());
}

}  // namespace
}  // namespace headrace::test
