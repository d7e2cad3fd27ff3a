/* What a profile is told of memory, of copies between devices and of the host's waits. */
#pragma once

#include "engine/tensor/device/sts-gpus.h"

/* In bytes. The CPU has no segments or streams. */
typedef struct {
    StsCacheAction action;
    int gpu; /* -1 for the CPU */
    uint64_t address;
    int64_t size; /* as requested, or of the segment */
    int64_t block_size;
    int64_t stream;
    int64_t allocated, reserved; /* on that device, afterwards */
} StsMemoryChange;

typedef struct {
    StsDevice from, to;
    int64_t n_bytes;
    bool is_pinned;     /* the host's end */
    bool is_blocking;   /* the host waits for it, and so for all the GPU's work before it */
    const char *reason; /* static; names it if no op made it: "item", "print" */
} StsTransfer;

/* None of these may be NULL. */
typedef struct {
    /* These two come from inside the allocator, and must not make or free a tensor. */
    void (*opened)(const StsGpuDevice *gpu);
    void (*memory)(const StsMemoryChange *change);
    /* One of the next two follows this. */
    void (*beginning)(void);
    void (*transferred)(const StsTransfer *transfer);
    void (*waited)(const char *reason);
} StsTrafficObserver;

/* The most that tensors have held of main memory at once. */
int64_t sts_traffic_get_cpu_peak(void);

/* (nullable): whoever sets it keeps it alive. */
extern const StsTrafficObserver *sts_traffic_observer;
