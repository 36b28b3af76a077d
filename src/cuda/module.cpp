#include "cuda/module.hpp"

#include "cuda/compiler.hpp"
#include "cuda/vendor.hpp"

namespace headrace::cuda {

Modules::Modules(const Context& context, Settings settings)
    : context_(context),
      settings_(std::move(settings)),
      vendor_(std::make_unique<Vendor>(context)) {}

Modules::~Modules() {
  for (const auto& entry : loaded_) context_.attempt(&Driver::cuModuleUnload, entry.second);
}

CUfunction Modules::function(const std::string& source, const std::string& name) {
  auto entry = loaded_.find(source);
  if (entry == loaded_.end()) {
    const auto code = compile(source, context_.gpu().architecture, settings_.cache);
    CUmodule module = nullptr;
    context_.call("load a kernel", &Driver::cuModuleLoadData, &module, code.data());
    entry = loaded_.emplace(source, module).first;
  }
  CUfunction function = nullptr;
  context_.call("load a kernel", &Driver::cuModuleGetFunction, &function, entry->second,
                name.c_str());
  return function;
}

}  // namespace headrace::cuda
