#pragma once

#include <string>

namespace headrace::command {

struct LsRequest {
  std::string file;
  bool json = false;
  bool brief = false;
};

void run_ls(const LsRequest& request);

}  // namespace headrace::command
