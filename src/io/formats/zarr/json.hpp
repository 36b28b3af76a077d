// JSON as Python writes it, and attributes as JSON.
#pragma once

#include <headrace/attribute.hpp>
#include <nlohmann/json.hpp>

namespace headrace::io::zarr {

using Json = nlohmann::json;

/// It takes a bare NaN or Infinity, which `json_text` gives back as it was. Throws InputError.
Json parse_json(std::string_view text);
std::string json_text(const Json& json, int indent = 2);

/// The member of an object, or null.
const Json& member(const Json& object, const char* name);
/// The text of a string, or "".
std::string text_in(const Json& json);
/// A number, or a word such as "NaN", with or without quotes.
std::optional<double> real_in(const Json& json);
/// A number, or else such a word.
Json real_json(double value);

bool is_utf8(const std::string& text);

/// What is no number, string or regular list of those is kept as its JSON.
Attributes attributes_from(const Json& object);
/// JSON has no types of numbers, so unusual ones are noted as netCDF's library does. xarray hides
/// that note only in version 2, so version 3 has it only for NaN and infinity, which are words.
Json attributes_json(const Attributes& attributes, int version);

/// xarray's `_FillValue` for floats in version 3: a little-endian float64 in base64.
std::string base64_of(double value);
std::optional<double> real_from_base64(std::string_view text);

}  // namespace headrace::io::zarr
