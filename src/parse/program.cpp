#include "parse/program.hpp"

#include <utility>

#include "core/errors.hpp"
#include "parse/assignment.hpp"
#include "parse/imports.hpp"
#include "parse/iterables.hpp"
#include "parse/loop.hpp"
#include "parse/semantics.hpp"
#include "parse/statement.hpp"

namespace headrace::parse {
namespace {

/// Each call takes some of the thread's stack.
constexpr std::size_t most_nested_calls = 16;

/// What a statement leaves to be done next.
enum class Flow : std::uint8_t { onward, next_iteration, out_of_loop, out_of_call };

struct Definition {
  const Statement* statement;
  std::string name;
  std::string signature{};  ///< As `Arguments` takes it, with None for each default.
  std::vector<std::pair<std::string, std::optional<Value>>> parameters{};
};

class Interpreter {
 public:
  Interpreter(std::string_view text, Scope& scope, fn::Evaluator& evaluator)
      : cursor_(text),
        statements_(statements_of(cursor_)),
        program_(scope),
        evaluator_(evaluator) {}

  void run() {
    // A loop may run for hours, or skip a branch. A slip of the pen should not wait for that.
    if (std::ranges::any_of(statements_,
                            [](const Statement& each) { return !each.body.empty(); })) {
      Scope names = program_;
      bind_all_assigned(names);
      Frame checking{names, true};
      run_block(statements_, checking);
    }
    evaluator_.named = [&scope = program_] {
      std::set<NodePtr> nodes;
      scope.for_each_array(
          [&](const std::string& /*name*/, const NodePtr& node) { nodes.insert(node); });
      return nodes;
    };
    Frame frame{program_};
    try {
      run_block(statements_, frame);
    } catch (const LocatedError& error) {
      if (evaluator_.guesses == 0) throw;
      fail<LocatedError>(
          "{}\nA plan alone guesses conditions and counts of objects, so a run may not meet this.",
          error.what());
    }
    if (evaluator_.guesses == 0) return;
    program_.for_each_array(
        [](const std::string& /*name*/, NodePtr& node) { node = fn::only_for_explaining(node); });
  }

 private:
  /// Of the program, or of a call.
  struct Frame {
    Scope& scope;
    bool only_checks = false;
    bool is_call = false;
    Loop* loop = nullptr;  ///< The innermost.
    Value returned{};
  };

  Context context_of(const Frame& frame) {
    return {cursor_, frame.scope, evaluator_, frame.only_checks};
  }

  /// Every name that stands before an assignment's sign. In a loop, or for a function, that may
  /// come after its use.
  void bind_all_assigned(Scope& names) {
    std::vector<std::string> pending;
    for (cursor_.seek(0); !cursor_.done();) {
      const auto& token = cursor_.take();
      if (token.kind == Token::name) pending.emplace_back(token.text);
      if (token.is("def")) names.bind(std::string(cursor_.peek().text), {});
      for (std::size_t i = 0; token.depth == 0 && token.is("=") && i < pending.size(); ++i)
        names.bind(pending[i], {});
      if (token.kind == Token::end || (token.depth == 0 && (token.is("=") || token.is(":"))))
        pending.clear();
    }
  }

  Flow run_block(const std::vector<Statement>& block, Frame& frame) {
    for (const auto& statement : block) {
      cursor_.seek(statement.first);
      const auto flow = statement.body.empty()
                            ? run_simple(frame, &statement == &statements_.back())
                            : run_compound(statement, frame);
      if (flow != Flow::onward && !frame.only_checks) return flow;
    }
    return Flow::onward;
  }

