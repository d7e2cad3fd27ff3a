#include "app/manual/sts-completion.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

#include "app/sts-options.h"

static void offer(const char *typed, const char *prefix, const char *word, const char *meaning) {
    g_autofree char *whole = g_strconcat(prefix, word, NULL);
    if (g_str_has_prefix(whole, typed))
        printf("%s\t%s\n", whole, meaning);
}

static void complete_first(const StsCommand *const *commands, const char *typed) {
    /* Files would bury the commands before a letter is typed. */
    puts(typed[0] == '\0' || typed[0] == '-' ? "nothing" : "files");
    for (; *commands != NULL; commands++)
        offer(typed, "", (*commands)->name, _((*commands)->summary));
    if (typed[0] == '-') {
        offer(typed, "--", "help", _("List the commands"));
        offer(typed, "--", "version", _("Print the version"));
    }
}

/* Returns: (nullable): the option that @word names, as in -o, --output or --output=FILE. */
static const StsOption *find_option(const GArray *options, const char *word) {
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (guint i = 0; name[0] == '-' && i < options->len; i++) {
        const StsOption *option = &g_array_index(options, StsOption, i);
        if (name[1] == '-' ? g_str_equal(name + 2, option->name)
                           : strlen(name) == 2 && name[1] == option->letter)
            return option;
    }
    return NULL;
}

static void complete_value(const StsOption *option, const char *typed, const char *prefix) {
    static const char *const of_files[] = {"FILE", "OTHER", "PATH", NULL};
    puts(g_strv_contains(of_files, option->value) ? "files"
         : g_str_equal(option->value, "FOLDER")   ? "folders"
         : g_str_equal(option->name, "host")      ? "hosts"
                                                  : "nothing");
    for (char **choice = option->choices; choice != NULL && *choice != NULL; choice++)
        offer(typed, prefix, *choice, "");
}

static void complete_option(const GArray *options, const char *typed) {
    const StsOption *named = strchr(typed, '=') != NULL ? find_option(options, typed) : NULL;
    if (named != NULL && named->value != NULL) {
        g_autofree char *prefix = g_strndup(typed, strcspn(typed, "=") + 1);
        complete_value(named, typed, prefix);
        return;
    }
    puts("nothing");
    for (guint i = 0; i < options->len; i++) {
        const StsOption *option = &g_array_index(options, StsOption, i);
        offer(typed, "--", option->name, _(option->description));
    }
    offer(typed, "--", "help", _("List the options"));
}

static void complete_command(const StsCommand *command, char **words, int last) {
    g_autoptr(GArray) options = sts_options_list(command);
    bool options_have_ended = false;
    for (int i = 1; i <= last; i++) {
        bool is_option = !options_have_ended && words[i][0] == '-';
        if (!is_option && command == &sts_record_command) {
            printf("command %d\n", i + 1);
            return;
        }
        if (i == last)
            break;
        const StsOption *option = is_option ? find_option(options, words[i]) : NULL;
        if (option != NULL && option->value != NULL && !strchr(words[i], '=') && ++i == last) {
            complete_value(option, words[last], "");
            return;
        }
        /* What follows the script of `run` is the script's. */
        options_have_ended |= is_option ? g_str_equal(words[i], "--") : command == &sts_run_command;
    }
    bool takes_files = command != &sts_doctor_command;
    if (!options_have_ended && (words[last][0] == '-' || !takes_files))
        complete_option(options, words[last]);
    else
        puts("files");
}

void sts_completion_print(const StsCommand *const *commands, char **words) {
    int last = (int)g_strv_length(words) - 1;
    if (last <= 0) {
        complete_first(commands, last == 0 ? words[0] : "");
        return;
    }
    while (*commands != NULL && !g_str_equal((*commands)->name, words[0]))
        commands++;
    if (*commands != NULL)
        complete_command(*commands, words, last);
    else
        puts("files");
}
