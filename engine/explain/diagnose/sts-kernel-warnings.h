/* Warnings about a script's own kernels: the compiler's, and launches that miss elements. */
#pragma once

#include "engine/explain/diagnose/sts-inquiry.h"

void sts_warn_of_kernels(StsInquiry *self);
