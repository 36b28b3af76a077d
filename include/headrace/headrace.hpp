// Headrace evaluates NumPy-style programs over arrays of any size. See docs/library.md.
#pragma once

#include <headrace/array.hpp>
#include <headrace/attribute.hpp>
#include <headrace/batch.hpp>
#include <headrace/bench.hpp>
#include <headrace/engine.hpp>
#include <headrace/error.hpp>
#include <headrace/fft.hpp>
#include <headrace/filters.hpp>
#include <headrace/functions.hpp>
#include <headrace/inspect.hpp>
#include <headrace/jobs.hpp>
#include <headrace/kernels.hpp>
#include <headrace/layout.hpp>
#include <headrace/linalg.hpp>
#include <headrace/program.hpp>
#include <headrace/random.hpp>
#include <headrace/selection.hpp>
#include <headrace/text.hpp>
#include <headrace/types.hpp>
#include <headrace/view.hpp>
