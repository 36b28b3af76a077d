#include <headrace/engine.hpp>

namespace headrace {

Output::Output(Array array, std::filesystem::path file, std::string dataset, SaveOptions options)
    : array_(std::move(array)),
      file_(std::move(file)),
      dataset_(std::move(dataset)),
      options_(std::move(options)) {}

Output::Output(Array array, std::span<std::byte> memory)
    : array_(std::move(array)), memory_(memory) {}

Output Output::on_gpu(Array array, void* data, std::size_t bytes) {
  Output output(std::move(array), {static_cast<std::byte*>(data), bytes});
  output.on_gpu_ = true;
  return output;
}

Output::Output(Array array, Sink& sink, std::filesystem::path scratch)
    : array_(std::move(array)), file_(std::move(scratch)), sink_(&sink) {}

}  // namespace headrace
