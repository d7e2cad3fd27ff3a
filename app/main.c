#include <errno.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/core/gpu/sts-gpu-rates.h"
#include "app/core/sts-paths.h"
#include "app/manual/sts-completion.h"
#include "app/manual/sts-man-page.h"
#include "app/sts-command.h"
#include "app/sts-terminal.h"
#include "ui/sts-application.h"

static const StsCommand *const commands[] = {
    &sts_run_command,     &sts_steps_command,
    &sts_check_command,   &sts_model_command,
    &sts_profile_command, &sts_render_command,
    &sts_info_command,    &sts_record_command,
    &sts_doctor_command,  NULL,
};

static int print_help(void) {
    printf("%s\n\n", _("Stridescope shows what tensor code does to shapes, strides and memory."));
    g_autoptr(StsTable) table = sts_table_new();
    sts_table_add_row(table);
    sts_table_add_cell(table, "  stridescope %s", _("[FILE…]"));
    sts_table_add_cell(table, "%s", _("Open the window"));
    for (size_t i = 0; commands[i] != NULL; i++) {
        sts_table_add_row(table);
        sts_table_add_cell(table, "  stridescope %s %s", commands[i]->name,
                           _(commands[i]->operands));
        sts_table_add_cell(table, "%s", _(commands[i]->summary));
    }
    sts_table_add_row(table);
    sts_table_add_cell(table, "  stridescope --version");
    sts_table_add_cell(table, "%s", _("Print the version"));
    sts_table_print(table);
    printf("\n%s\n", _("“stridescope COMMAND --help” lists the options of a command."));
    return EXIT_SUCCESS;
}

/* A mistyped command would otherwise open a window on a file of that name. */
static gboolean is_meant_as_command(const char *word) {
    return word[0] != '-' && strpbrk(word, "./:") == NULL && !g_file_test(word, G_FILE_TEST_EXISTS);
}

static int check_output(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return sts_complain(_("The output could not be written: %s"), g_strerror(errno));
    return status;
}

int main(int argc, char **argv) {
    (void)setlocale(LC_ALL, "");
    sts_paths_bind_translations();
    sts_gpu_rates_load();
    const char *first = argc > 1 ? argv[1] : "-";
    for (size_t i = 0; commands[i] != NULL; i++)
        if (g_str_equal(first, commands[i]->name))
            return check_output(commands[i]->main(argc - 1, argv + 1));
    if (g_str_equal(first, "--help") || g_str_equal(first, "-h"))
        return check_output(print_help());
    if (g_str_equal(first, "--version"))
        return check_output(puts("stridescope " STS_VERSION) < 0);
    if (g_str_equal(first, "--complete")) {
        sts_completion_print(commands, argv + 2);
        return check_output(EXIT_SUCCESS);
    }
    if (g_str_equal(first, "--man-page") && argc == 3)
        return check_output(sts_man_page_print(commands, argv[2]));
    if (is_meant_as_command(first))
        return sts_complain(_("“%s” is neither a command nor a file. See “stridescope --help”."),
                            first);
    if (g_str_has_prefix(first, "--") && first[2] != '\0' &&
        !g_str_has_prefix(first, "--gapplication"))
        return sts_complain(_("There is no option “%s” here. See “stridescope --help”."), first);
    return sts_application_run(argc, argv);
}
