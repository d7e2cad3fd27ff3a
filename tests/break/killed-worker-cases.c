/* Kills the worker's parent or its child at random moments of a run. */
#include <signal.h>

#include "engine/record/sts-reader.h"
#include "tests/break/break-cases.h"
#include "tests/worker/sts-script-support.h"

#define COUNTING                                                                                   \
    "import os\nprint(os.getpid(), os.getppid())\nx = torch.zeros(50, dtype=torch.int64)\n"        \
    "while True: x = x + 1"

static void wait_for_ending(StsSession *session) {
    while (sts_session_is_running(session))
        g_main_context_iteration(NULL, TRUE);
}

/* Every step that arrived is whole, so that the nth left n in its result. */
static void check_steps(const StsRecording *recording) {
    for (int step = 0; step < MIN(sts_recording_get_n_steps(recording), 5000); step++) {
        int storage = sts_test_get_output(recording, step)->storage;
        const int64_t *values =
            g_bytes_get_data(sts_recording_get_bytes(recording, storage, step), NULL);
        g_assert_cmpmem(values, sizeof *values, &(int64_t){step}, sizeof *values);
    }
    g_autoptr(GBytes) saved = sts_recording_serialize(recording);
    g_autoptr(StsRecording) opened =
        sts_recording_parse(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved), NULL);
    g_assert_cmpint(sts_recording_get_n_steps(opened), ==, sts_recording_get_n_steps(recording));
}

static void test_random_moments(void) {
    g_autoptr(StsSession) session = sts_session_new();
    StsRunOptions options = sts_test_options(COUNTING);
    for (int round = 0; round < (g_test_thorough() ? 300 : 6); round++) {
        options.mode = round % 2 ? STS_RUN_FREE : STS_RUN_LIVE;
        sts_session_run(session, &options);
        StsRecording *recording = sts_session_get_recording(session);
        while (strchr(sts_recording_get_output(recording), '\n') == NULL)
            g_main_context_iteration(NULL, TRUE);
        char *rest;
        pid_t child = (pid_t)g_ascii_strtoll(sts_recording_get_output(recording), &rest, 10);
        pid_t parent = (pid_t)g_ascii_strtoll(rest, NULL, 10);
        g_assert_cmpint(MIN(child, parent), >, 1);
        g_usleep((gulong)g_test_rand_int_range(0, 5000));
        kill(round % 3 == 1 ? parent : child, SIGKILL);
        wait_for_ending(session);
        g_assert_cmpint(sts_recording_get_ending(recording), ==, STS_ENDING_CRASHED);
        check_steps(recording);
    }
    options = sts_test_options("print('again')");
    sts_session_run(session, &options);
    wait_for_ending(session);
    g_assert_cmpstr(sts_recording_get_output(sts_session_get_recording(session)), ==, "again\n");
}

void add_killed_worker_tests(void) { g_test_add_func("/killed/worker", test_random_moments); }
