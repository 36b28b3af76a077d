#include "console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <headrace/text.hpp>
#include <utility>

namespace headrace::command {
namespace {

/// A run that ends sooner needs no bar.
constexpr double quiet_seconds = 0.3;
constexpr std::chrono::seconds between_plain_lines(30);

bool has_terminal() { return ::isatty(STDERR_FILENO) != 0; }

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

void Console::erase() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(shown_, false)) std::fputs("\r\033[K", stderr);
}

void Console::say(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  erase();
  std::fprintf(stderr, "headrace: %s\n", message.c_str());
}

RunOptions Console::watching(std::stop_token stop, const std::string& prefix) {
  RunOptions options{.stop = std::move(stop)};
  options.on_progress = [this, prefix, told = false](const Progress& progress) mutable {
    if (progress.resumed > 0 && !quiet_ && !std::exchange(told, true))
      say(fmt::format("{}going on from a checkpoint at {:.0f}%", prefix,
                      std::floor(100 * progress.resumed)));
    show(progress, prefix);
  };
  options.on_warning = [this, prefix](const std::string& warning) {
    if (!quiet_) say(fmt::format("warning: {}{}", prefix, warning));
  };
  options.on_wait = [this](const std::filesystem::path& file) {
    say("waiting for another run that is writing " + printable(file.string()));
  };
  return options;
}

void Console::show(const Progress& progress, const std::string& prefix) {
  // Each iteration of a `while` is a run of its own, and may be short.
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (progress.iteration > 0 ? now < next_iteration_ : progress.seconds < quiet_seconds) return;
  next_iteration_ = now + std::chrono::milliseconds(100);
  constexpr int width = 24;
  const auto filled = static_cast<int>(progress.fraction * width);
  auto line = prefix;
  if (has_terminal())
    line += fmt::format("[{}{}] ", std::string(filled, '#'), std::string(width - filled, '-'));
  line += fmt::format("{:3.0f}%  {:.2f} GB/s  {} left", std::floor(100 * progress.fraction),
                      static_cast<double>(progress.bytes) / progress.seconds / 1e9,
                      duration(progress.seconds * (1 - progress.fraction) /
                               std::max(progress.fraction - progress.resumed, 1e-12)));
  if (progress.iteration > 0) line += fmt::format("  iteration {}", progress.iteration);
  if (progress.iterations > 0) line += fmt::format(" of {}", progress.iterations);
  if (progress.passes > 1 && progress.iteration == 0)
    line += fmt::format("  pass {} of {}", progress.pass, progress.passes);
  show(line);
}

void Console::show(const std::string& line) {
  if (quiet_) return;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (has_terminal()) {
    std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_columns() - 1).c_str());
    shown_ = true;
  } else if (now - last_line_ >= between_plain_lines) {
    last_line_ = now;
    say(line.substr(line.find_first_not_of(' ')));
  }
}

}  // namespace headrace::command
