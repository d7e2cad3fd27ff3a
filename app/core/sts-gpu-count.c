#include "app/core/sts-gpu-count.h"

#include <glib.h>
#include <string.h>

static gint64 read_comment(const char *text) {
    static const char mark[] = "# stridescope: gpus=";
    for (const char *at = text; at != NULL && (at = strstr(at, mark)) != NULL; at++)
        if (at == text || at[-1] == '\n')
            return g_ascii_strtoll(at + strlen(mark), NULL, 10);
    return 0;
}

int sts_count_asked_gpus(const StsRunOptions *options) {
    gint64 written = read_comment(options->text);
    return (int)CLAMP(MAX(options->n_gpus, written), 1, STS_MAX_SIMULATED_GPUS);
}

int sts_count_simulated_gpus(const StsRunOptions *options) {
    int n_asked = sts_count_asked_gpus(options);
    return CLAMP(options->n_ranks, n_asked, STS_MAX_SIMULATED_GPUS);
}
