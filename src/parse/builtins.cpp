#include "parse/builtins.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/random.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/views.hpp"
#include "graph/inputs.hpp"
#include "parse/tables.hpp"

namespace headrace::parse {
namespace {

using namespace graph;
using namespace fn;

NodePtr array_of(Args args, std::string_view name) { return as_array(args.node(name)); }

Value filled(Args args, const NodePtr& value) {
  return {full(to_shape(args["shape"]), value, args.dtype())};
}

Value filled_like(Args args, const NodePtr& value) {
  const auto model = args.node("a");
  return {full(args.optional("shape", to_shape).value_or(model->shape), value,
               args.dtype().value_or(model->dtype))};
}

template <DType Type>
Value python_number(Args args) {
  const auto x = args.node("x");
  if (!x->shape.empty()) return {astype(x, Type)};
  // An integer may be wanted as a length, as in int(round(rate * seconds)).
  return {to_number(is_integer(Type) ? args.evaluator().settled(x) : x, Type)};
}

Value call_arange(Args args) {
  auto start = args.optional_node("start");
  auto stop = args.optional_node("stop");
  const auto step = args.optional_node("step");
  if (!stop) std::swap(start, stop);
  if (!stop) fail<ProgramError>("arange needs its argument 'stop'");
  return {
      arange(start ? start : whole_number(0), stop, step ? step : whole_number(1), args.dtype())};
}

Value call_clip(Args args) {
  const auto either = [&](std::string_view name, std::string_view other) {
    if (args.optional_node(name) && args.optional_node(other))
      fail<ProgramError>("clip is given both {} and {}", name, other);
    return args.optional_node(args.optional_node(name) ? name : other);
  };
  return {clip(args.node("a"), either("a_min", "min"), either("a_max", "max"))};
}

Value call_isclose(Args args) {
  Tolerance tolerance;
  tolerance.rtol = args.optional("rtol", to_real).value_or(tolerance.rtol);
  tolerance.atol = args.optional("atol", to_real).value_or(tolerance.atol);
  tolerance.equal_nan = args.optional("equal_nan", to_bool).value_or(false);
  return {isclose(args.node("a"), args.node("b"), tolerance)};
}

Value call_len(Args args) {
  if (const auto* items = args["x"].items()) return {whole_number(std::ssize(*items))};
  if (args.node("x")->shape.empty()) fail<ProgramError>("a single number has no length");
  return {whole_number(args.node("x")->shape[0])};
}

Value call_size(Args args) {
  const auto shape = args.node("a")->shape;
  return {whole_number(element_count(restrict_to(shape, normal_axes(args.axes(), shape.size()))))};
}

RandomOptions drawn(Args args) {
  return {args.optional("size", to_shape), args.dtype(), args.optional("seed", to_seed)};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Builtin builtins[] = {
    {"allclose", "a b rtol? atol? equal_nan?",
     [](Args a) { return Value{reduce("all", to_node(call_isclose(a)), {})}; }},
    {"angle", "z deg?",
     [](Args a) {
       const auto radians = angle(a.node("z"));
       return Value{a.optional("deg", to_bool).value_or(false) ? ufunc("rad2deg", {radians})
                                                               : radians};
     }},
    {"arange", "start? stop? step? dtype?", call_arange},
    {"array", "a dtype? * copy?",
     [](Args a) { return Value{as_array(to_node(a["a"], a.dtype()))}; }},
    {"astype", "x dtype * copy?",
     [](Args a) { return Value{astype(array_of(a, "x"), to_dtype(a["dtype"]))}; }},
    {"clip", "a a_min? a_max? * min? max?", call_clip},
    {"complex", "x imag?",
     [](Args a) {
       const auto real = to_node(python_number<DType::complex128>(a));
       const auto imag = a.optional_node("imag");
       return Value{imag ? operate("add", {real, operate("multiply",
                                                         {imag, number(std::complex(0.0, 1.0))})})
                         : real};
     }},
    {"copy", "a", [](Args a) { return Value{array_of(a, "a")}; }},
    {"decode_cf", "x", [](Args a) { return Value{decode_cf(a.node("x"))}; }},
    {"divmod", "a b",
     [](Args a) {
       const std::vector both{a.node("a"), a.node("b")};
       return tuple_of({Value{operate("floor_divide", both)}, Value{operate("remainder", both)}});
     }},
    {"expand_dims", "a axis",
     [](Args a) { return Value{expand_dims(array_of(a, "a"), to_shape(a["axis"]))}; }},
    {"float", "x", python_number<DType::float64>},
    {"full", "shape fill_value dtype?", [](Args a) { return filled(a, a.node("fill_value")); }},
    {"full_like", "a fill_value dtype? * shape?",
     [](Args a) { return filled_like(a, a.node("fill_value")); }},
    {"int", "x", python_number<DType::int64>},
    {"isclose", "a b rtol? atol? equal_nan?", call_isclose},
    {"len", "x", call_len},
    {"linspace", "start stop num? endpoint? * dtype?",
     [](Args a) {
       return Value{linspace(a.node("start"), a.node("stop"),
                             a.optional("num", to_integer).value_or(50),
                             {a.optional("endpoint", to_bool).value_or(true), a.dtype()})};
     }},
    {"nan_to_num", "x copy? nan? posinf? neginf?",
     [](Args a) {
       return Value{nan_to_num(a.node("x"), {a.optional_node("nan"), a.optional_node("posinf"),
                                             a.optional_node("neginf")})};
     }},
    {"ndim", "a", [](Args a) { return Value{whole_number(std::ssize(a.node("a")->shape))}; }},
    {"ones", "shape dtype?", [](Args a) { return filled(a, number(1.0)); }},
    {"ones_like", "a dtype? * shape?", [](Args a) { return filled_like(a, number(1.0)); }},
    {"random.integers", "low high? size? dtype? * seed?",
     [](Args a) {
       return Value{random::integers(a.node("low"), a.optional_node("high"), drawn(a))};
     }},
    {"random.lognormal", "mean? sigma? size? * dtype? seed?",
     [](Args a) {
       return Value{random::lognormal(a.optional_node("mean"), a.optional_node("sigma"), drawn(a))};
     }},
    {"random.normal", "loc? scale? size? * dtype? seed?",
     [](Args a) {
       return Value{random::normal(a.optional_node("loc"), a.optional_node("scale"), drawn(a))};
     }},
    {"random.poisson", "lam? size? * dtype? seed?",
     [](Args a) { return Value{random::poisson(a.optional_node("lam"), drawn(a))}; }},
    {"random.uniform", "low? high? size? * dtype? seed?",
     [](Args a) {
       return Value{random::uniform(a.optional_node("low"), a.optional_node("high"), drawn(a))};
     }},
    {"ravel", "a", [](Args a) { return Value{reshape(array_of(a, "a"), {-1})}; }},
    {"raw", "x", [](Args a) { return Value{raw(a.node("x"))}; }},
    {"reshape", "a shape",
     [](Args a) { return Value{reshape(array_of(a, "a"), to_shape(a["shape"]))}; }},
    {"round", "a decimals?",
     [](Args a) {
       return Value{fn::round(a.node("a"), a.optional("decimals", to_integer).value_or(0))};
     }},
    {"shape", "a", [](Args a) { return tuple_of(a.node("a")->shape); }},
    {"size", "a axis?", call_size},
    {"squeeze", "a axis?", [](Args a) { return Value{squeeze(array_of(a, "a"), a.axes())}; }},
    {"zeros", "shape dtype?", [](Args a) { return filled(a, number(0.0)); }},
    {"zeros_like", "a dtype? * shape?", [](Args a) { return filled_like(a, number(0.0)); }},
};

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> aliases{
    {{"concat", "concatenate"},
     {"permute_dims", "transpose"},
     {"amax", "max"},
     {"amin", "min"},
     {"around", "round"},
     {"asarray", "array"}}};

constexpr std::array<std::pair<std::string_view, double>, 5> constants{
    {{"pi", std::numbers::pi},
     {"e", std::numbers::e},
     {"euler_gamma", std::numbers::egamma},
     {"inf", INFINITY},
     {"nan", NAN}}};

const std::vector<const Builtin*>& all_rows() {
  static const auto rows = [] {
    std::vector<const Builtin*> all;
    for (const auto table :
         {std::span<const Builtin>(builtins), layout_builtins(), selection_builtins(),
          scipy_builtins(), linalg_builtins(), fft_builtins()}) {
      for (const auto& row : table) all.push_back(&row);
    }
    return all;
  }();
  return rows;
}

const Builtin* find_row(std::string_view name) {
  const auto row = std::ranges::find(all_rows(), name, &Builtin::name);
  return row == all_rows().end() ? nullptr : *row;
}

std::string_view parameters_of(const ops::Reduction& row) {
  return row.family == ops::Family::total    ? "a axis? dtype? * keepdims?"
         : row.family == ops::Family::spread ? "a axis? dtype? * ddof? keepdims?"
                                             : "a axis? * keepdims?";
}

Value call_reduction(const ops::Reduction& row, const Call& call) {
  const auto* second = call.positional.size() == 2 ? call.positional[1].as<NodePtr>() : nullptr;
  if ((row.name == "min" || row.name == "max") && second != nullptr &&
      !(is_integer((*second)->dtype) && (*second)->as<Constant>() != nullptr)) {
    fail<ProgramError>("the second argument of {0} is an axis; {0}imum(a, b) compares two values",
                       row.name);
  }
  const Arguments args(row.name, parameters_of(row), call);
  return {reduce(row.name, args.node("a"),
                 {args.axes(), args.optional("keepdims", to_bool).value_or(false),
                  args.optional("ddof", to_real).value_or(0), args.dtype()})};
}

}  // namespace

std::optional<Value> find_builtin(std::string_view name) {
  for (const auto& [alias, function] : aliases) {
    if (name == alias) name = function;
  }
  if (find_row(name) != nullptr || ops::find_function(name) != nullptr ||
      ops::find_reduction(name) != nullptr) {
    return Value{Callable{std::string(name)}};
  }
  for (const auto& [constant, value] : constants) {
    if (name == constant) return Value{number(value)};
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
  if (name == "scipy" || name == "ndimage" || name == "signal")
    return Value{Module{fmt::format("{}.", name)}};
  if (name == "convolve" || name == "correlate") {
    fail<ProgramError>(
        "NumPy, scipy.signal and scipy.ndimage each have a {0}, and they differ; Headrace has "
        "ndimage.{0} and ndimage.{0}1d",
        name);
  }
  for (const auto* prefix : {"", "linalg.", "fft.", "ndimage.", "signal."}) {
    if (auto builtin = find_builtin(prefix + std::string(name))) return builtin;
  }
  return std::nullopt;
}

std::vector<std::string> names_in(const Module& module) {
  std::vector<std::string> names;
  if (module.prefix == "scipy.") return {"ndimage", "signal"};
  for (const auto* row : all_rows()) {
    if (row->name.starts_with(module.prefix))
      names.emplace_back(row->name.substr(module.prefix.size()));
  }
  return names;
}

std::string advice_on(std::string_view name, std::vector<std::string> names) {
  if (name == "print") return "; a variable that nothing uses later is printed anyway";
  if (name == "einsum") return "; write the sum with tensordot, @ or sum";
  // These are spelt nearly as other functions are, but are no misspellings.
  for (const auto* missing :
       {"eig", "eigvals", "hfft", "ihfft", "partition", "pinv", "sinc", "split", "tri", "vdot"}) {
    if (name == missing) return "; Headrace does not have this function of NumPy's";
  }
  for (auto& function : ops::function_names()) names.push_back(std::move(function));
  for (const auto& row : ops::reductions()) names.emplace_back(row.name);
  for (const auto* row : all_rows())
    names.emplace_back(
        row->name.starts_with("random.") ? row->name : row->name.substr(row->name.find('.') + 1));
  for (const auto& constant : constants) names.emplace_back(constant.first);
  for (int i = 0; i < dtype_count; ++i) names.emplace_back(to_string(static_cast<DType>(i)));
  names.insert(names.end(), {"newaxis", "random", "True", "False", "None"});
  return did_you_mean(name, names);
}

std::vector<Signature> signatures() {
  std::vector<Signature> all;
  for (const auto& name : ops::function_names()) {
    const auto operands = std::string("a b c").substr(0, 2 * ops::find_function(name)->arity - 1);
    all.push_back({name, name == "where" ? "condition a? b? /" : operands + " /", name != "where"});
  }
  for (const auto& row : ops::reductions())
    all.push_back({std::string(row.name), std::string(parameters_of(row)), true});
  for (const auto* row : all_rows())
    all.push_back({std::string(row->name), std::string(row->signature)});
  for (const auto& alias : aliases) {
    auto same = *std::ranges::find(all, alias.second, &Signature::name);
    same.name = alias.first;
    all.push_back(std::move(same));
  }
  return all;
}

Value call_builtin(std::string_view name, const Call& call) {
  if (const auto* row = find_row(name)) return row->call(Arguments(name, row->signature, call));
  if (const auto* row = ops::find_reduction(name)) return call_reduction(*row, call);
  if (name == "where" && call.positional.size() == 1) return call_builtin("nonzero", call);
  if (!call.keywords.empty())
    fail<ProgramError>("{} has no parameter '{}'", name, printable(call.keywords[0].first));
  std::vector<NodePtr> operands;
  operands.reserve(call.positional.size());
  for (const auto& value : call.positional) operands.push_back(to_node(value));
  return {ufunc(name, operands)};
}

}  // namespace headrace::parse
