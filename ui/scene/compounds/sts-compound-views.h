/* How a sparse tensor's entries, and a quantized one's integers, stand for its cells. */
#pragma once

#include "ui/scene/sts-views.h"

extern const StsViewKind sts_sparse_view, sts_quantized_view;
