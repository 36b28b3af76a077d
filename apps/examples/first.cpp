// Adds two datasets into a new file, and takes the mean of their product. Run it beside `data/`.
#include <headrace/headrace.hpp>
#include <iostream>

namespace hr = headrace;

int main() try {
  std::filesystem::remove("from_cpp.h5");

  auto a = hr::open("data/pair.h5", "/a"), b = hr::open("data/pair.h5", "/b");
  hr::save(a + b, "from_cpp.h5", "/y");
  double m = hr::mean(a * b).item<double>();

  std::cout << "the mean is " << m << '\n';
  return m == 119.75 && hr::max(hr::open("from_cpp.h5", "/y")).item<double>() == 479.5 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
