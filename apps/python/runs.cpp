#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "binding.hpp"

namespace binding {
namespace {

using namespace nb::literals;

/// What a run's threads leave for the one that may talk to Python.
class Mailbox {
 public:
  hr::RunOptions options(const std::stop_token& stop) {
    return {.on_progress =
                [this](const hr::Progress& now) {
                  const std::scoped_lock lock(mutex_);
                  progress_ = now;
                },
            .on_warning =
                [this](const std::string& text) {
                  const std::scoped_lock lock(mutex_);
                  warnings_.push_back(text);
                },
            .stop = stop};
  }

  void deliver(nb::handle watcher) {
    std::unique_lock lock(mutex_);
    const auto progress = std::exchange(progress_, {});
    const auto warnings = std::exchange(warnings_, {});
    lock.unlock();
    for (const auto& text : warnings) watcher.attr("warn")(text);
    if (progress) watcher.attr("progress")(progress->fraction, progress->bytes, progress->seconds);
  }

 private:
  std::mutex mutex_;
  std::optional<hr::Progress> progress_;
  std::vector<std::string> warnings_;
};

/// A daemon thread that is in a run when Python exits would be killed inside C++, which aborts. So
/// those runs are stopped first. The GIL guards all of this.
struct Runs {
  std::list<std::stop_source> under_way;
  std::optional<std::thread::id> exiting;

  void refuse_if_exiting() const {
    if (!exiting || exiting == std::this_thread::get_id()) return;
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }

