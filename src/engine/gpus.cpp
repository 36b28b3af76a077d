#include "engine/gpus.hpp"

#include <future>

#include "core/errors.hpp"

namespace headrace {
namespace {

plan::DevicePtr model_of(const exec::Device& device) {
  static std::atomic<int> last_ordinal = -1;
  auto model = device.model();
  if (model.ordinal < 0) model.ordinal = --last_ordinal;
  return std::make_shared<plan::DeviceModel>(std::move(model));
}

}  // namespace

OpenDevice::OpenDevice(std::unique_ptr<exec::Device> opened, exec::Device* host)
    : device(std::move(opened)),
      pools(host != nullptr ? std::vector{host, device.get()} : std::vector{device.get()}),
      model(model_of(*device)) {}

void Gpus::take_from(const exec::Backend& backend) {
  if (open_.empty() && seat_.backend != &backend) seat_ = seat_of(options_, backend);
}

int Gpus::available() const {
  return options_.device == "auto" && options_.ranks == nullptr
             ? std::max(1, backend().device_count())
             : static_cast<int>(seat_.ordinals.size());
}

int Gpus::ordinal(int number) const {
  return number < std::ssize(seat_.ordinals) ? seat_.ordinals[number] : number;
}

plan::DevicePtr Gpus::likely_model(int count) const {
  // Those that `auto` asks about need not exist.
  return plan::common_model(std::vector<plan::DevicePtr>(
      count, std::make_shared<plan::DeviceModel>(backend().model(settings(0)))));
}

void Gpus::open(int count, const std::function<void(exec::Pools&)>& prepare,
                const std::function<void(const std::function<bool()>&)>& meanwhile) {
  const auto start = [&](int number) {
    auto device = backend().open(settings(number));
    // The device keeps what it compiles, and compiles while the rest of it starts.
    exec::Pools threads({&host_, device.get()});
    prepare(threads);
    device->free_bytes();
    return device;
  };
  std::vector<std::future<std::unique_ptr<exec::Device>>> opening;
  for (int number = opened(); number < count; ++number)
    opening.push_back(std::async(std::launch::async, start, number));
  meanwhile([&] {
    return std::ranges::all_of(opening, [](const auto& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  });
  try {
    for (auto& each : opening) open_.emplace_back(each.get(), &host_);
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} cannot be used: {}",
                        options_.device == "auto" ? backend().name() : options_.device,
                        error.what());
  }
}

std::vector<exec::Pools*> Gpus::pools(int count) {
  std::vector<exec::Pools*> all(count);
  for (int number = 0; number < count; ++number) all[number] = &open_.at(number).pools;
  return all;
}

plan::DevicePtr Gpus::model(int count) const {
  std::vector<plan::DevicePtr> models(count);
  for (int number = 0; number < count; ++number) models[number] = open_.at(number).model;
  return plan::common_model(models);
}

std::int64_t Gpus::room(int count) const {
  std::int64_t least = INT64_MAX;
  for (int number = 0; number < count; ++number) {
    const auto& gpu = open_.at(number);
    const auto listed =
        std::max<std::int64_t>(1, std::ranges::count(seat_.ordinals, ordinal(number)));
    least =
        std::min(least, gpu.device->free_bytes() / seat_.takers / listed + gpu.pools.held().device);
  }
  return least;
}

plan::Budget Gpus::held() const {
  plan::Budget all;
  for (const auto& gpu : open_)
    all = {all.host + gpu.pools.held().host, std::max(all.device, gpu.pools.held().device)};
  return all;
}

void Gpus::release(int kept) {
  for (int number = kept; number < opened(); ++number) open_[number].pools.release();
}

}  // namespace headrace
