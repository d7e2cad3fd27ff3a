#include "tests/worker/sts-command-support.h"

#include <sys/wait.h>

void sts_outcome_clear(StsOutcome *self) {
    g_free(self->out);
    g_free(self->err);
}

StsOutcome sts_test_run_line(const char *line) {
    g_autofree char *command = g_strconcat("sts() { \"$STS_TEST_PROGRAM\" \"$@\"; }; ", line, NULL);
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    StsOutcome outcome = {0};
    g_assert_true(g_spawn_sync(sts_test_get_path("."), (char **)argv, NULL, G_SPAWN_DEFAULT, NULL,
                               NULL, &outcome.out, &outcome.err, &outcome.status, NULL));
    outcome.status =
        WIFEXITED(outcome.status) ? WEXITSTATUS(outcome.status) : 128 + WTERMSIG(outcome.status);
    return outcome;
}

void sts_assert_matches(const char *text, const char *pattern) {
    if (!g_pattern_match_simple(pattern != NULL ? pattern : "", text))
        g_assert_cmpstr(text, ==, pattern);
}

void sts_test_run_command(gconstpointer data) {
    const StsCommandCase *c = data;
    sts_test_write("a.py", c->script);
    g_auto(StsOutcome) outcome = sts_test_run_line(c->line);
    sts_assert_matches(outcome.err, c->err);
    sts_assert_matches(outcome.out, c->out);
    g_assert_cmpint(outcome.status, ==, c->status);
}

void sts_test_add_commands(const StsCommandCase *cases, size_t n_cases) {
    for (size_t i = 0; i < n_cases; i++)
        g_test_add_data_func(cases[i].name, &cases[i], sts_test_run_command);
}
