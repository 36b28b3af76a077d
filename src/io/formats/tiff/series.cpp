#include "io/formats/tiff/series.hpp"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <pugixml.hpp>
#include <sstream>

namespace headrace::io::tiff {
namespace {

using Pages = std::vector<Page>;

Shape joined(Shape leading, const Shape& last) {
  std::erase(leading, 1);
  leading.insert(leading.end(), last.begin(), last.end());
  return leading;
}

bool are_alike(std::span<const Page> pages) {
  return std::ranges::all_of(pages,
                             [&](const Page& page) { return page.format == pages[0].format; });
}

/// How many pages an array of this shape has, or 0 if they cannot make it up.
std::int64_t pages_for(const Shape& shape, const Page& first) {
  const auto each = element_count(first.format.shape());
  return is_addressable(shape) && element_count(shape) % each == 0 ? element_count(shape) / each
                                                                   : 0;
}

/// `all` has one for each of `leading`, and then those of rows and columns.
std::vector<SeriesAxis> named_axes(const std::vector<SeriesAxis>& all, const Shape& leading,
                                   const PageFormat& format) {
  std::vector<SeriesAxis> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i == leading.size() && format.samples > 1 && format.is_planar) kept.emplace_back();
    if (i >= leading.size() || leading[i] != 1) kept.push_back(all[i]);
  }
  // ImageJ calls any pile of pictures slices.
  const auto says_nothing = [](const SeriesAxis& axis) {
    return axis.step == 0 && axis.name != 't' && axis.name != 'c';
  };
  return std::ranges::all_of(kept, says_nothing) ? std::vector<SeriesAxis>() : kept;
}

/// ImageJ, past 4 GB, gives a stack only its first directory.
Series follow_first(Shape shape, Page first, std::int64_t file_bytes) {
  if (!first.format.obstacle.empty()) return {std::move(shape), {std::move(first)}};
  const auto bytes = byte_count(shape, *first.format.dtype());
  if (!first.format.is_plain() || first.stretches.size() != 1 ||
      bytes > file_bytes - first.stretches[0].offset)
    fail<InputError>("it is truncated: it does not hold the {} images that it describes",
                     pages_for(shape, first));
  first.stretches[0].bytes = bytes;
  return {std::move(shape), {std::move(first)}};
}

