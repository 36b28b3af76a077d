#include "io/formats/advice.hpp"

#include "core/errors.hpp"

namespace headrace::io {
namespace {

/// The first few that open, and a phrase for the others.
std::pair<std::vector<std::string>, std::string> first_that_open(const Candidates& all) {
  constexpr std::size_t most_named = 10;
  constexpr std::size_t most_tried = 1000;
  std::vector<std::string> named;
  std::size_t tried = 0;
  for (; tried < std::min(all.paths.size(), most_tried) && named.size() < most_named; ++tried) {
    if (all.opens(all.paths[tried])) named.push_back(all.paths[tried]);
  }
  const auto others = all.paths.size() - named.size();
  return {named,
          listed(named) + (others == 0 ? "" : message_of("; 'headrace ls' shows {} more", others))};
}

std::string place_text(const std::filesystem::path& file, const std::string& path) {
  return printable(fmt::format("{}:{}", file.native(), path));
}

}  // namespace

std::string plain_path(std::string_view path) {
  auto plain = ("/" / std::filesystem::path(path)).lexically_normal().string();
  if (plain.size() > 1 && plain.ends_with('/')) plain.pop_back();
  return plain;
}

void refuse_path(const std::filesystem::path& file, const std::string& path, bool is_group,
                 Candidates all) {
  sort_by_nearness(all.paths, path);
  const auto [named, text] = first_that_open(all);
  const auto hint = is_group ? "" : did_you_mean(path, named);
  fail<NoSuchArray>("{} {}{} The nearest datasets that open are: {}", place_text(file, path),
                    is_group ? "is a group" : "does not exist", hint.empty() ? "." : hint, text);
}

void refuse_to_choose(const std::filesystem::path& file, const Candidates& all) {
  const auto [named, text] = first_that_open(all);
  fail<InputError>("{} holds several datasets, so name one, as in {}. Those that open are: {}",
                   printable(file.native()), place_text(file, named.empty() ? "/NAME" : named[0]),
                   text);
}

void refuse_part(const std::filesystem::path& file, const Subtree& part,
                 std::vector<std::string> paths) {
  sort_by_nearness(paths, part.root);
  paths.resize(std::min<std::size_t>(paths.size(), 10));
  fail<InputError>("{} does not exist. The nearest are: {}", place_text(file, part.root),
                   listed(paths));
}

}  // namespace headrace::io
