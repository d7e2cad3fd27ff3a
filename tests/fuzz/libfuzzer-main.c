/* The target that STS_FUZZ_TARGET names, under libFuzzer. tests/fuzz/run builds and starts it. */
#include <stdlib.h>
#include <string.h>

#include "engine/record/sts-reader.h"
#include "tests/fuzz/fuzz-targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const FuzzTarget *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    for (target = fuzz_targets; target->name != NULL; target++)
        if (g_strcmp0(g_getenv("STS_FUZZ_TARGET"), target->name) == 0)
            return 0;
    for (target = fuzz_targets; target->name != NULL; target++)
        g_print("%s %s\n", target->name, target->seeds);
    exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    target->run(input);
    return 0;
}

/* libFuzzer's own changes seldom get a recording past the reader. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (seed % 3 == 0 || !sts_bytes_are_recording(data, size))
        return LLVMFuzzerMutate(data, size, max_size);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GByteArray) input = g_byte_array_append(g_byte_array_new(), data, (guint)size);
    fuzz_mutate(input, random);
    size = MIN(input->len, max_size);
    memcpy(data, input->data, size);
    return size;
}