  Flow run_simple(Frame& frame, bool is_last) {
    const auto& first = cursor_.peek();
    const auto alone = [&](std::string_view word) {
      return cursor_.peek(1).kind == Token::end && cursor_.accept(word);
    };
    auto flow = Flow::onward;
    if (first.is("import") || first.is("from")) {
      read_import(cursor_, frame.scope);
    } else if (cursor_.accept("return")) {
      if (!frame.is_call) cursor_.fail(first, "this is not inside a function");
      frame.returned =
          cursor_.peek().kind == Token::end ? Value{} : read_expressions(context_of(frame));
      flow = Flow::out_of_call;
    } else if (alone("break") || alone("continue")) {
      if (frame.loop == nullptr) cursor_.fail(first, "this is not inside a loop");
      flow = first.is("break") ? Flow::out_of_loop : Flow::next_iteration;
    } else if (!alone("pass") && !read_assignment(context_of(frame))) {
      name_result(frame, is_last);
    }
    cursor_.expect_end();
    return flow;
  }

  void name_result(Frame& frame, bool is_last) {
    const auto& first = cursor_.peek();
    const Value value = read_expressions(context_of(frame));
    if (first.kind == Token::string || cursor_.peek().kind != Token::end)
      return;  // A string alone is a comment.
    if (!is_last)
      cursor_.fail(first, "this value is lost: give it a name, or make it the last statement");
    for (const auto& unused : frame.scope.unused()) {
      if (unused.first == "result" && !frame.only_checks)
        cursor_.fail(first, "this value needs a name, because 'result' is taken");
    }
    frame.scope.assign("result", value);
  }

  Flow run_compound(const Statement& statement, Frame& frame) {
    const auto& word = cursor_.take();
    if (word.is("for") || word.is("while")) return run_loop(statement, word, frame);
    if (word.is("def")) {
      define(statement, word, frame);
      return Flow::onward;
    }
    const auto guesses = evaluator_.guesses;
    if (read_condition(frame)) {
      const bool is_guess = evaluator_.guesses > guesses;
      const auto flow = run_block(statement.body, frame);
      // A guess does not skip the rest of a loop's body.
      if (!frame.only_checks && (!is_guess || flow == Flow::onward || flow == Flow::out_of_call))
        return flow;
    }
    return run_block(statement.otherwise, frame);
  }

  bool read_condition(Frame& frame) {
    const auto& first = cursor_.peek();
    if (frame.loop != nullptr) frame.loop->is_testing = true;
    const Value value = read_expression(context_of(frame));
    if (frame.loop != nullptr) frame.loop->is_testing = false;
    cursor_.expect(":");
    return frame.only_checks || cursor_.at(first, [&] { return truth_of(value, evaluator_); });
  }

  void take_step(const Token& token) {
    if (++steps_ % 64 == 0) evaluator_.check_stop();
    if (steps_ > most_steps)
      cursor_.fail(
          token,
          fmt::format("a program may take at most {} iterations and calls in all; does this end?",
                      most_steps));
  }

  Flow run_loop(const Statement& statement, const Token& word, Frame& frame) {
    const auto context = context_of(frame);
    std::optional<Pattern> pattern;
    std::vector<Value> items(1);
    if (word.is("for")) {
      pattern = read_pattern(context);
      cursor_.expect("in");
      const auto& first = cursor_.peek();
      const Value listed = read_expressions(context);
      cursor_.expect(":");
      if (!frame.only_checks) items = cursor_.at(first, [&] { return unpack(listed); });
    }
    Loop loop(frame.scope, evaluator_, pattern ? std::ssize(items) : 0);
    Frame inner{frame.scope, frame.only_checks, frame.is_call, &loop};
    const auto guesses = evaluator_.guesses;
    for (std::size_t i = 0; !pattern || i < items.size(); ++i) {
      loop.begin_iteration();
      cursor_.seek(statement.first + 1);
      if (pattern) assign(context, *pattern, items[i], false);
      if (!pattern && !read_condition(inner)) break;
      if (!frame.only_checks) take_step(word);
      const auto flow = run_block(statement.body, inner);
      if (flow == Flow::out_of_call) {
        frame.returned = std::move(inner.returned);
        return flow;
      }
      if (flow == Flow::out_of_loop || frame.only_checks ||
          (!pattern && evaluator_.guesses > guesses))
        break;
    }
    return Flow::onward;
  }