  void stop_all() {
    exiting = std::this_thread::get_id();
    for (auto& stop : under_way) stop.request_stop();
    while (!under_way.empty()) {
      const nb::gil_scoped_release released;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
};
Runs runs;

nb::dict run(hr::Engine& engine, const std::vector<hr::Output>& outputs, nb::handle watcher,
             const std::optional<std::filesystem::path>& trace, bool resume) {
  hr::Report report;
  supervise(watcher, [&](hr::RunOptions options) {
    options.trace = trace.value_or("");
    options.resume = resume;
    report = engine.run(outputs, options);
  });
  nb::dict fields;
  fields["device"] = report.device;
  fields["seconds"] = report.seconds;
  fields["startup_seconds"] = report.startup_seconds;
  fields["passes"] = report.passes;
  fields["bytes_read"] = report.bytes_read;
  fields["bytes_written"] = report.bytes_written;
  fields["requests"] = report.requests;
  fields["bytes_received"] = report.bytes_received;
  fields["bytes_sent"] = report.bytes_sent;
  fields["peak_host_bytes"] = report.peak_host_bytes;
  fields["peak_device_bytes"] = report.peak_device_bytes;
  fields["warnings"] = report.warnings;
  fields["seeds"] = report.seeds;
  fields["resumed"] = report.resumed;
  return fields;
}

template <class T>
T field(const nb::dict& fields, const char* name) {
  T value{};
  if (fields.contains(name) && !nb::try_cast(fields[name], value))
    throw nb::type_error(
        (std::string(name) + " cannot be " + nb::repr(fields[name]).c_str()).c_str());
  return value;
}

hr::EngineOptions engine_options(const nb::dict& given) {
  const auto overflow = field<std::string>(given, "overflow");
  if (!overflow.empty() && overflow != "error" && overflow != "wrap")
    throw hr::ProgramError("overflow is 'error' or 'wrap', not '" + hr::printable(overflow) + "'");
  hr::EngineOptions options{field<std::string>(given, "device"),
                            field<std::uint64_t>(given, "host_memory"),
                            field<std::uint64_t>(given, "device_memory"),
                            field<std::filesystem::path>(given, "scratch"),
                            field<std::filesystem::path>(given, "cache"),
                            field<bool>(given, "strict"),
                            field<int>(given, "threads"),
                            field<int>(given, "streams"),
                            field<std::uint64_t>(given, "tile"),
                            field<int>(given, "block_threads"),
                            field<bool>(given, "trust_input")};
  if (overflow == "wrap") options.overflow = hr::Overflow::wrap;
  return options;
}

std::variant<hr::Array, hr::Attribute> numbers_or_texts(nb::handle values) {
  if (nb::isinstance<hr::Array>(values)) return nb::cast<hr::Array>(values);
  return nb::cast<hr::Attribute>(values);
}

std::vector<hr::Coordinate> coordinates(const nb::dict& given) {
  std::vector<hr::Coordinate> all;
  for (const auto each : field<nb::list>(given, "coords")) {
    all.push_back({nb::cast<std::string>(each[0]), nb::cast<std::vector<std::string>>(each[1]),
                   numbers_or_texts(each[2])});
  }
  return all;
}

hr::Array with_labels(const hr::Array& array, const nb::dict& given) {
  return hr::with_labels(array, field<std::vector<std::string>>(given, "dims"), coordinates(given));
}

hr::SaveOptions save_options(const nb::dict& given) {
  return {field<std::string>(given, "compress"),
          field<hr::Shape>(given, "chunks"),
          field<std::vector<std::string>>(given, "dims"),
          field<hr::Attributes>(given, "attrs"),
          field<bool>(given, "overwrite"),
          field<bool>(given, "allow_copy"),
          field<bool>(given, "sync"),
          field<int>(given, "shards"),
          coordinates(given),
          field<int>(given, "zarr_format"),
          field<hr::Shape>(given, "shard_shape"),
          field<bool>(given, "pyramid"),
          field<hr::Attributes>(given, "file_attrs"),
          field<bool>(given, "replace_file"),
          field<std::vector<std::string>>(given, "unlimited")};
}

}  // namespace

void supervise(nb::handle watcher, const std::function<void(const hr::RunOptions&)>& work) {
  Mailbox mailbox;
  runs.refuse_if_exiting();
  const auto entry = runs.under_way.emplace(runs.under_way.end());
  const std::shared_ptr<void> leave(nullptr, [&](void*) { runs.under_way.erase(entry); });
  auto& stop = *entry;
  auto done = std::async(std::launch::async, work, mailbox.options(stop.get_token()));
  try {
    for (bool ready = false; !ready;) {
      {
        const nb::gil_scoped_release released;
        ready = done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
      }
      mailbox.deliver(watcher);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  } catch (...) {
    stop.request_stop();
    const nb::gil_scoped_release released;
    done.wait();
    throw;
  }
  runs.refuse_if_exiting();
  done.get();
}

void add_runs(nb::module_& module) {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { runs.stop_all(); }));
  module.def("with_labels", with_labels);
  module.def("copies", [](const std::filesystem::path& source, const std::filesystem::path& target,
                          const std::string& dataset, const std::string& to,
                          const std::vector<std::string>& except, const nb::dict& given) {
    const hr::CopyOptions options{dataset, to, except, save_options(given)};
    const nb::gil_scoped_release released;
    return hr::copies(source, target, options);
  });
  nb::class_<hr::Output>(module, "Output")
      .def_static("to_file",
                  [](const hr::Array& array, const std::filesystem::path& file,
                     const std::string& dataset, const nb::dict& options) {
                    return hr::Output(array, file, dataset, save_options(options));
                  })
      .def_static("verbatim",
                  [](nb::handle values, const std::filesystem::path& file,
                     const std::string& dataset, const nb::dict& options) {
                    return hr::Output::verbatim(numbers_or_texts(values), file, dataset,
                                                save_options(options));
                  })
      .def_static("to_memory", [](const hr::Array& array, std::uintptr_t address, bool on_gpu) {
        auto* data = std::bit_cast<std::byte*>(address);
        return on_gpu ? hr::Output::on_gpu(array, data, array.nbytes())
                      : hr::Output(array, std::span(data, array.nbytes()));
      });
  nb::class_<hr::Engine>(module, "Engine")
      .def("__init__",
           [](hr::Engine* self, const nb::dict& options) {
             new (self) hr::Engine(engine_options(options));
           })
      .def("run", run, "outputs"_a, "watcher"_a, "trace"_a.none(), "resume"_a)
      .def("explain",
           [](hr::Engine& engine, const std::vector<hr::Output>& outputs, nb::handle watcher) {
             std::string plan;
             supervise(watcher, [&](const hr::RunOptions& watch) {
               plan = engine.explain(outputs, watch.stop);
             });
             return plan;
           });
}

}  // namespace binding
