#include "io/arrays/derived_chunks.hpp"

#include "io/chunked/flat.hpp"

namespace headrace::io {
namespace {

class DerivedChunks final : public Source {
 public:
  DerivedChunks(Layout layout, std::shared_ptr<const graph::Derivation> how,
                std::vector<Base> arguments)
      : layout_(std::move(layout)), how_(std::move(how)), arguments_(std::move(arguments)) {}

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route /*route*/) const override {
    auto* work = spare.data() + how_->chunk_bytes(layout_.dtype);
    const auto rest = spare.subspan(how_->spare_bytes(layout_.dtype));
    std::int64_t bytes = 0;
    const graph::Derivation::Read read = [&](std::size_t argument, const Box& box, void* into) {
      bytes += arguments_[argument].read(box, into, rest);
    };
    for_each_chunk(region, layout_.chunks, [&](const ChunkParts& chunk) {
      const auto box = intersection({chunk.origin, layout_.chunks}, Box::whole(layout_.shape));
      const auto placement = Placement::dense(box.extent, width(layout_.dtype));
      const auto target =
          direct_target(placement, byte_count(box.extent, layout_.dtype), chunk.parts, to);
      how_->make(box, read, target.empty() ? spare.data() : target.data(), work);
      if (target.empty()) gather(spare.data(), placement, chunk.parts, to);
    });
    return bytes;
  }

 private:
  Layout layout_;
  std::shared_ptr<const graph::Derivation> how_;
  std::vector<Base> arguments_;
};

}  // namespace

std::shared_ptr<const Source> derived_chunks(Layout layout,
                                             std::shared_ptr<const graph::Derivation> how,
                                             std::vector<Base> arguments) {
  return std::make_shared<DerivedChunks>(std::move(layout), std::move(how), std::move(arguments));
}

}  // namespace headrace::io
