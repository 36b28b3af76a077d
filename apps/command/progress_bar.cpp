#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace headrace::command {
namespace {

/// A run that ends sooner needs no bar.
constexpr double quiet_seconds = 0.3;

std::string duration(double seconds) {
  const auto whole = std::llround(std::min(seconds, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

bool ProgressBar::is_wanted() { return ::isatty(STDERR_FILENO) != 0; }

void ProgressBar::show(const Progress& progress) {
  if (progress.seconds < quiet_seconds) return;
  constexpr int width = 24;
  const auto filled = static_cast<int>(progress.fraction * width);
  auto line = fmt::format("[{}{}] {:3.0f}%  {:.2f} GB/s  {} left", std::string(filled, '#'),
                          std::string(width - filled, '-'), std::floor(100 * progress.fraction),
                          static_cast<double>(progress.bytes) / progress.seconds / 1e9,
                          duration(progress.seconds * (1 - progress.fraction) / progress.fraction));
  if (progress.passes > 1) line += fmt::format("  pass {} of {}", progress.pass, progress.passes);
  show(line);
}

void ProgressBar::show(const std::string& line) {
  std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_columns() - 1).c_str());
  shown_ = true;
}

}  // namespace headrace::command
