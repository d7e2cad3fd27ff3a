/* Saves that are cut short, workers that are killed, and scripts that try to leave a live run. */
#include <glib.h>

#include "tests/break/break-cases.h"

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    /* First, since they fork and the others start threads. */
    add_save_tests();
    add_killed_worker_tests();
    add_confinement_tests();
    return g_test_run();
}
