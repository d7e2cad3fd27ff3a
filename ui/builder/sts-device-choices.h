/* The devices that the builder's forms offer: cpu, meta, cuda, and cuda:1 on for further GPUs. */
#pragma once

#include <glib.h>

#include "engine/tensor/sts-device.h"

static inline int sts_device_choices_count(int n_gpus) { return STS_DEVICE_CUDA + MAX(n_gpus, 1); }

/* The first GPU is a plain "cuda". */
static inline StsDevice sts_device_choices_get(int position) {
    int gpu = position - STS_DEVICE_CUDA;
    return (StsDevice){MIN(position, STS_DEVICE_CUDA), gpu > 0 ? gpu : -1};
}

static inline int sts_device_choices_find(StsDevice device) {
    return (int)device.type + (device.type == STS_DEVICE_CUDA ? MAX(device.index, 0) : 0);
}
