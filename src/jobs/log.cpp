#include "jobs/log.hpp"

#include <sys/file.h>

#include "core/errors.hpp"

namespace headrace::jobs {

Log::Log(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  create_directories(absolute(path_).parent_path());
  file_.reset(std::fopen(path_.c_str(), "ae"));
  if (!file_) throw std::system_error(errno, std::generic_category(), printable(path_.string()));
}

std::shared_ptr<void> Log::locked() {
  mutex_.lock();
  if (locks_++ == 0) ::flock(::fileno(file_.get()), LOCK_EX);
  return {nullptr, [this](void*) {
            if (--locks_ == 0) ::flock(::fileno(file_.get()), LOCK_UN);
            mutex_.unlock();
          }};
}

void Log::append(const std::string& line) {
  if (!file_) return;
  const auto lock = locked();  // Appending is not atomic on NFS.
  if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
    throw std::system_error(errno, std::generic_category(), printable(path_.string()));
}

}  // namespace headrace::jobs
