// `ls` and `doctor`.
#pragma once

#include <string>

namespace headrace::command {

void print_datasets(const std::string& file);
void print_findings();

}  // namespace headrace::command
