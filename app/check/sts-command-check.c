/* `stridescope check`: errors and warnings, with their causes and with fixes that were tried. */
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/check/sts-check.h"
#include "app/core/trials/sts-trials.h"
#include "app/sts-input.h"
#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/record/profile/sts-profile.h"

static void print_summary(const StsInput *input, const GPtrArray *findings) {
    gulong n_dropped = sts_recording_get_n_dropped_steps(input->recording);
    if (findings->len == 0 && sts_recording_get_ending(input->recording) == STS_ENDING_FINISHED)
        puts(_("No problems found."));
    if (n_dropped > 0)
        printf(ngettext("%lu more step ran and was not checked.\n",
                        "%lu more steps ran and were not checked.\n", n_dropped),
               n_dropped);
    if (findings->len > 0 && input->is_converted)
        puts(_("Lines are counted in the script that the file becomes when it is opened."));
}

static int find_status(const StsInput *input, const GPtrArray *findings, bool is_strict) {
    const StsFinding *first = findings->len > 0 ? findings->pdata[0] : NULL;
    if (first != NULL && sts_finding_is_our_gap(first))
        return STS_STATUS_TROUBLE;
    if (first != NULL && first->severity == STS_FINDING_ERROR)
        return STS_STATUS_SCRIPT_FAILED;
    int status = sts_input_report_ending(input);
    return status == EXIT_SUCCESS && first != NULL && is_strict ? STS_STATUS_SCRIPT_FAILED : status;
}

static int check_main(int argc, char **argv) {
    gboolean as_json = FALSE, is_strict = FALSE, tries_fixes = TRUE;
    g_auto(StsInput) input = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_("Print one JSON object"), NULL},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &is_strict, N_("Exit with 1 after a warning too"),
         NULL},
        {"no-trials", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &tries_fixes,
         N_("List the fixes without trying them"), NULL},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_check_command, entries);
    sts_input_add_options(&input, context);
    StsRunOptions options;
    if (!sts_input_read(&input, context, argc, argv) || !sts_input_run(&input) ||
        !sts_input_get_run_options(&input, &options))
        return STS_STATUS_TROUBLE;
    if (sts_recording_is_imported(input.recording))
        return sts_complain(_("“%s” holds no steps to check. Try “stridescope info”."), input.path);

    g_autoptr(GPtrArray) findings = sts_diagnose(input.recording);
    if (input.text != NULL && tries_fixes)
        sts_trials_run(&options, input.recording, findings);
    if (as_json) {
        sts_check_print_json(input.recording, findings);
    } else {
        sts_check_print_text(input.recording, findings, input.text != NULL ? input.path : NULL);
        print_summary(&input, findings);
    }
    (void)fflush(stdout);
    return find_status(&input, findings, is_strict);
}

const StsCommand sts_check_command = {
    "check",
    N_("FILE"),
    N_("Report errors and silent bugs, with their causes and fixes"),
    check_main,
};
