#include "jobs/log.hpp"

#include <sys/file.h>

#include <fstream>

#include "core/errors.hpp"

namespace headrace::jobs {

Log::Log(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  create_directories(absolute(path_).parent_path());
  file_.reset(std::fopen(path_.c_str(), "ae"));
  if (!file_) throw std::system_error(errno, std::generic_category(), printable(path_.string()));
}

/// Appending is not atomic on NFS.
std::shared_ptr<void> Log::locked() {
  mutex_.lock();
  ::flock(::fileno(file_.get()), LOCK_EX);
  return {nullptr, [this](void*) {
            ::flock(::fileno(file_.get()), LOCK_UN);
            mutex_.unlock();
          }};
}

void Log::put(const std::string& text) {
  if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
    throw std::system_error(errno, std::generic_category(), printable(path_.string()));
}

void Log::append(const std::string& line) {
  if (!file_) return;
  const auto lock = locked();
  put(line);
}

void Log::rewrite(const std::function<std::string(std::istream&)>& change) {
  const auto lock = locked();
  std::ifstream lines(path_);
  const auto text = change(lines);
  resize_file(path_, 0);
  put(text);
}

}  // namespace headrace::jobs
