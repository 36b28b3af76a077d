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

void Log::append(const std::string& line) {
  if (!file_) return;
  const std::scoped_lock lock(mutex_);
  ::flock(::fileno(file_.get()), LOCK_EX);  // Appending is not atomic on NFS.
  const bool written = std::fputs(line.c_str(), file_.get()) >= 0 && std::fflush(file_.get()) == 0;
  const int code = errno;
  ::flock(::fileno(file_.get()), LOCK_UN);
  if (!written) throw std::system_error(code, std::generic_category(), printable(path_.string()));
}

}  // namespace headrace::jobs
