#include "ui/engines/sts-pytorch-choice.h"

#include <glib/gi18n-lib.h>

#include "ui/window/sts-settings.h"

#define KEY "pytorch-choices"
#define MAX_CHOICES 100

static const char *unless_empty(const char *text) { return *text != '\0' ? text : NULL; }
static const char *or_empty(const char *text) { return text != NULL ? text : ""; }

static bool is_for(GVariant *choice, const char *script, bool or_its_neighbour) {
    const char *path;
    g_variant_get_child(choice, 0, "^&ay", &path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *wanted = g_path_get_dirname(script);
    return g_str_equal(path, script) || (or_its_neighbour && g_str_equal(folder, wanted));
}

/* A neighbour lends all but its arguments. */
static StsOutside *find_remembered(const char *script, bool or_its_neighbour) {
    g_autoptr(GVariant) all = g_settings_get_value(sts_settings_get(), KEY);
    for (gsize i = 0; i < g_variant_n_children(all); i++) {
        g_autoptr(GVariant) each = g_variant_get_child_value(all, i);
        if (!is_for(each, script, or_its_neighbour))
            continue;
        const char *host, *python, *folder;
        g_autofree const char **arguments = NULL;
        gboolean uses_stridescope;
        g_variant_get(each, "(ay&s&s&s^a&sb)", NULL, &host, &python, &folder, &arguments,
                      &uses_stridescope);
        return sts_outside_copy(
            &(StsOutside){unless_empty(host), unless_empty(python), unless_empty(folder),
                          or_its_neighbour ? NULL : arguments, uses_stridescope});
    }
    return NULL;
}

StsOutside *sts_pytorch_choice_recall(const char *script) {
    StsOutside *choice = find_remembered(or_empty(script), false);
    return choice == NULL && script != NULL ? find_remembered(script, true) : choice;
}

StsOutside *sts_pytorch_choice_guess(const GPtrArray *found, bool *is_sure) {
    const StsInterpreter *best = found->len > 0 ? found->pdata[0] : NULL;
    *is_sure = best != NULL && best->torch_version != NULL;
    bool can_be_shown = best != NULL && g_utf8_validate(best->path, -1, NULL);
    return sts_outside_copy(&(StsOutside){.python = can_be_shown ? best->path : NULL});
}

void sts_pytorch_choice_remember(const char *script, const StsOutside *choice) {
    g_autoptr(GVariant) all = g_settings_get_value(sts_settings_get(), KEY);
    GVariantBuilder kept;
    g_variant_builder_init(&kept, g_variant_get_type(all));
    g_variant_builder_add(&kept, "(^aysss^asb)", or_empty(script), or_empty(choice->host),
                          or_empty(choice->python), or_empty(choice->folder),
                          choice->arguments != NULL ? choice->arguments : (const char *[]){NULL},
                          (gboolean)choice->uses_stridescope);
    for (gsize i = 0; i < MIN(g_variant_n_children(all), MAX_CHOICES - 1); i++) {
        g_autoptr(GVariant) each = g_variant_get_child_value(all, i);
        if (!is_for(each, or_empty(script), false))
            g_variant_builder_add_value(&kept, each);
    }
    g_settings_set_value(sts_settings_get(), KEY, g_variant_builder_end(&kept));
}

bool sts_pytorch_choice_is_local_file(const StsOutside *choice) {
    return choice->host == NULL && choice->python != NULL && g_path_is_absolute(choice->python);
}

char *sts_pytorch_choice_describe(const StsInterpreter *found) {
    if (found->torch_version == NULL)
        /* Translators: %s is the name of a Python environment. */
        return g_strdup_printf(_("Your PyTorch in %s"), found->name);
    /* Translators: a version, and the name of a Python environment. */
    return g_strdup_printf(_("PyTorch %s in %s"), found->torch_version, found->name);
}
