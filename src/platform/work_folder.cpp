#include "platform/work_folder.hpp"

#include <cstdlib>

#include "core/errors.hpp"

namespace headrace::platform {

WorkFolder::WorkFolder(const std::filesystem::path& parent, std::string_view remedy) {
  auto name = (parent / "headrace-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr)
    fail<ResourceError>("{}: cannot hold temporary files: {}; {}", printable(parent.string()),
                        system_message(errno), remedy);
  path_ = name;
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace headrace::platform
