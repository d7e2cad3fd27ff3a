/* Which device holds what in one process, and what a step carries from one to another. */
#pragma once

#include "engine/record/sts-recording.h"

/* Between two records of a step. */
typedef struct {
    int input, output;
    int64_t n_bytes;
} StsCrossing;

/* Returns: (transfer full) (element-type StsCrossing): the copies that @step made between devices.
 */
GArray *sts_step_list_crossings(const StsRecording *recording, const StsStep *step);

/* A tensor that a step cuts into shards, or joins from them. */
typedef struct {
    int whole; /* -1 if the step does neither */
    int dim;
    int n_shards;
    const int *shards; /* in order along `dim` */
} StsSharding;

StsSharding sts_step_get_sharding(const StsRecording *recording, const StsStep *step);
/* Returns: the shard that holds @element of the whole. */
int sts_sharding_find_shard(const StsSharding *self, const StsRecording *recording,
                            int64_t element);

#define STS_MAX_RESIDENT_NAMES 8

/* The storages that are alive on a device after a step; the allocator holds more than their bytes.
 */
typedef struct {
    StsDevice device;
    int64_t bytes, bytes_by_role[STS_N_MEMORY_ROLES];
    int n_names;
    const char *names[STS_MAX_RESIDENT_NAMES]; /* the latest first; borrowed */
    bool has_more_names;
} StsResidents;

/* Returns: (transfer full) (element-type StsResidents): the GPUs that hold anything and the devices
 * of the step's own tensors; the CPU first, then by number. */
GArray *sts_list_residents(const StsRecording *recording, const StsStep *step);
/* Returns: (transfer full): "holds 344 B (96 B of parameters): x, hidden", as plain text. */
char *sts_residents_describe(const StsResidents *self);
