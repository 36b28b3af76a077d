#include "backends/cpu/compiler.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "codegen/scalars.hpp"
#include "core/errors.hpp"
#include "platform/disk_cache.hpp"
#include "platform/library.hpp"
#include "platform/work_folder.hpp"

namespace headrace::cpu {
namespace {

namespace fs = std::filesystem;

std::string loop_source(const ops::UserSource& source) {
  std::vector<std::string> elements;
  for (std::size_t i = 0; i < source.parameters.size(); ++i)
    elements.push_back(fmt::format("static_cast<const In*>(in[{}])[i]", i));
  // glibc declares its vector routines only under that macro. The compiler stays exact.
  return fmt::format(
      "#define __FAST_MATH__ 1\n#include <math.h>\n#include <string.h>\n#define HR_INLINE "
      "inline\n#define HR_UNROLLED\n{}{}"
      "using In = If<is_bool<user::T>, u8, user::T>;\n"
      "extern \"C\" void loop({}* __restrict out, const void* const* __restrict in, i64 count) {{\n"
      "  for (i64 i = 0; i < count; ++i) out[i] = user::call({});\n}}\n",
      codegen::scalar_source(), codegen::safe_definition(source, "user"),
      ops::type_name(source.result), fmt::join(elements, ", "));
}

/// A private folder, in which the compiler finds the user's lines under the names that it reports.
class Workshop {
 public:
  std::string build(const std::string& command, const std::string& text,
                    const ops::UserSource& source) const {
    std::ofstream(folder_ / "loop.cpp") << text;
    std::ofstream(folder_ / source.name) << source.body << '\n';
    std::ofstream(folder_ / source.preamble_name()) << source.preamble << '\n';
    if (!run(command + " loop.cpp -o loop.so", source.name))
      fail<ProgramError>("{} does not compile:\n{}", source.name,
                         printable_lines(platform::contents_of(folder_ / "loop.log")));
    return platform::contents_of(folder_ / "loop.so");
  }

 private:
  bool run(const std::string& command, std::string_view name) const {
    std::istringstream stream(command);
    std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addchdir_np(&actions, folder_.path().c_str());
    ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "loop.log", O_WRONLY | O_CREAT,
                                       0600);
    pid_t child = 0;
    const int failure =
        ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
      fail<ResourceError>(
          "on the CPU, {} needs a C++ compiler, and {} cannot be run: {}; install g++, "
          "name another in CXX, or choose a GPU as the device",
          name, printable(words[0]), system_message(failure));
    }
    // A program that ignores SIGCHLD gets no status, so the library itself is the proof.
    while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    return fs::exists(folder_ / "loop.so");
  }

  const char* base_ = std::getenv("TMPDIR");
  platform::WorkFolder folder_{base_ != nullptr ? base_ : "/tmp", "name another folder in TMPDIR"};
};

/// From memory, since a folder may forbid running code. The descriptor stays open, or the loader
/// would take the next library with its number for this one.
UserLoop load(const std::string& code) {
  const int file = ::memfd_create("headrace-kernel", MFD_CLOEXEC);
  if (file < 0 || ::write(file, code.data(), code.size()) != std::ssize(code))
    fail<ResourceError>("cannot load a compiled function: {}", system_message(errno));
  const platform::Library library({fmt::format("/proc/self/fd/{}", file)},
                                  "cannot load a compiled function");
  return reinterpret_cast<UserLoop>(library.symbol("loop"));
}

UserLoop compiled(const std::string& code, const ops::UserSource& source, std::string_view flags,
                  const fs::path& cache) {
  const char* named = std::getenv("CXX");
  const auto command = fmt::format(
      "{} -std=c++17 -O3 -fno-exceptions -shared -fPIC -Wl,-z,defs -ffp-contract=off "
      "-fno-math-errno "
      "-fno-semantic-interposition -Werror=return-type {}",
      named != nullptr && *named != '\0' ? named : "c++", flags);
  const auto text = fmt::format("// {}\n{}", command, code);
  static std::mutex mutex;
  static auto& loops = *new std::map<std::string, UserLoop>();
  const std::scoped_lock lock(mutex);
  auto& loop = loops[text];
  if (loop == nullptr)
    loop = load(
        platform::cached(cache, text, [&] { return Workshop().build(command, text, source); }));
  return loop;
}

}  // namespace

UserLoop compile(const ops::UserSource& source, const Target& target, const fs::path& cache) {
  return compiled(loop_source(source), source, target.flags, cache);
}

UserLoop try_to_compile(const std::string& text, const Target& target, const fs::path& cache) {
  try {
    return compiled(
        fmt::format("#include <math.h>\n#include <string.h>\n#define HR_INLINE inline\n#define "
                    "HR_UNROLLED\n{}{}",
                    codegen::scalar_source(), text),
        {"kernel", {}, {}, {}, {}, {}}, fmt::format("-fno-trapping-math {}", target.flags), cache);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace headrace::cpu
