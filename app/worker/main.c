/* stridescope-worker: the process in which scripts run. Only Stridescope starts it.
 *
 *   stridescope-worker                              the warm parent, with its socket at fd 3
 *   stridescope-worker --examine=DEPTH              says what this machine has
 *   stridescope-worker [OPTION…] -- SCRIPT [ARG…]   runs one script itself, or starts its ranks */
#include <glib.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/core/sts-paths.h"
#include "app/core/sts-protocol.h"
#include "app/worker/gpu/sts-examiner.h"
#include "app/worker/ranks/sts-supervisor.h"
#include "app/worker/sts-direct.h"
#include "app/worker/sts-parent.h"
#include "engine/cpu/sts-cpu.h"
#include "engine/tensor/sts-backend.h"

#define EXIT_USAGE 2
#define EXAMINE "--examine="

#ifdef __SANITIZE_ADDRESS__
const char *__asan_default_options(void);
int __lsan_is_turned_off(void);

/* A tensor too large for the machine is an exception, not the end of the process. And CUDA maps
 * its memory into the gap that would otherwise be protected. */
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:protect_shadow_gap=0";
}
/* The leak checker cannot see into Python's arenas, so it would report what they point to. */
int __lsan_is_turned_off(void) { return 1; }
#endif

static bool has_control_socket(void) {
    struct stat status;
    return fstat(STS_CONTROL_FD, &status) == 0 && S_ISSOCK(status.st_mode);
}

int main(int argc, char **argv) {
    setlocale(LC_MESSAGES, "");
    sts_paths_bind_translations();
    sts_cpu_prepare_memory();
    sts_backend_register(STS_DEVICE_CPU, sts_cpu_backend());
    if (argc == 1 && has_control_socket())
        _exit(sts_parent_main());
    if (argc == 2 && g_str_has_prefix(argv[1], EXAMINE))
        _exit(sts_examiner_main(strtol(argv[1] + strlen(EXAMINE), NULL, 10)));

    StsDirectRun run = STS_DIRECT_RUN_INIT;
    if (!sts_direct_run_parse(&run, argc, argv)) {
        g_printerr("stridescope-worker is started by stridescope, not by hand.\n");
        return EXIT_USAGE;
    }
    /* The supervisor's libraries have threads, which nothing is to wait for. */
    if (run.options.n_ranks > 0 && run.rank < 0)
        _exit(sts_supervisor_main(&run));
    return sts_direct_main(&run);
}
