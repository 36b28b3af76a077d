// The ways to read a dataset. The lock must be held while one is made.
#pragma once

#include "core/types/source.hpp"
#include "io/chunked/flat.hpp"
#include "io/formats/hdf5/dataset.hpp"
#include "io/formats/hdf5/read/held.hpp"

namespace headrace::io::hdf5 {

/// What to read, and how.
struct Request {
  DatasetPtr dataset;
  std::vector<std::string> members{};  ///< A path through its compound type.
  Tenure tenure = Tenure::kept;
  bool allow_missing_sources = false;
  int depth = 0;                            ///< How many virtual datasets led here.
  std::set<DatasetId>* datasets = nullptr;  ///< Gets each one that is opened for it.

  /// These throw InputError.
  Field field() const;
  /// That of the dataset, and then that of the field.
  Shape shape(const Field& field) const;
  std::string label() const;
};

/// Picks the fastest of the ways below. Throws InputError, also if the values are no numbers.
std::shared_ptr<const Source> open_source(const Request& request);

/// By parallel pread, from the dataset's own file or its external ones.
std::shared_ptr<const Source> contiguous_reader(const Request& request, const Field& field);
/// By parallel pread and our own codecs.
std::shared_ptr<const Source> chunk_reader(const Request& request, const Field& field);
/// From its sources. Null if they are all there, but only libhdf5 can put them together, and
/// `sources` then identifies them.
std::shared_ptr<const Source> virtual_reader(const Request& request, const Field& field,
                                             std::string& sources);
/// By H5Dread, one thread at a time, which `reason` makes necessary.
std::shared_ptr<const Source> library_reader(const Request& request, Field field,
                                             std::string_view reason, std::string sources = {});

/// The value of elements that were never written, as this type. Empty for zeros.
std::vector<std::byte> fill_value(const Dataset& dataset, hid_t type);

/// What the readers of stored bytes share: the dataset's own file, and the elements' final form.
class DatasetReader : public Source {
 public:
  const Layout& layout() const final { return layout_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const final;
  void check_unchanged() const override { file_.check_unchanged(); }
  void identify(Digest& digest) const override { digest.add(layout_.label + file_.identity()); }

 protected:
  DatasetReader(const Request& request, const Field& field);

  /// Leaves the elements as they are stored. Throws InputError without the dataset's name.
  virtual std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                                   Route route) const = 0;

  /// Of the field, in an array of stored elements of this shape.
  static Placement placement_in(const Shape& records, const Field& field);
  /// For a reader that goes on needing libhdf5.
  Held<Dataset> hold(const Request& request) const;

  /// Sets the parts to the value of elements that were never written.
  void fill(std::span<const Part> parts, std::byte* to) const;

  /// Names the chunk if `action` throws.
  template <class Action>
  auto at_chunk(const Shape& origin, Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      fail<InputError>("the {} at {} cannot be read: {}", chunked_ ? "chunk" : "block",
                       to_string(origin), error.what());
    }
  }

  Layout layout_;
  InputFile file_;

 private:
  bool chunked_;
  bool swapped_;
  std::vector<std::byte> fill_;
  Placement fill_placement_;
};

}  // namespace headrace::io::hdf5
