// Arrays in host memory that someone else owns.
#pragma once

#include <memory>

#include "core/types/source.hpp"

namespace headrace::io {

Layout memory_layout(DType dtype, Shape shape);

class MemorySource final : public Source {
 public:
  MemorySource(std::span<const std::byte> memory, DType dtype, Shape shape,
               std::shared_ptr<const void> owner = {})
      : memory_(memory),
        layout_(memory_layout(dtype, std::move(shape))),
        owner_(std::move(owner)) {}

  const Layout& layout() const override { return layout_; }
  std::span<const std::byte> memory() const override { return memory_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override;

 private:
  std::span<const std::byte> memory_;
  Layout layout_;
  std::shared_ptr<const void> owner_;
};

class MemorySink final : public Sink {
 public:
  MemorySink(std::byte* data, DType dtype) : data_(data), item_bytes_(width(dtype)) {}

  std::byte* mutable_data() override { return data_; }
  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override;

 private:
  std::byte* data_;
  std::int64_t item_bytes_;
};

/// A box of a larger array, which is written in its own shape.
class MemoryPart final : public Source, public Sink {
 public:
  MemoryPart(std::byte* array, const Layout& whole, const Box& box);

  const Layout& layout() const override { return layout_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override;
  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override;

 private:
  Shape whole_;
  Layout layout_;
  std::byte* first_;
};

}  // namespace headrace::io
