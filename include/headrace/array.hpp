// Lazy arrays. Making one reads and computes nothing; NumPy 2's rules give its dtype and shape at
// once, and a mistake throws ProgramError there.
#pragma once

#include <filesystem>
#include <headrace/attribute.hpp>
#include <memory>
#include <span>

#pragma GCC visibility push(default)
namespace headrace {

namespace graph {
struct Node;
}
struct Argument;
struct Coordinate;

/// A cheap, immutable handle, which threads may share.
class Array {
 public:
  /// A number that acts as Python's do: `x * 0.5` and `x * 0.5f` both keep the dtype of a float x.
  template <Element T>
  Array(T value) : Array(number(&value, dtype_of<T>())) {}

  DType dtype() const;
  const Shape& shape() const;
  std::size_t ndim() const { return shape().size(); }
  std::int64_t size() const;
  std::size_t nbytes() const { return static_cast<std::size_t>(size()) * item_bytes(dtype()); }

  /// Basic indexing: `x(0, Slice{.step = -1}, NewAxis{}, Ellipsis{})`.
  template <class... Indices>
  Array operator()(Indices... indices) const {
    return index({to_index(indices)...});
  }
  Array index(const std::vector<Index>& indices) const;
  Array astype(DType dtype) const;

  // These are for an input from a file, or a view of one.
  /// A member of a compound type. Nothing else can be computed from such an array.
  Array member(const std::string& name) const;
  const ArrayAttributes& attrs() const;

  /// The name of each axis, which is empty if it has none.
  std::vector<std::string> dims() const;
  /// The numbers that label an axis, if it has them.
  std::optional<Array> coordinate(std::int64_t axis) const;
  /// The number of the axis of this name.
  std::int64_t axis(std::string_view name) const;
  /// Those of its axes, and the auxiliary and scalar ones.
  std::vector<Coordinate> coords() const;
  /// Empty if they are not known.
  std::string units() const;
  /// Those that it is computed from, in the order in which they are joined.
  std::vector<std::filesystem::path> files() const;
  /// Those that were drawn for its random arrays.
  std::vector<std::uint64_t> seeds() const;

  /// Selects by labels, as in `t.sel({{"time", slice("1991", "2020")}, {"level", 500}})`. The key
  /// "method" may be "nearest".
  Array sel(const std::map<std::string, Argument>& labels) const;
  /// The same by positions.
  Array isel(const std::map<std::string, Argument>& indices) const;

  /// The same array without labels, so that it meets others by position alone.
  Array values() const;

  /// Computes an array of one element with the default engine, and casts it to T.
  template <Element T>
  T item() const {
    T value{};
    compute_into(&value, 1, dtype_of<T>());
    return value;
  }

  /// Computes the array with the default engine, and casts its elements to T, in C order.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(size());
    compute_into(values.data(), size(), dtype_of<T>());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  friend struct ArrayAccess;

  explicit Array(std::shared_ptr<const graph::Node> node) : node_(std::move(node)) {}
  static Array number(const void* value, DType dtype);
  void compute_into(void* data, std::int64_t count, DType dtype) const;

  template <class T>
  static Index to_index(T index) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<std::int64_t>(index);
    } else {
      return index;
    }
  }

  std::shared_ptr<const graph::Node> node_;
};

/// A dataset of a file or store, or without a name its only numeric one, with `_FillValue`,
/// `missing_value`, `_Unsigned`, `scale_factor` and `add_offset` applied as xarray applies them. A
/// path with wildcards that does not exist joins the files that it matches: in the order of their
/// times if they have some, and else in natural order. Throws InputError.
Array open(const std::filesystem::path& file, std::string_view dataset = {},
           const OpenOptions& options = {});
/// Joins the dataset of each file, in this order.
Array open_files(const std::vector<std::filesystem::path>& files, std::string_view dataset = {},
                 const OpenOptions& options = {});

/// Numbers that were read in another way, taken as those of a dataset with these attributes are.
Array as_input(const Array& stored, const Attributes& attrs);

