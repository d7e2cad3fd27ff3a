/* NVRTC, opened on first need. It needs no GPU and no driver, and the build needs none of it.
 *
 * STS_NVRTC in the environment names the library to use, or if empty none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool is_loaded;
    int major, minor;
    const char *path;    /* of the library, if it is loaded */
    const char *headers; /* (nullable): the toolkit's folder with cuda_fp16.h */
    const char *detail;  /* (nullable): the loader's words on a library that would not load */
} StsNvrtc;

/* @preferred_major: the release to try first, or 0. Returns: (transfer none) */
const StsNvrtc *sts_nvrtc_open(int preferred_major);

/* The rest needs it loaded. */

/* The newest compute capability up to @wanted that it compiles for; its oldest if there is none. */
int sts_nvrtc_choose_capability(int wanted);

#define STS_NVRTC_SOURCE_NAME "kernel.cu"

typedef struct {
    bool succeeded;
    char *log;
    GStrv symbols;       /* the mangled name of each expression */
    GBytes *cubin, *ptx; /* (nullable) */
} StsNvrtcResult;

/* @expressions: name kernels. Both lists end with NULL. */
StsNvrtcResult sts_nvrtc_compile(const char *source, const char *const *expressions,
                                 const char *const *options);
void sts_nvrtc_result_clear(StsNvrtcResult *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsNvrtcResult, sts_nvrtc_result_clear)
