#include <fmt/format.h>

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
           {"y = [i for i in a]", "write a `for`"},
           {"for i in a:\ny = i", "indented block must follow"},
           {"for i in a:\n    y = i\n  z = y", "matches no block"},
           {"for i in a:\n\ty = i\n    z = y", "tabs and spaces"},
           {"for i in a\n  y = i", "':' should come"},
           {"for i in 3: y = i", "cannot be unpacked"},
           {"for i in a: sum(i)", "this value is lost"},
           {"for i in range(10**9): y = i", "at most 100000"},
           {"for i in range(0): y = sqirt(i)", "did you mean 'sqrt'"},
           {"for i in zip([1], [1, 2], strict=True): y = i", "and then 2"},
           {"while True: y = 1", "does this end"},
           {"if a > 0: y = 1", "any(x) or all(x)"},
           {"if 1: y = 1\ny = 2\nelse: y = 3", "follows no `if`"},
           {"if 0: y = a +", "ends where a value"},
           {"if 0: y = ndimage.gausian_filter(a, 1)", "no SciPy function"},
           {"if 0: y = gaussian_filter(a, sigm=1)", "did you mean 'sigma'"},
           {"y = []\ny.append(a)", "items += [value]"},
           {"def f(): a += 1\ny = f()", "pass it in"},
           {"break", "not inside a loop"},
           {"return a", "not inside a function"},
           {"def f(x): return g(x)\ndef g(x): return f(x)\ny = f(1)", "f calls itself"},
           {"def f(x): return x\ny = f(z=1)", "no parameter 'z'"},
           {"def f(x=1, y): return x", "defaults last"},
           {"def f():\n  def g(): pass", "inside another"},
           {"y = a.meen()", "did you mean 'mean'"},
           {"y = np.sqr(a)", "did you mean 'sqrt'"},
           {"y = sum(a, axes=0)", "did you mean 'axis'"},
           {"y = sum(a, 0, axis=0)", "'axis' twice"},
           {"y = sum()", "needs its argument 'a'"},
           {"y = sin(a, a)", "takes 1 argument, not 2"},
           {"y = sin + 1", "not the function sin"},
           {"y = a(1)", "cannot be called"},
           {"y = a[:std(a)]", "int(...) makes one"},
           {"max(argmax(a) - 9, 0)", "maximum(a, b)"},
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
  const auto chain = [](int length) {
    return fmt::format("x = arange(3)\nfor i in range({}): x = -(-x) + 1", length);
  };
  CHECK(Program(chain(20000))["x"].to_vector<int>() == std::vector{20000, 20001, 20002});
  CHECK(mistake(chain(70000)).find("at most 200000 operations") != std::string::npos);
}

TEST_CASE("blocks mean what they do in Python") {
  for (const auto& [text, value] : std::vector<std::pair<std::string, int>>{
           {"s = 0\nfor i in range(9, 0, -2): s += i", 25},
           {"s = 0; for i, (p, q) in enumerate(zip([1, 2], (3, 4, 5)), 1): s += i * p * q", 19},
           {"s = 0\r\nfor i in reversed([1, 2, 3]):\r\n\t# one\r\n\r\n\ts = 10 * s + i\r\n", 321},
           {"s = 0\n    for row in ones((4, 2)):\n      s = s + sum(row)\n    s = s + 1", 9},
           {"s = 0\nfor i in range(9):\n  if i == 1: continue\n  elif i > 4:\n    break\n  else:\n"
            "    for j in range(9):\n      if j == i: break\n      s += 1\n  pass",
            9},
           {"x = arange(5.0); s = 0\nwhile max(x) > 0.3 and not s == 9:\n  x = x / 2; s += 1", 4},
           {"def f(x: list[int, 2], y: int = 1) -> int: return y\nx = ones((2, 3))\n"
            "s = f(x) + (x.shape == (2, 3)) + (x.dtype != float32) + (3 in x.shape) + (2 not in "
            "[2])",
            4},
           {"y = zeros((40, 2))\nfor i in [*range(3, 40), 9, 0]: y[i] = i\ny[10:30] = 1\n"
            "s = sum(y * arange(40)[:, None])",
            2 * (280 + 390 + 11985)},
           {"s = 1\nif s or 1 // 0: s = 2\nif None or [] or '': s = 3", 2},
           {"k = 3\ndef f(x, by=k, how=None):\n  k = 0\n  if how is not None and how == 'up':\n"
            "    return x + by, k\n  while True:\n    return x - by, k\nk = 5\n"
            "s = f(10)[0] * f(1, how='up')[0] + k",
            33},
       }) {
    const auto& shown = text;
    CHECK_MESSAGE(Program(text)["s"].item<int>() == value, shown);
  }
  CHECK(result_names("def f(x): return x\nlimit = 9; y = 1\nwhile y < limit:\n  for i in [1]: t = "
                     "f(y); y = 2 * t") == std::vector<std::string>{"y"});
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
