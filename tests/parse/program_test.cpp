#include "support/common.hpp"

namespace headrace::test {
namespace {

using doctest::Contains;

std::string mistake(const std::string& text) {
  return message_of<ProgramError>([&] { Program(text, {.inputs = {{"a", zeros({3, 4})}}}); });
}

std::vector<std::string> result_names(const std::string& text) {
  std::vector<std::string> names;
  for (const auto& result : Program(text).results()) names.push_back(result.name);
  return names;
}

TEST_CASE("a mistake shows its line, a caret and the nearest name") {
  CHECK(mistake("x = 1\r\n\ty = sqirt(a) # é") ==
        "line 2: 'sqirt' is no input, variable or function; did you mean 'sqrt'?\n"
        "   y = sqirt(a) # é\n"
        "       ^");
  CHECK(mistake("größe = a + ones(5)") ==
        "line 1: the shapes (3, 4) and (5,) cannot be broadcast together\n"
        "  größe = a + ones(5)\n"
        "            ^");
}

TEST_CASE("mistakes name their cause") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"y = (a", "never closed"},
           {"y = a]", "closes nothing"},
           {"y = 1 << 1024", "too large"},
           {"y = 10 ** 400", "too large"},
           {"y = a +", "ends where a value"},
           {"y = 'a", "string is never closed"},
           {"y = a $ 1", "'$' has no meaning"},
           {"y = 2a", "'2a' is not a number"},
           {"y = a > 0 and a < 1", "write &"},
           {"y = 0 < a < 1", "cannot be chained"},
           {"y = a if a else a", "where(condition"},
           {"for i in a: pass", "no loops"},
           {"y = a.meen()", "did you mean 'mean'"},
           {"y = np.sqr(a)", "did you mean 'sqrt'"},
           {"y = sum(a, axes=0)", "did you mean 'axis'"},
           {"y = sum(a, 0, axis=0)", "'axis' twice"},
           {"y = sum()", "needs its argument 'a'"},
           {"y = sin(a, a)", "takes 1 argument, not 2"},
           {"y = sin + 1", "not the function sin"},
           {"y = a(1)", "cannot be called"},
           {"y = a[:argmax(a)]", "known only when the program runs"},
           {"a[0][1] = 1", "one index of it"},
           {"sum(a); y = 1", "this value is lost"},
           {"result = 1; a", "'result' is taken"},
           {"print(a)", "printed anyway"},
           {"y = eig(a)", "does not have"},
           {"y = np.einsum('ii', a)", "tensordot"},
           {"y = max(a, 0.5)", "maximum(a, b)"},
           {"import os", "only numpy"},
           {"y = uint8(a) + 256", "256 is out of bounds for uint8"},
           {"y = zeros((2**40, 2**40))", "too large"},
           {"y = a[(None,) * 40]", "at most 32 axes"},
           {"y = [0] * 10**12", "at most 1048576 values"},
           {"y = " + std::string(300, '(') + "1" + std::string(300, ')'), "at most 200 deep"},
           {"y = " + std::string(5000, '-') + "1", "nested too deeply"},
           {std::string("y\0 \0=\0", 6), "save it as UTF-8"},
       }) {
    const auto message = mistake(text);
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
  }
}

TEST_CASE("a chain of operations works up to the limit, and is refused beyond it") {
  std::string text = "x = arange(3)";
  for (int i = 0; i < 3900; ++i) text += "\nx = x + 1";
  CHECK(Program(text)["x"].to_vector<int>() == std::vector{3900, 3901, 3902});
  CHECK(mistake(text + text.substr(13)).find("at most 4000 operations") != std::string::npos);
}

TEST_CASE("programs work as editors save them") {
  for (const auto* text : {
           "\xef\xbb\xbfimport numpy as np\r\n# größe\r\n\r\ns = np.sum(\r\n\tarange(5));\r\n",
           "\"\"\"Adds\nup.\"\"\"\rimport numpy as xp\rs = 4 + \\\r  xp.sum([1, 2, 3,])\r",
           "from numpy import (sum as total, arange)\n   s\xc2\xa0= total(arange(5))  # ten",
       }) {
    CHECK(Program(text)["s"].item<int>() == 10);
    CHECK(result_names(text) == std::vector<std::string>{"s"});
  }
}

TEST_CASE("results are the variables that nothing uses later") {
  CHECK(result_names("b = 1; a = 2; c = b; c += 1; _ = 3") == std::vector<std::string>{"a", "c"});
  CHECK(result_names("a = 1; b = 2; a + 1") == std::vector<std::string>{"b", "result"});
  CHECK(result_names("t = (1, zeros(2))") == std::vector<std::string>{"t[0]", "t[1]"});
}

TEST_CASE("parameters are Python literals") {
  const Program program("y = ones(shape, kind) * k",
                        {.parameters = {{"k", "-2.5"}, {"shape", "(2, 1)"}, {"kind", "'f4'"}}});
  CHECK(program["y"].dtype() == DType::float32);
  CHECK(program["y"].to_vector<float>() == std::vector{-2.5F, -2.5F});
  CHECK_THROWS_WITH_AS(Program("y = k", {.parameters = {{"k", "word"}}}), Contains("needs quotes"),
                       ProgramError);
  CHECK_THROWS_AS(Program("y = k", {.parameters = {{"k", "1; z = 2"}}}), ProgramError);
  CHECK_THROWS_WITH_AS(Program("y = 1", {.parameters = {{"2k", "1"}}}),
                       Contains("cannot be a name"), ProgramError);
}

}  // namespace
}  // namespace headrace::test
