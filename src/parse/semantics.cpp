#include "parse/semantics.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "functions/climate/labelled.hpp"
#include "functions/linalg/products.hpp"
#include "functions/selection/subscript.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/views.hpp"
#include "graph/inputs.hpp"
#include "graph/labels.hpp"
#include "parse/builtins.hpp"

namespace headrace::parse {
namespace {

Value like(const Value& sequence, std::vector<Value> items) {
  return sequence.as<Sequence>()->tuple ? tuple_of(std::move(items)) : list_of(std::move(items));
}

/// The input that `x` was selected from, or null.
StoredPtr stored_under(const NodePtr& x) {
  const auto description = graph::description_of(*x);
  return description ? description->stored : nullptr;
}

Value array_attribute(const NodePtr& x, std::string_view name) {
  const std::vector<std::string> methods{
      "all",       "any",       "argmax",   "argmin",  "astype", "clip",         "conj",
      "conjugate", "copy",      "flatten",  "max",     "mean",   "min",          "prod",
      "ravel",     "reshape",   "round",    "squeeze", "std",    "sum",          "var",
      "argsort",   "cumprod",   "cumsum",   "nonzero", "repeat", "searchsorted", "swapaxes",
      "take",      "transpose", "diagonal", "dot",     "trace"};
  auto properties = std::vector<std::string>{"imag", "ndim", "real", "shape", "size"};
  // Unlike the function, the method leaves booleans as they are.
  if (x->dtype == DType::boolean && (name == "conj" || name == "conjugate")) name = "copy";
  if (std::ranges::count(methods, name) != 0)
    return {Callable{std::string(name == "flatten" ? "ravel" : name), x}};
  if (std::ranges::count(properties, name) != 0) return fn::call_function(name, {{Value{x}}, {}});
  if (name == "T") return fn::call_function("transpose", {{Value{x}}, {}});
  if (name == "mT") return fn::call_function("matrix_transpose", {{Value{x}}, {}});
  if (name == "values") return {graph::without_labels(x)};
  if (name == "coords") return fn::coordinate_table(x);
  if (name == "sel" || name == "isel")
    return {
        Callable{std::string(name), {}, std::bind_front(name == "sel" ? fn::sel : fn::isel, x)}};
  if (name == "sort") fail<ProgramError>("arrays do not change in place; write x = sort(x)");
  if (name == "attrs") {
    if (const auto stored = stored_under(x); stored && !stored->unread_attributes.empty())
      throw InputError(stored->unread_attributes);
    graph::attributes_of(*x);
    return {AttributeTable{x}};
  }
  if (name == "dtype" || name == "itemsize" || name == "nbytes") graph::require_usable(*x);
  if (name == "dtype") return {x->dtype};
  if (name == "itemsize") return {graph::whole_number(width(x->dtype))};
  if (name == "nbytes") return {graph::whole_number(width(x->dtype) * element_count(x->shape))};
  properties.insert(properties.end(), methods.begin(), methods.end());
  properties.insert(properties.end(),
                    {"attrs", "coords", "dtype", "isel", "itemsize", "nbytes", "sel", "values"});
  fail<ProgramError>("an array has no attribute '{}'{}", printable(name),
                     did_you_mean(name, properties));
}

Value attribute_value(const AttributeTable& table, const Value& key) {
  const auto* name = key.as<std::string>();
  if (name == nullptr)
    fail<ProgramError>("an attribute's name is a string, not {}", kind_name(key));
  if (const auto stored = stored_under(table.of); stored && stored->varying.contains(*name)) {
    fail<InputError>("the attribute '{}' has no one value: {} differs in it from the first file",
                     printable(*name), stored->varying.at(*name));
  }
  const auto& attributes = graph::attributes_of(*table.of);
  const auto stored = stored_under(table.of);
  const bool is_of_group = stored && stored->group_attributes.contains(*name);
  if (!is_of_group && !attributes.contains(*name) &&
      std::ranges::count(attributes.applied, *name) == 0) {
    const auto names = attribute_names(table);
    const auto hint = did_you_mean(*name, names);
    fail<ProgramError>("there is no attribute '{}'{} There are: {}", printable(*name),
                       hint.empty() ? "." : hint, listed(names));
  }
  const auto& attribute = is_of_group ? stored->group_attributes.at(*name) : attributes.at(*name);
  const auto* texts = std::get_if<std::vector<std::string>>(&attribute.values);
  if (texts == nullptr) return {graph::attribute_numbers(attribute)};
  if (attribute.shape.empty()) return {texts->at(0)};
  std::vector<Value> items(texts->size());
  std::ranges::transform(*texts, items.begin(),
                         [](const std::string& text) { return Value{text}; });
  return list_of(std::move(items));
}

fn::Subscript to_subscript(const Value& value) {
  if (const auto* slice = value.as<Slice>()) return *slice;
  if (fn::is_range(value)) return fn::to_slice(value);
  if (value.as<None>() != nullptr) return NewAxis{};
  if (value.as<Ellipsis>() != nullptr) return Ellipsis{};
  const auto* node = value.as<NodePtr>();
  if (node == nullptr && value.items() == nullptr)
    fail<ProgramError>("an index is an integer, a slice, None, '...' or an array, not {}",
                       kind_name(value));
  if (node != nullptr && (*node)->as<graph::Constant>() != nullptr) return to_integer(value);
  return to_node(value);
}

std::vector<fn::Subscript> to_subscripts(const Value& index) {
  const bool several =
      index.items() != nullptr && index.as<Sequence>()->tuple && !fn::is_range(index);
  std::vector<fn::Subscript> items;
  for (const auto& item : several ? *index.items() : std::vector{index})
    items.push_back(to_subscript(item));
  return items;
}

Value sequence_subscript(const Value& sequence, const Value& index) {
  const auto& items = *sequence.items();
  const auto length = std::ssize(items);
  if (const auto* slice = index.as<Slice>()) {
    const auto picked = graph::resolve(*slice, length);
    std::vector<Value> chosen;
    for (std::int64_t i = 0; i < picked.count; ++i)
      chosen.push_back(items[picked.start + i * picked.step]);
    return like(sequence, std::move(chosen));
  }
  const auto at = to_integer(index);
  if (at < -length || at >= length) {
    fail<ProgramError>("index {} is out of bounds for {} of length {}", at, kind_name(sequence),
                       length);
  }
  return items[at < 0 ? at + length : at];
}

bool are_equal(const Value& a, const Value& b) {
  if (a.as<DType>() != nullptr || b.as<DType>() != nullptr)
    return fn::to_dtype(a) == fn::to_dtype(b);
  if (a.held.index() != b.held.index()) return false;
  if (const auto* text = a.as<std::string>()) return *text == *b.as<std::string>();
  if (a.items() != nullptr)
    return a.as<Sequence>()->tuple == b.as<Sequence>()->tuple &&
           std::ranges::equal(*a.items(), *b.items(), are_equal);
  return a.as<None>() != nullptr ||
         fn::to_bool({graph::operate("equal", {to_node(a), to_node(b)})});
}

/// Python's own operators on sequences, which apply unless the other operand is an array.
Value sequence_binary(std::string_view name, const Value& sequence, const Value& other) {
  auto items = *sequence.items();
  if (name == "add" && other.items() != nullptr) {
    items.insert(items.end(), other.items()->begin(), other.items()->end());
    return like(sequence, std::move(items));
  }
  if (name == "multiply" && other.items() == nullptr) {
    std::vector<Value> repeated;
    // One past the limit is enough to be refused.
    for (auto left = to_integer(other);
         left > 0 && !items.empty() && repeated.size() <= fn::max_sequence_weight; --left) {
      repeated.insert(repeated.end(), items.begin(), items.end());
    }
    return like(sequence, std::move(repeated));
  }
  fail<ProgramError>("this operator does not take {} and {}; write array(...) for an array",
                     kind_name(sequence), kind_name(other));
}

}  // namespace

Value attribute(const Value& object, std::string_view name) {
  if (const auto* node = object.as<NodePtr>())
    return array_attribute(name == "attrs" ? *node : to_node(object), name);
  if (const auto* tuple = object.as<Sequence>(); tuple != nullptr && !tuple->fields.empty()) {
    const auto field = std::ranges::find(tuple->fields, name);
    if (field != tuple->fields.end()) return (*tuple->items)[field - tuple->fields.begin()];
    fail<ProgramError>("there is no '{}' here, only {}", printable(name), listed(tuple->fields));
  }
  const auto* module = object.as<Module>();
  if (module == nullptr)
    fail<ProgramError>("{} has no attribute '{}'", kind_name(object), printable(name));
  const auto whole = module->prefix + std::string(name);
  if (auto builtin = find_builtin(whole)) return *builtin;
  if (whole == "scipy.fft" || whole == "scipy.ndimage" || whole == "scipy.signal")
    return *find_bare(name);
  if (whole == "scipy.special") return {Module{}};  // Its few functions lie among NumPy's.
  if (whole == "random.seed" || whole == "random.default_rng")
    fail<ProgramError>("give each call its seed instead, as in random.uniform(size=9, seed=1)");
  const bool in_scipy =
      module->prefix == "scipy." || module->prefix == "ndimage." || module->prefix == "signal.";
  const auto* library = in_scipy ? "SciPy " : module->prefix == "imaging." ? "" : "NumPy ";
  fail<ProgramError>(
      "Headrace has no {}function '{}'{}", library, printable(whole),
      module->prefix.empty() ? advice_on(name, {}) : "; there are " + listed(names_in(*module)));
}

Value subscript(const Value& object, const Value& index, fn::Evaluator& evaluator) {
  if (object.items() != nullptr) {
    const auto* field = object.as<Sequence>()->fields.empty() ? nullptr : index.as<std::string>();
    return field != nullptr ? attribute(object, *field) : sequence_subscript(object, index);
  }
  if (const auto* table = object.as<AttributeTable>()) return attribute_value(*table, index);
  if (const auto* name = index.as<std::string>()) return {graph::member(to_node(object), *name)};
  return {fn::subscript(to_node(object), to_subscripts(index), evaluator)};
}

Value assigned(const Value& object, const Value& index, const Value& value,
               fn::Evaluator& evaluator) {
  if (object.as<NodePtr>() == nullptr)
    fail<ProgramError>("only an array's elements can be assigned, not those of {}",
                       kind_name(object));
  return {fn::assigned(to_node(object), to_subscripts(index), to_node(value), evaluator)};
}

bool truth_of(const Value& value, fn::Evaluator& evaluator) {
  if (const auto* items = value.items()) return !items->empty();
  if (const auto* text = value.as<std::string>()) return !text->empty();
  const auto* node = value.as<NodePtr>();
  if (node == nullptr) return value.as<None>() == nullptr;
  if (element_count((*node)->shape) != 1) {
    fail<ProgramError>(
        "{} is neither true nor false; for one answer write any(x) or all(x), and for each element "
        "write &, | and ~ for and, or and not, with brackets: (a > 0) & (b > 0)",
        kind_name(value));
  }
  return evaluator.holds(*node);
}

bool is_among(const Value& value, const Value& items) {
  if (items.items() == nullptr)
    fail<ProgramError>("`in` takes a list or a tuple; for an array, write isin(x, members)");
  return std::ranges::any_of(*items.items(),
                             [&](const Value& item) { return are_equal(value, item); });
}

void check_keywords(const Value& function, const Call& call) {
  const auto* callable = function.as<Callable>();
  if (callable == nullptr || callable->body) return;
  const auto row = std::ranges::find(fn::descriptions(), callable->name, &fn::Description::name);
  if (row != fn::descriptions().end()) Arguments::check_keywords(row->name, row->signature, call);
}

Value invoke(const Value& function, Call call) {
  if (const auto* dtype = function.as<DType>())
    return {to_node(Arguments(to_string(*dtype), "x", call)["x"], *dtype)};
  // Alone, the name stands for the module and for its function.
  if (function.as<Module>() != nullptr && function.as<Module>()->prefix == "fft.")
    return fn::call_function("fft.fft", call);
  const auto* callable = function.as<Callable>();
  if (callable == nullptr) fail<ProgramError>("{} cannot be called", kind_name(function));
  if (callable->body) return callable->body(call);
  if (callable->self) {
    // The method, unlike the function, takes a shape spread over its arguments.
    if ((callable->name == "reshape" || callable->name == "transpose") &&
        call.positional.size() > 1)
      call.positional = {tuple_of(call.positional)};
    call.positional.insert(call.positional.begin(), Value{callable->self});
  }
  return fn::call_function(callable->name, call);
}

Value binary(std::string_view name, const Value& a, const Value& b) {
  const auto is_array = [](const Value& value) {
    return value.as<NodePtr>() != nullptr && !(*value.as<NodePtr>())->weak;
  };
  if ((name == "equal" || name == "not_equal") && a.as<NodePtr>() == nullptr &&
      b.as<NodePtr>() == nullptr)
    return {graph::number(are_equal(a, b) == (name == "equal"))};
  if (a.items() != nullptr && !is_array(b)) return sequence_binary(name, a, b);
  if (b.items() != nullptr && !is_array(a)) return sequence_binary(name, b, a);
  return {fn::binary_operator(name, to_node(a), to_node(b))};
}

}  // namespace headrace::parse
