/* Every parser of ours behind one signature, for libFuzzer and for the seeded test alike. */
#pragma once

#include "engine/record/sts-recording.h"

typedef struct {
    const char *name;
    const char *seeds; /* its folder under seeds/ */
    /* Parses @input, and uses what was accepted as the program would. Returns: whether it was. */
    bool (*run)(GBytes *input);
    int n_test_mutants; /* of each seed, in the seeded test */
} FuzzTarget;

/* Ends with a row that has no name. */
extern const FuzzTarget fuzz_targets[];

/* Changes @input a little. A recording mostly stays one that the reader accepts. */
void fuzz_mutate(GByteArray *input, GRand *random);

/* Frees @markup (nullable), which must be well formed. */
void fuzz_take_markup(char *markup);
/* Asks what the pages and the commands ask of any recording. */
void fuzz_explain(StsRecording *recording);
/* Lays out every view of a few steps, which @choice picks, and the findings and the charts. */
void fuzz_draw(StsRecording *recording, guint choice);

/* In text-targets.c. */
bool fuzz_einsum(GBytes *input);
bool fuzz_notebook(GBytes *input);
bool fuzz_transcript(GBytes *input);
bool fuzz_source(GBytes *input);
bool fuzz_field(GBytes *input);
bool fuzz_kernel(GBytes *input);
