#pragma once

#include "functions/evaluator.hpp"

namespace headrace::fn {

/// A spill that nothing has been written to.
struct Blank {
  explicit Blank(Spill spill) : array(std::move(spill)) {}
  Spill array;
};

/// An array that was computed ahead or spilled, for work on the host. It holds pages of it, within
/// so many bytes.
template <class T>
class Paged {
 public:
  Paged(Spill array, std::int64_t room_bytes)
      : array_(std::move(array)),
        length_(element_count(array_.node->shape)),
        pages_(std::clamp<std::int64_t>(room_bytes / page_bytes, 2,
                                        ceil_div(length_, page_items) + 2)) {}
  /// It reads no page past those that it has written, since to read a hole in a file is slow.
  Paged(Blank blank, std::int64_t room_bytes) : Paged(std::move(blank.array), room_bytes) {
    stored_pages_ = 0;
  }

  T get(std::int64_t index) { return item(index); }
  void set(std::int64_t index, T value) {
    item(index) = value;
    latest_->is_changed = true;
  }

  /// The array with all that has been set.
  NodePtr finish() {
    for (auto& page : pages_) write_back(page);
    pages_ = {};
    return array_.node;
  }

 private:
  static constexpr std::int64_t page_bytes = 16 * KiB;
  static constexpr std::int64_t page_items = page_bytes / sizeof(T);

  struct Page {
    std::int64_t number = -1;
    bool is_changed = false;
    std::vector<T> items{};
  };

  Box box_of(const Page& page) const {
    return {{page.number * page_items}, {std::ssize(page.items)}};
  }

  void write_back(Page& page) {
    if (!std::exchange(page.is_changed, false)) return;
    array_.sink->write({length_}, box_of(page), reinterpret_cast<std::byte*>(page.items.data()),
                       {});
    stored_pages_ = std::max(stored_pages_, page.number + 1);
  }

  T& item(std::int64_t index) {
    if (static_cast<std::uint64_t>(index - first_) >= std::uint64_t{page_items}) [[unlikely]] {
      first_ = index / page_items * page_items;
      items_ = turn_to(index / page_items).items.data();
    }
    return items_[index - first_];
  }

  [[gnu::noinline]] Page& turn_to(std::int64_t number) {
    auto& page = *(latest_ = &pages_[number % pages_.size()]);
    if (page.number == number) return page;
    write_back(page);
    page.number = number;
    page.items.resize(std::min(page_items, length_ - number * page_items));
    if (number < stored_pages_) {
      read_flat(*array_.node, number * page_items, std::as_writable_bytes(std::span(page.items)));
    } else {
      std::ranges::fill(page.items, T{});
    }
    return page;
  }

  Spill array_;
  std::int64_t length_;
  std::int64_t stored_pages_ = ceil_div(length_, page_items);
  std::vector<Page> pages_;
  Page* latest_ = nullptr;
  std::int64_t first_ = -page_items;  ///< These two are the latest page's.
  T* items_ = nullptr;
};

}  // namespace headrace::fn
