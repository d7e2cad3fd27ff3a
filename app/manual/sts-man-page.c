#include "app/manual/sts-man-page.h"

#include <stdio.h>
#include <stdlib.h>

#include "app/sts-options.h"

/* Appends @text as a line of its own, and @ending. */
static void append_line(GString *page, const char *text, const char *ending) {
    static const char *const escapes[][2] = {
        {"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"}, {"\"", "\\(dq"},
        {"“", "\\(lq"}, {"”", "\\(rq"}, {"’", "\\(cq"}, {"…", "..."},
    };
    g_autoptr(GString) line = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(line, escapes[i][0], escapes[i][1], 0);
    g_string_append_printf(page, "%s%s%s\n", text[0] == '.' ? "\\&" : "", line->str, ending);
}

static void append_usage(GString *page, const StsCommand *command) {
    g_string_append_printf(page, ".B stridescope %s\n.RI [ OPTION ...]\n", command->name);
    if (!g_str_has_prefix(command->operands, "[-"))
        append_line(page, command->operands, "");
}

static void append_option(GString *page, const StsOption *option) {
    g_string_append(page, ".TP\n");
    if (option->letter != 0)
        g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->letter);
    g_string_append(page, "\\fB\\-\\-");
    g_autofree char *ending =
        option->value ? g_strdup_printf("\\fR \\fI%s\\fR", option->value) : g_strdup("\\fR");
    append_line(page, option->name, ending);
    append_line(page, option->description, ".");
    bool names_all = true;
    for (char **choice = option->choices; choice != NULL && *choice != NULL; choice++)
        names_all &= strstr(option->description, *choice) != NULL;
    if (!names_all) {
        g_autofree char *choices = g_strjoinv(", ", option->choices);
        g_string_append(page, "One of: ");
        append_line(page, choices, ".");
    }
}

static void append_command(GString *page, const StsCommand *command) {
    g_string_append_printf(page, ".SS %s\n", command->name);
    append_usage(page, command);
    g_string_append(page, ".PP\n");
    append_line(page, command->summary, ".");
    g_autoptr(GArray) options = sts_options_list(command);
    for (guint i = 0; i < options->len; i++)
        append_option(page, &g_array_index(options, StsOption, i));
}

int sts_man_page_print(const StsCommand *const *commands, const char *template_path) {
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(template_path, &text, NULL, &error))
        return sts_complain("%s", error->message);
    g_autoptr(GString) synopsis = g_string_new(NULL);
    g_autoptr(GString) sections = g_string_new(NULL);
    for (; *commands != NULL; commands++) {
        g_string_append(synopsis, ".br\n");
        append_usage(synopsis, *commands);
        append_command(sections, *commands);
    }
    g_autoptr(GString) page = g_string_new(text);
    g_string_replace(page, "@VERSION@", STS_VERSION, 0);
    g_string_replace(page, "@SYNOPSIS@\n", synopsis->str, 0);
    g_string_replace(page, "@COMMANDS@\n", sections->str, 0);
    (void)fputs(page->str, stdout);
    return EXIT_SUCCESS;
}
