// What the runs of a loop have given, so that a program that was stopped need not make them again.
// docs/batch.md gives the format. It throws ResourceError.
#pragma once

#include <chrono>
#include <headrace/error.hpp>
#include <map>

#include "io/arrays/scratch.hpp"

namespace headrace::io {

class Journal {
 public:
  /// A result is needed that was dropped, since the later runs did without it.
  class Gone : public ResourceError {
    using ResourceError::ResourceError;
  };

  /// Null if another process has it.
  static std::unique_ptr<Journal> open(const std::filesystem::path& folder);
  /// Unless another process has it. Whatever else someone has put in the folder stays.
  static void remove(const std::filesystem::path& folder);

  /// A key is a digest. Null unless it has that result, whose bytes are empty if it is large.
  const std::vector<std::byte>* find(const std::string& key) const;
  /// A large result: that of an entry, or a new one to be filled and then added.
  std::pair<std::shared_ptr<const Source>, std::shared_ptr<Sink>> array(const std::string& key,
                                                                        const Layout& layout);
  void add(const std::string& key, std::span<const std::byte> bytes);
  /// Commits if that is due or `now`, and removes the files that nothing needs.
  void tidy(bool now);

 private:
  using Clock = std::chrono::steady_clock;

  struct Large {
    std::weak_ptr<const File> file{};  ///< It expires with the last array that needs it.
    bool is_committed = false;         ///< Whether the last commit may need it.
  };

  Journal(std::filesystem::path folder, File file);

  std::filesystem::path folder_;
  File file_;
  std::int64_t end_ = 0;
  std::map<std::string, std::vector<std::byte>> entries_;
  std::string pending_;
  std::map<std::string, Large> files_;
  Clock::time_point due_ = Clock::now() + std::chrono::seconds(1);
};

}  // namespace headrace::io