// These two take an input, or what was merely selected or rearranged from one.
/// The numbers as they are stored, with all their attributes.
Array raw(const Array& x);
/// The decoded values, which an output then stores unpacked.
Array decode_cf(const Array& x);

/// Host memory in C order. It is not copied, so it must stay as it is until the last run that uses
/// it has ended.
Array borrow(std::span<const std::byte> bytes, DType dtype, Shape shape);
template <Element T>
Array borrow(const T* data, const Shape& shape) {
  std::size_t count = 1;
  for (const auto extent : shape) count *= static_cast<std::size_t>(extent);
  return borrow(std::as_bytes(std::span(data, count)), dtype_of<T>(), shape);
}

/// The same in general.
struct Loan {
  const void* data = nullptr;  ///< The element at index 0.
  DType dtype = DType::float64;
  Shape shape{};
  Shape strides{};  ///< In elements: those of any slice or transpose. By default C order.
  /// Whether it is a device pointer. A run first waits for all that is queued on that GPU.
  bool on_gpu = false;
  std::shared_ptr<const void> owner{};  ///< It is kept for as long as any array needs the memory.
};
Array borrow(const Loan& loan);

/// For a result that is to stay on a GPU, in a program that has no other use for CUDA.
std::shared_ptr<void> allocate_on_gpu(std::size_t bytes, int ordinal = 0);

/// NumPy's `array([...])`, of numbers or of arrays of one shape.
Array array(const std::vector<Array>& items, std::optional<DType> dtype = {});
Array full(const Shape& shape, const Array& value, std::optional<DType> dtype = {});
inline Array zeros(const Shape& shape, DType dtype = DType::float64) {
  return full(shape, 0, dtype);
}
inline Array ones(const Shape& shape, DType dtype = DType::float64) {
  return full(shape, 1, dtype);
}
/// The arguments are numbers.
Array arange(const Array& start, const Array& stop, const Array& step = 1,
             std::optional<DType> dtype = {});
inline Array arange(const Array& stop) { return arange(0, stop); }
Array linspace(const Array& start, const Array& stop, std::int64_t count = 50,
               const LinspaceOptions& options = {});

/// One length may be -1.
Array reshape(const Array& x, const Shape& shape);
Array squeeze(const Array& x, const Axes& axis = {});
Array expand_dims(const Array& x, const Axes& axis);

Array clip(const Array& x, const std::optional<Array>& low, const std::optional<Array>& high);
Array round(const Array& x, std::int64_t decimals = 0);
Array angle(const Array& z);
Array isclose(const Array& a, const Array& b, const Tolerance& tolerance = {});
/// Infinities become the largest finite numbers, unless other values are given.
Array nan_to_num(const Array& x, const Array& nan = 0, const std::optional<Array>& posinf = {},
                 const std::optional<Array>& neginf = {});

/// Calls an elementwise function or a reduction by name. <headrace/functions.hpp> has each of them
/// as a C++ function.
Array elementwise(std::string_view function, const std::vector<Array>& operands);
Array reduction(std::string_view function, const Array& x, const ReduceOptions& options = {});

// As in Python, `/` is true division and `%` has the sign of the divisor.
Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
Array operator/(const Array& a, const Array& b);
Array operator%(const Array& a, const Array& b);
Array operator&(const Array& a, const Array& b);
Array operator|(const Array& a, const Array& b);
Array operator^(const Array& a, const Array& b);
Array operator<<(const Array& a, const Array& b);
Array operator>>(const Array& a, const Array& b);
Array operator==(const Array& a, const Array& b);
Array operator!=(const Array& a, const Array& b);
Array operator<(const Array& a, const Array& b);
Array operator<=(const Array& a, const Array& b);
Array operator>(const Array& a, const Array& b);
Array operator>=(const Array& a, const Array& b);
Array operator-(const Array& a);
Array operator+(const Array& a);
Array operator~(const Array& a);

// These rebind `a`, and keep its dtype and shape.
Array& operator+=(Array& a, const Array& b);
Array& operator-=(Array& a, const Array& b);
Array& operator*=(Array& a, const Array& b);
Array& operator/=(Array& a, const Array& b);

}  // namespace headrace
#pragma GCC visibility pop
