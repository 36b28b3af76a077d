// Adds two datasets into a new file, and takes the mean of their product.
#include <headrace/headrace.hpp>
#include <iostream>

namespace hr = headrace;

int main() try {
  std::filesystem::remove("in.h5");
  std::filesystem::remove("out.h5");
  hr::Engine().run({{hr::arange(1000.0), "in.h5", "/a"}, {hr::full({1000}, 2.0), "in.h5", "/b"}});

  auto a = hr::open("in.h5", "/a"), b = hr::open("in.h5", "/b");
  hr::save(a + b, "out.h5", "/y");
  double m = hr::mean(a * b).item<double>();

  std::cout << "the mean is " << m << '\n';
  return m == 999 && hr::open("out.h5", "/y")(-1).item<double>() == 1001 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
