// A kind of device with memory of its own, such as one vendor's GPUs.
#pragma once

#include <filesystem>
#include <headrace/inspect.hpp>

#include "exec/device.hpp"
#include "exec/trace.hpp"
#include "plan/cost/estimate.hpp"

namespace headrace::exec {

struct DeviceSettings {
  int ordinal = 0;
  int block_threads = 0;          ///< 0 leaves it to the device.
  std::filesystem::path cache{};  ///< Of compiled kernels; empty for none.
};

/// A packed array in a device's memory that someone else owns. It is not empty.
class Lent : public Source, public Sink {};

/// What cannot be done throws ResourceError, which says what is missing.
class Backend {
 public:
  virtual ~Backend() = default;

  // These open no device.
  /// As `--device` takes it, before any colon.
  virtual std::string name() const = 0;
  /// Throws if it can tell already that its first device is no GPU that could be used.
  virtual void require_gpu() const = 0;
  /// What that device is likely to say of itself once it is open.
  virtual plan::DeviceModel model(const DeviceSettings& settings) const = 0;
  /// What `auto` goes by until the machine has been measured.
  virtual plan::Rates usual_rates(int /*ordinal*/) const { return {}; }
  /// Whether a user has given code for its devices.
  virtual bool has_code(const TileKernel& /*kernel*/) const { return false; }
  virtual bool has_code(const ElementKernel& /*kernel*/) const { return false; }
  /// The vendor's profiler, if this process runs under it.
  virtual Profiler attached_profiler() const { return {}; }

  /// The device can compile at once, and may wait for its start with all else.
  virtual std::unique_ptr<Device> open(const DeviceSettings& settings) const = 0;
  /// It starts the driver, and is 0 if that fails.
  virtual int device_count() const { return 1; }
  /// Its libraries and each device, for `doctor`.
  virtual std::vector<Finding> inspect() const { return {}; }

  /// Throws ProgramError if the memory is not that of one of its devices.
  virtual std::shared_ptr<Lent> lent(std::span<const std::byte> memory, DType dtype,
                                     const Shape& shape,
                                     const std::shared_ptr<const void>& owner) const;
  virtual std::shared_ptr<void> allocate(int ordinal, std::int64_t bytes) const;
  /// Gives the joules that the device has used so far.
  virtual std::function<double()> energy_meter(int ordinal) const;

 private:
  /// For what it does not override.
  [[noreturn]] void lacks(std::string_view what) const;
};

}  // namespace headrace::exec
