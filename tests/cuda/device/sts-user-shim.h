/* What NVRTC gives a user's kernel unasked, beyond what the module's own kernels use. */
#pragma once

#include <stdio.h>
#include <vector_functions.h>

#include "tests/cuda/device/sts-device-shim.h"

template <typename A, typename B> std::common_type_t<A, B> min(A a, B b) { return b < a ? b : a; }
template <typename A, typename B> std::common_type_t<A, B> max(A a, B b) { return a < b ? b : a; }

#define __expf expf
#define __logf logf
#define __sinf sinf
#define __cosf cosf
