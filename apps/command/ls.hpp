#pragma once

#include <string>

namespace headrace::command {

struct LsRequest {
  std::string file;  ///< It may end in :/PATH.
  bool json = false;
  bool brief = false;
  bool tree = false;
  int depth = 0;  ///< 0 sets no limit.
};

void run_ls(const LsRequest& request);

}  // namespace headrace::command
