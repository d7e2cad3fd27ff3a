#include "app/sts-options.h"

static GArray *listed; /* only within sts_options_list() */

static void clear_option(void *option) { g_strfreev(((StsOption *)option)->choices); }

GArray *sts_options_list(const StsCommand *command) {
    listed = g_array_new(FALSE, FALSE, sizeof(StsOption));
    g_array_set_clear_func(listed, clear_option);
    command->main(1, (char *[]){(char *)command->name, NULL});
    return g_steal_pointer(&listed);
}

bool sts_options_are_being_listed(void) { return listed != NULL; }

void sts_options_add(GOptionContext *context, const GOptionEntry *entries) {
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    for (const GOptionEntry *entry = entries; listed != NULL && entry->long_name; entry++) {
        StsOption option = {entry->long_name, entry->short_name, entry->arg_description,
                            entry->description};
        if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
            g_array_append_val(listed, option);
    }
}

void sts_options_offer(const char *name, const char *const *choices) {
    for (guint i = 0; listed != NULL && i < listed->len; i++) {
        StsOption *option = &g_array_index(listed, StsOption, i);
        if (option->choices == NULL && g_str_equal(option->name, name))
            option->choices = g_strdupv((char **)choices);
    }
}
