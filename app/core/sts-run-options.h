/* What to run, and how freely. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    STS_RUN_LIVE, /* confined and bounded; unseeded random numbers are the same every time */
    STS_RUN_FREE, /* as free as `python` */
} StsRunMode;

typedef enum {
    STS_RUN_ON_CPU,  /* the script's own 'cuda' is the GPU, or else simulated, with a notice */
    STS_RUN_ON_META, /* shapes and bytes only */
    STS_RUN_ON_SIM,  /* new tensors live on the simulated GPU */
    STS_RUN_ON_CUDA, /* on the GPU; in a confined run, on the simulated one */
} StsRunDevice;

typedef enum {
    STS_LEVEL_INSPECT, /* keeps values, so its times are not measurements */
    STS_LEVEL_PROFILE, /* reads no values */
} StsRunLevel;

#define STS_UNTITLED_SCRIPT "untitled.py"
#define STS_MAX_SIMULATED_GPUS 16
#define STS_MAX_RANKS 16
#define STS_DEFAULT_GPU_MEMORY (INT64_C(16) << 30)

/* Has steps timed over and over as the run reaches them; see sts_recording_get_repeats(). The run
 * ends after the last. Steps are numbered as in a run of the same level. */
typedef struct {
    int first_step, n_steps;
    int n_warmups, n_repeats; /* of each step */
    int time_limit_ms;        /* for each step, after which it is repeated no more; 0 for none */
} StsRepeatPlan;

/* Zero is the default of every field but `text`. Whoever is given these copies what it keeps. */
typedef struct {
    const char *text; /* UTF-8, with "\n" line ends and no BOM */
    /* (nullable): the script's file, which is not read. It gives `__file__`, the name in
     * tracebacks and the first entry of sys.path. */
    const char *path;
    const char *working_folder;      /* (nullable): by default the folder of `path` */
    const char *const *import_paths; /* (nullable): NULL-terminated */
    StsRunMode mode;
    StsRunDevice device;
    int n_gpus; /* simulated ones; by default 1 */
    /* Of each, in bytes; by default STS_DEFAULT_GPU_MEMORY, and no bound for shapes only. */
    int64_t gpu_memory;
    /* Processes that each run the script, of which the first is recorded; 0 for a plain run. A
     * confined run is that first one alone, and is refused when it reaches for the others. */
    int n_ranks;
    /* It is to be compared with a run on another device. Random numbers are the same every time and
     * all the CPU's, large results are sampled, and only STS_RUN_ON_CUDA uses a real GPU. */
    bool is_compared;
    StsRunLevel level;
    StsRepeatPlan repeat;
    /* The rest concerns live runs. */
    bool has_scratch_folder; /* lets it write to one throwaway folder, which is its TMPDIR */
    int time_limit_ms;
    int64_t memory_limit; /* in bytes */
    /* These concern any run again. */
    const char *const *arguments; /* (nullable): sys.argv[1:] in our own worker */
    /* (nullable): where a free run goes in place of our worker; see remote/sts-outside.h. */
    const struct StsOutside *outside;
} StsRunOptions;
