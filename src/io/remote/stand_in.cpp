#include "io/remote/stand_in.hpp"

#include <unistd.h>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "io/arrays/scratch.hpp"
#include "io/remote/service.hpp"

namespace headrace::io {

std::filesystem::path stand_in_for(const std::filesystem::path& output,
                                   const std::filesystem::path& scratch) {
  if (!is_url(output)) return output;
  const auto name = printable(without_secrets(output).native());
  if (!is_s3(output))
    fail<ProgramError>("{}: HTTP is only read; write to a file or to s3://", name);
  const auto key = Url(output).path;
  if (key.empty() || key.ends_with('/'))
    fail<ProgramError>("{} names no object in its bucket", name);
  // Its name is known to everyone, so it must be ours.
  const auto folder = (scratch.empty() ? default_scratch_folder() : scratch) /
                      fmt::format("headrace-{}", ::geteuid());
  struct stat status {};
  if ((::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) ||
      ::lstat(folder.c_str(), &status) != 0)
    fail<ResourceError>("{}: cannot be created: {}; give --scratch", printable(folder.native()),
                        system_message(errno));
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid())
    fail<ResourceError>("{} is not a folder of yours; give --scratch", printable(folder.native()));
  return folder /
         (digest_of(Service(output).identity_of(key)) + output.extension().native().substr(0, 16));
}

}  // namespace headrace::io
