#include "parse/builtins.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "graph/build/creation.hpp"
#include "parse/iterables.hpp"

namespace headrace::parse {
namespace {

constexpr std::array<std::pair<std::string_view, double>, 5> constants{
    {{"pi", std::numbers::pi},
     {"e", std::numbers::e},
     {"euler_gamma", std::numbers::egamma},
     {"inf", INFINITY},
     {"nan", NAN}}};

}  // namespace

std::optional<Value> find_builtin(std::string_view name) {
  if (auto function = fn::function_named(name)) return Value{Callable{std::move(*function)}};
  for (const auto& [constant, value] : constants) {
    if (name == constant) return Value{graph::number(value)};
  }
  if (name == "newaxis") return Value{};
  if (name == "random" || name == "linalg" || name == "fft")
    return Value{Module{fmt::format("{}.", name)}};
  // Codes such as f4 are dtypes only in quotes.
  if (const auto dtype = name.size() > 3 ? find_dtype(name) : std::nullopt) return Value{*dtype};
  return std::nullopt;
}

std::optional<Value> find_bare(std::string_view name) {
  if (name == "np" || name == "numpy") return Value{Module{}};
  if (name == "scipy" || name == "ndimage" || name == "signal" || name == "imaging")
    return Value{Module{fmt::format("{}.", name)}};
  if (name == "convolve" || name == "correlate") {
    fail<ProgramError>(
        "NumPy, scipy.signal and scipy.ndimage each have a {0}, and they differ; Headrace has "
        "signal.{0}, ndimage.{0} and ndimage.{0}1d",
        name);
  }
  for (const auto* prefix : {"", "linalg.", "fft.", "ndimage.", "signal.", "imaging."}) {
    if (auto builtin = find_builtin(prefix + std::string(name))) return builtin;
  }
  return find_iterable(name);
}

std::vector<std::string> names_in(const Module& module) {
  std::vector<std::string> names;
  if (module.prefix == "scipy.") return {"fft", "ndimage", "signal", "special"};
  for (const auto& row : fn::descriptions()) {
    if (row.name.starts_with(module.prefix))
      names.emplace_back(row.name.substr(module.prefix.size()));
  }
  return names;
}

std::string advice_on(std::string_view name, std::vector<std::string> names) {
  if (name == "print") return "; a variable that nothing uses later is printed anyway";
  if (name == "einsum") return "; write the sum with tensordot, @ or sum";
  // These are spelt nearly as other functions are, but are no misspellings.
  for (const auto* missing :
       {"eig", "eigvals", "hfft", "ihfft", "partition", "sinc", "split", "tri", "vdot"}) {
    if (name == missing) return "; Headrace does not have this function of NumPy's";
  }
  for (const auto& row : fn::descriptions())
    names.push_back(row.name.starts_with("random.") ? row.name
                                                    : row.name.substr(row.name.find('.') + 1));
  for (const auto& constant : constants) names.emplace_back(constant.first);
  for (int i = 0; i < dtype_count; ++i) names.emplace_back(to_string(static_cast<DType>(i)));
  names.insert(names.end(), {"newaxis", "random", "True", "False", "None", "range", "zip",
                             "enumerate", "reversed"});
  return did_you_mean(name, names);
}

}  // namespace headrace::parse
