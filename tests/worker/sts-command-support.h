/* For tests that start the program from a shell. */
#pragma once

#include "tests/worker/sts-script-support.h"

typedef struct {
    int status;
    char *out, *err;
} StsOutcome;

void sts_outcome_clear(StsOutcome *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsOutcome, sts_outcome_clear)

/* @line: for a shell in the test's folder, where `sts` is the program. */
StsOutcome sts_test_run_line(const char *line);
/* @pattern: (nullable): with * and ?; NULL for nothing at all. */
void sts_assert_matches(const char *text, const char *pattern);

typedef struct {
    const char *name, *script, *line; /* the script is a.py */
    int status;
    const char *out, *err; /* patterns */
} StsCommandCase;

/* @data: an StsCommandCase. */
void sts_test_run_command(gconstpointer data);
void sts_test_add_commands(const StsCommandCase *cases, size_t n_cases);