std::vector<Series> imagej_series(Pages& pages, std::int64_t file_bytes) {
  if (!pages[0].description.starts_with("ImageJ=") && !pages[0].description.starts_with("SCIFIO="))
    return {};
  std::map<std::string, std::string> values;
  std::istringstream lines(pages[0].description);
  for (std::string line; std::getline(lines, line);)
    values[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  const auto count = [&](const char* key) {
    std::int64_t number = 1;
    std::from_chars(values[key].data(), values[key].data() + values[key].size(), number);
    return number;
  };
  const std::map<char, const char*> keys{{'c', "channels"}, {'z', "slices"}, {'t', "frames"}};
  const auto order = lower_case(values["order"]);
  auto unit = values["unit"];
  if (unit == "micron" || unit == "\\u00B5m") unit = "um";
  const auto length = [&](char name, double step) {
    return unit.empty() || unit == "pixel" || !std::isfinite(step) ? SeriesAxis{name}
                                                                   : SeriesAxis{name, step, unit};
  };
  std::vector<SeriesAxis> axes{length('y', 1.0 / pages[0].resolution[0]),
                               length('x', 1.0 / pages[0].resolution[1])};
  Shape leading;
  for (const char axis :
       std::ranges::is_permutation(order, std::string_view("czt")) ? order : "czt") {
    const bool are_samples =
        axis == 'c' && pages[0].format.is_planar && count("channels") == pages[0].format.samples;
    leading.insert(leading.begin(), are_samples ? 1 : count(keys.at(axis)));
    axes.insert(axes.begin(), axis == 'z'
                                  ? length(axis, std::strtod(values["spacing"].c_str(), nullptr))
                                  : SeriesAxis{axis});
  }
  if (!is_addressable(leading) || !is_addressable({count("images")}))
    throw InputError("its description claims an impossible number of images");
  if (const auto each = element_count(leading);
      each > 0 && count("images") % each == 0 && !pages[0].format.is_planar) {
    leading.insert(leading.begin(), count("images") / each);
    axes.insert(axes.begin(), SeriesAxis{});
  }
  axes = named_axes(axes, leading, pages[0].format);
  auto shape = joined(leading, pages[0].format.shape());
  if (!is_addressable(shape))
    throw InputError("its description claims an impossible number of images");
  // Programs that split or join stacks keep the description of the old one.
  const auto wanted = pages_for(shape, pages[0]);
  if (!are_alike(pages) || wanted == 0 || (wanted != std::ssize(pages) && pages.size() > 1))
    return {};
  std::vector<Series> series;
  series.push_back(wanted > std::ssize(pages) ? follow_first(std::move(shape), pages[0], file_bytes)
                                              : Series{std::move(shape), std::move(pages)});
  series[0].axes = std::move(axes);
  constexpr std::array of_shape{"ImageJ",     "images", "channels", "slices", "frames",
                                "hyperstack", "mode",   "loop",     "order"};
  for (const auto& [key, text] : values) {
    if (key.starts_with("headrace_")) series[0].attributes.emplace(key, text);
    series[0].says_more |=
        !text.empty() && !key.starts_with("headrace_") && std::ranges::count(of_shape, key) == 0;
  }
  return series;
}

std::vector<Series> shaped_series(const Pages& pages, std::int64_t file_bytes) {
  std::vector<Series> all;
  for (auto rest = std::span(pages); !rest.empty();) {
    if (!rest[0].description.starts_with('{')) return {};
    const auto json = nlohmann::json::parse(rest[0].description, nullptr, false);
    const auto lengths = json.find("shape");
    if (lengths == json.end() || !lengths->is_array() ||
        !std::all_of(lengths->begin(), lengths->end(),
                     [](auto& item) { return item.is_number_unsigned(); }))
      return {};
    const auto shape = lengths->get<Shape>();
    const bool is_one_page = json.contains("truncated") && json["truncated"] == true;
    const auto wanted = pages_for(shape, rest[0]);
    if (wanted == 0 ||
        (!is_one_page && (wanted > std::ssize(rest) || !are_alike(rest.first(wanted)))))
      return {};
    auto& series =
        all.emplace_back(is_one_page ? follow_first(shape, rest[0], file_bytes)
                                     : Series{shape, {rest.begin(), rest.begin() + wanted}});
    for (const auto& entry : json.items()) {
      if (entry.key().starts_with("headrace_") && entry.value().is_string())
        series.attributes.emplace(entry.key(), entry.value().get<std::string>());
      series.says_more |= !entry.key().starts_with("headrace_") && entry.key() != "shape" &&
                          entry.key() != "truncated";
    }
    rest = rest.subspan(series.pages.size());
  }
  return all;
}

/// Whatever their namespace.
std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  std::copy_if(parent.begin(), parent.end(), std::back_inserter(found), [&](pugi::xml_node child) {
    const std::string_view full = child.name();
    return full.substr(full.find(':') + 1) == name;
  });
  return found;
}

