#include "functions/numpy/random.hpp"

#include <headrace/random.hpp>

#include "engine/access.hpp"

namespace headrace::random {

Array uniform(const Array& low, const Array& high, const RandomOptions& options) {
  return wrap(fn::random::uniform(node_of(low), node_of(high), options));
}

Array normal(const Array& loc, const Array& scale, const RandomOptions& options) {
  return wrap(fn::random::normal(node_of(loc), node_of(scale), options));
}

Array lognormal(const Array& mean, const Array& sigma, const RandomOptions& options) {
  return wrap(fn::random::lognormal(node_of(mean), node_of(sigma), options));
}

Array poisson(const Array& lam, const RandomOptions& options) {
  return wrap(fn::random::poisson(node_of(lam), options));
}

Array integers(const Array& low, const Array& high, const RandomOptions& options) {
  return wrap(fn::random::integers(node_of(low), node_of(high), options));
}

}  // namespace headrace::random
