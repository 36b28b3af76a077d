#include "backends/cuda/runtime/module.hpp"

#include "backends/cuda/runtime/compiler.hpp"
#include "backends/cuda/runtime/vendor.hpp"

namespace headrace::cuda {

Modules::Modules(const Context& context, Settings settings)
    : context_(context),
      settings_(std::move(settings)),
      vendor_(std::make_unique<Vendor>(context)) {}

Modules::~Modules() {
  for (const auto& [source, module] : loaded_) {
    if (module.handle != nullptr) context_.attempt(&Driver::cuModuleUnload, module.handle);
  }
}

CUfunction Modules::function(const std::string& source, const std::string& name) {
  std::unique_lock listing(listing_);
  auto& module = loaded_[source];
  listing.unlock();
  const std::scoped_lock loading(module.loading);
  if (module.handle == nullptr) {
    const auto code = compile(source, context_.gpu().architecture, settings_.cache);
    CUmodule handle = nullptr;
    context_.call("load a kernel", &Driver::cuModuleLoadData, &handle, code.data());
    module.handle = handle;
  }
  CUfunction function = nullptr;
  context_.call("load a kernel", &Driver::cuModuleGetFunction, &function, module.handle,
                name.c_str());
  return function;
}

}  // namespace headrace::cuda