/// Nothing unless each plane is one page of this file.
std::optional<Series> ome_image(pugi::xml_node pixels, const Pages& pages,
                                std::string_view own_id) {
  const std::string order = pixels.attribute("DimensionOrder").as_string();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
    return std::nullopt;
  const auto channels = children(pixels, "Channel");
  const auto samples =
      channels.empty() ? 1 : std::max(channels[0].attribute("SamplesPerPixel").as_llong(1), 1LL);
  const std::string axes(order.rbegin(), order.rbegin() + 3);
  Shape leading;
  for (const char axis : axes)
    leading.push_back(pixels.attribute((std::string("Size") + axis).c_str()).as_llong() /
                      (axis == 'C' ? samples : 1));
  if (!is_addressable(leading) || element_count(leading) == 0 ||
      element_count(leading) > std::ssize(pages))
    return std::nullopt;
  Shape numbers(element_count(leading), -1);
  for (const auto data : children(pixels, "TiffData")) {
    if (const auto id = children(data, "UUID");
        !id.empty() && !own_id.empty() && id[0].text().as_string() != own_id)
      return std::nullopt;
    Shape first;
    for (const char axis : axes)
      first.push_back(data.attribute((std::string("First") + axis).c_str()).as_uint());
    const std::int64_t page = data.attribute("IFD").as_uint();
    const std::int64_t count =
        data.attribute("PlaneCount")
            .as_uint(data.attribute("NumPlanes")
                         .as_uint(data.attribute("IFD").empty() ? numbers.size() : 1));
    const auto plane = dot(first, pitches(leading));
    if (plane + count > std::ssize(numbers) || page + count > std::ssize(pages))
      return std::nullopt;
    std::iota(numbers.begin() + plane, numbers.begin() + plane + count, page);
  }
  auto sorted = numbers;
  std::ranges::sort(sorted);
  if (sorted[0] < 0 || std::ranges::adjacent_find(sorted) != sorted.end()) return std::nullopt;
  Series series{joined(leading, pages[numbers[0]].format.shape()), {}};
  std::vector<SeriesAxis> all;
  for (const char axis : axes + "YX") {
    const auto size = std::string("PhysicalSize") + axis;
    all.push_back({lower_case(std::string(1, axis))[0], pixels.attribute(size.c_str()).as_double(),
                   pixels.attribute((size + "Unit").c_str()).as_string("um")});
  }
  series.axes = named_axes(all, leading, pages[numbers[0]].format);
  series.says_more = true;
  for (const auto number : numbers)
    series.pages.push_back({pages[number].format, {}, pages[number].stretches});
  return are_alike(series.pages) ? std::optional(std::move(series)) : std::nullopt;
}

std::vector<Series> ome_series(const Pages& pages) {
  const auto& text = pages[0].description;
  pugi::xml_document document;
  if (text.find("OME") == std::string::npos || !document.load_buffer(text.data(), text.size()))
    return {};
  std::vector<Series> all;
  std::size_t taken = 0;
  for (const auto root : children(document, "OME")) {
    for (const auto image : children(root, "Image")) {
      const auto pixels = children(image, "Pixels");
      auto series = pixels.empty()
                        ? std::nullopt
                        : ome_image(pixels[0], pages, root.attribute("UUID").as_string());
      if (!series || (taken += series->pages.size()) > pages.size()) return {};
      all.push_back(std::move(*series));
    }
  }
  return all;
}

std::vector<Series> plain_series(Pages pages) {
  std::vector<Series> all;
  std::map<PageFormat, std::size_t> numbers;
  for (auto& page : pages) {
    const auto number = numbers.try_emplace(page.format, all.size()).first->second;
    if (number == all.size()) all.emplace_back();
    all[number].pages.push_back(std::move(page));
  }
  for (auto& series : all) {
    series.shape = joined({std::ssize(series.pages)}, series.pages[0].format.shape());
    series.says_more = !series.pages[0].description.empty();
  }
  return all;
}

}  // namespace

std::vector<Series> series_of(Pages pages, std::int64_t file_bytes) {
  const auto description = pages[0].description;
  auto all = shaped_series(pages, file_bytes);
  if (all.empty()) all = ome_series(pages);
  if (all.empty()) all = imagej_series(pages, file_bytes);
  if (all.empty()) all = plain_series(std::move(pages));
  if (all[0].says_more) all[0].attributes.emplace("description", description);
  for (const auto& series : all) {
    if (!is_addressable(series.shape)) throw InputError("its shape is impossibly large");
  }
  return all;
}

}  // namespace headrace::io::tiff
