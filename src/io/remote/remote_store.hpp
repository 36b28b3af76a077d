// The store and the trees whose keys are URLs.
#pragma once

#include "io/store/tree.hpp"

namespace headrace::io {

const Store& remote_store();
TreePtr remote_tree(const std::filesystem::path& folder);

}  // namespace headrace::io
