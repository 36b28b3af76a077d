#include <headrace/engine.hpp>

#include "engine/outputs/copied_part.hpp"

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

Output Output::verbatim(const std::variant<Array, Attribute>& values, std::filesystem::path file,
                        std::string dataset, SaveOptions options) {
  const auto* numbers = std::get_if<Array>(&values);
  Output output(numbers != nullptr ? numbers->values() : Array(0), std::move(file),
                std::move(dataset), std::move(options));
  CopiedPart part;
  if (const auto* texts = std::get_if<Attribute>(&values)) {
    const auto* strings = std::get_if<std::vector<std::string>>(&texts->values);
    if (strings == nullptr || std::ssize(*strings) != element_count(texts->shape))
      throw ProgramError("an output is an array, or as many strings as its shape says");
    part = {CopiedPart::Kind::texts,
            {texts->shape, std::make_shared<const std::vector<std::string>>(*strings)}};
  }
  output.copied_ = std::make_shared<const CopiedPart>(std::move(part));
  return output;
}

Output::Output(Array array, Sink& sink, std::filesystem::path scratch)
    : array_(std::move(array)), file_(std::move(scratch)), sink_(&sink) {}

}  // namespace headrace