  void skip_annotation(int depth) {
    const auto ends = [&](const Token& token) {
      return token.depth < depth ||
             (token.depth == depth && (token.is(",") || token.is("=") || token.is(":")));
    };
    while (cursor_.peek().kind != Token::end && !ends(cursor_.peek())) cursor_.take();
  }

  void define(const Statement& statement, const Token& word, Frame& frame) {
    if (frame.is_call) cursor_.fail(word, "a function cannot be defined inside another");
    Definition definition{&statement, cursor_.expect_name()};
    cursor_.expect("(");
    for (bool more = true; more && !cursor_.peek().is(")"); more = cursor_.accept(",")) {
      const auto& token = cursor_.peek();
      auto name = cursor_.expect_name();
      if (cursor_.accept(":")) skip_annotation(token.depth);
      const auto value =
          cursor_.accept("=") ? std::optional(read_expression(context_of(frame))) : std::nullopt;
      if (std::ranges::any_of(definition.parameters, [&](const auto& other) {
            return other.first == name || (other.second && !value);
          }))
        cursor_.fail(token, "each parameter comes once, and those with defaults last");
      definition.signature +=
          (definition.signature.empty() ? "" : ", ") + name + (value ? "=None" : "");
      definition.parameters.emplace_back(std::move(name), value);
    }
    cursor_.expect(")");
    if (cursor_.accept("-")) skip_annotation(0);
    cursor_.expect(":");
    if (frame.only_checks) {
      Scope own(&frame.scope);
      for (const auto& parameter : definition.parameters) own.bind(parameter.first, {});
      Frame inner{own, true, true};
      run_block(statement.body, inner);
    }
    frame.scope.bind(definition.name,
                     {Callable{definition.name, {}, [this, definition](const Call& call) {
                                 return run_call(definition, call);
                               }}});
  }

  Value run_call(const Definition& definition, const Call& call) {
    if (std::ranges::count(calls_, definition.statement) > 0)
      fail<ProgramError>("{} calls itself, which a function may not; write a loop",
                         printable(definition.name));
    if (calls_.size() >= most_nested_calls)
      fail<ProgramError>("calls may be nested at most {} deep", most_nested_calls);
    const Arguments given(printable(definition.name), definition.signature, call);
    Scope own(&program_);
    for (const auto& [name, otherwise] : definition.parameters)
      own.bind(name, given.has(name) ? given[name] : *otherwise);
    const auto place = cursor_.position();
    cursor_.seek(definition.statement->first);
    take_step(cursor_.peek());
    calls_.push_back(definition.statement);
    Frame frame{own, false, true};
    run_block(definition.statement->body, frame);
    calls_.pop_back();
    cursor_.seek(place);
    return std::move(frame.returned);
  }

  Cursor cursor_;
  std::vector<Statement> statements_;
  Scope& program_;
  fn::Evaluator& evaluator_;
  std::vector<const Statement*> calls_;
  std::int64_t steps_ = 0;
};

}  // namespace

void run_program(std::string_view text, Scope& scope, fn::Evaluator& evaluator) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const fn::Evaluator::InCharge in_charge(evaluator);
  Interpreter(text, scope, evaluator).run();
}

Value literal_value(std::string_view text) {
  Cursor cursor(text);
  Scope empty;
  fn::Evaluator none;
  Value value = read_expressions({cursor, empty, none});
  cursor.expect_end();
  if (cursor.peek().kind != Token::end) cursor.unexpected("the end of the value");
  return value;
}

void check_name(std::string_view name) {
  if (!is_name(name) || is_keyword(name)) {
    fail<ProgramError>("'{}' cannot be a name: use letters, digits and _, and no word of Python's",
                       printable(name));
  }
}

}  // namespace headrace::parse
