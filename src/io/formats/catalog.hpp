// For formats in which an array's coordinates are the arrays that have the names of its dimensions.
// These throw InputError.
#pragma once

#include "io/formats/advice.hpp"

namespace headrace::io {

/// The arrays of one file or store. Their paths start with a slash.
class Catalog {
 public:
  explicit Catalog(std::filesystem::path path) : file(std::move(path)) {}
  virtual ~Catalog() = default;

  virtual std::vector<std::string> paths() const = 0;
  /// Nothing if no array has that path. The type of text is "string".
  virtual std::optional<DatasetInfo> describe(const std::string& path) const = 0;
  /// With its attributes, and the names of its dimensions.
  virtual Stored values(const std::string& path) const = 0;
  /// As `Format::open_texts`.
  virtual Texts texts(const std::string& /*path*/) const { return nullptr; }

  /// "FILE:/PATH", printable.
  std::string label(const std::string& path) const;

  /// As `Format::open`.
  Stored open(OpenRequest& request) const;
  std::vector<DatasetInfo> list() const;

  std::filesystem::path file;

 private:
  Candidates candidates(std::vector<std::string> among) const;
  std::string only_numeric() const;
  std::optional<DatasetInfo> coordinate_for(const std::string& path, const std::string& dimension,
                                            std::int64_t length) const;
};

/// The datasets that label this one, by its attributes.
std::vector<std::string> companion_paths(const DatasetInfo& info);
/// Takes those from a list, unless nothing else is in it.
void drop_companions(std::vector<std::string>& paths, const std::vector<std::string>& companions);

/// Of something at an address in a file, a folder or a remote object.
DatasetId id_of_place(const std::filesystem::path& place, std::uint64_t address = 0);

/// An array that is all of a file, or the one with this number in it.
Stored stored_in(const std::filesystem::path& file, std::shared_ptr<const Source> source,
                 std::uint64_t number = 0);

/// Gives an axis a coordinate of even steps, unless it is longer than that is worth.
void set_even_coordinate(Stored& stored, std::size_t axis, double start, double step,
                         const std::string& units);

/// Adds to an InputError that `action` throws which file or array it concerns.
template <class Action>
auto about(std::string_view label, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string(label) + ": " + error.what());
  }
}

}  // namespace headrace::io
