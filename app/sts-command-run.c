/* `stridescope run` becomes the worker, so the script has this process's streams and signals. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#include "app/core/sts-direct-run.h"
#include "app/sts-command.h"
#include "app/sts-far-command.h"

static int become_worker(StsDirectRun run) {
    const char *text = run.options.text;
    run.text_fd = text != NULL ? sts_lend_bytes(text, strlen(text) + 1) : -1;
    if (text != NULL && run.text_fd < 0)
        return sts_complain(_("Cannot read “%s”: %s"), *run.script, g_strerror(errno));
    sts_direct_run_pass_fds(&run);
    g_auto(GStrv) argv = sts_direct_run_dup_argv(&run);
    execv(argv[0], argv);
    return sts_complain(_("Cannot start “%s”: %s"), argv[0], g_strerror(errno));
}

/* A script that is here is sent; a host may also have one of its own. */
static int run_outside(char **script, StsRunOptions options, const char *output) {
    StsOutside place = *options.outside;
    place.arguments = (const char *const *)script + 1;
    options.outside = &place;
    options.path = *script;
    options.working_folder = ".";
    g_autofree char *text = NULL;
    bool is_here = place.host == NULL || g_file_test(*script, G_FILE_TEST_EXISTS);
    if (is_here && !sts_read_script(*script, &text))
        return STS_STATUS_TROUBLE;
    options.text = text;
    if (output != NULL && sts_is_same_file(output, *script))
        return sts_complain(_("The output would overwrite “%s”."), *script);
    return sts_far_command_run_script(&options, output);
}

static int run_main(int argc, char **argv) {
    g_autofree char *output = NULL;
    g_auto(StsEngineOptions) engine = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("Save a recording of the run"),
         N_("FILE")},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_run_command, entries);
    sts_engine_options_add_to(&engine, context);
    /* What follows the script is the script's. */
    g_option_context_set_strict_posix(context, TRUE);
    StsRunOptions options = {0};
    if (!sts_command_parse(context, &argc, &argv) || !sts_engine_options_apply(&engine, &options))
        return STS_STATUS_TROUBLE;
    if (argc < 2)
        return sts_complain(_("Name the script to run. See “stridescope run --help”."));
    argv[argc] = NULL;
    if (options.outside != NULL)
        return run_outside(argv + 1, options, output);
    if (access(argv[1], R_OK) != 0)
        return sts_complain(_("Cannot read “%s”: %s"), argv[1], g_strerror(errno));
    if (g_file_test(argv[1], G_FILE_TEST_IS_DIR))
        return sts_complain(_("Cannot read “%s”: %s"), argv[1], g_strerror(EISDIR));
    if (options.n_ranks > 1 && !g_file_test(argv[1], G_FILE_TEST_IS_REGULAR))
        return sts_complain(_("Each rank reads the script, so “%s” must be a plain file."),
                            argv[1]);
    if (output != NULL && sts_is_same_file(output, argv[1]))
        return sts_complain(_("The output would overwrite “%s”."), argv[1]);
    g_autofree char *converted = NULL;
    g_autoptr(GError) error = NULL;
    if (!sts_command_import(argv[1], &converted, &error))
        return sts_complain(_("Cannot read “%s”: %s"), argv[1], error->message);
    options.text = converted;
    int fd = output != NULL ? open(output, O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
    if (output != NULL && fd < 0)
        return sts_complain(_("Cannot write “%s”: %s"), output, g_strerror(errno));
    /* The script may change its folder before it starts its ranks. */
    g_autofree char *whole_path = output != NULL && g_file_test(output, G_FILE_TEST_IS_REGULAR)
                                      ? g_canonicalize_filename(output, NULL)
                                      : NULL;
    StsDirectRun run = STS_DIRECT_RUN_INIT;
    run.options = options;
    run.script = argv + 1;
    run.recording_fd = fd;
    run.recording_path = whole_path;
    return become_worker(run);
}

const StsCommand sts_run_command = {
    "run",
    N_("SCRIPT [ARGUMENT…]"),
    N_("Run a script as python would, with Stridescope's torch"),
    run_main,
};
