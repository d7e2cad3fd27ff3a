#include "ui/window/sts-preferences.h"

#include <glib/gi18n-lib.h>

#include "ui/panes/sts-pane.h"
#include "ui/window/sts-dialogs.h"
#include "ui/window/sts-settings.h"

#define KEY "import-paths"

struct _StsPreferences {
    AdwPreferencesWindow parent;
    AdwComboRow *style;
    GtkSwitch *contrast;
    GtkAdjustment *text_size;
    GtkListBox *list;
    GtkStringList *paths;
};

G_DEFINE_FINAL_TYPE(StsPreferences, sts_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static const char *const styles[] = {"system", "light", "dark"};

static gboolean read_style(GValue *position, GVariant *name, gpointer unused) {
    for (guint i = 0; i < G_N_ELEMENTS(styles); i++)
        if (g_str_equal(g_variant_get_string(name, NULL), styles[i]))
            g_value_set_uint(position, i);
    return TRUE;
}

static GVariant *write_style(const GValue *position, const GVariantType *type, gpointer unused) {
    guint index = g_value_get_uint(position);
    return index < G_N_ELEMENTS(styles) ? g_variant_new_string(styles[index]) : NULL;
}

static void on_remove(AdwPreferencesRow *row) {
    g_autofree char *path = g_strdup(adw_preferences_row_get_title(row));
    sts_settings_set_listed(KEY, path, FALSE);
}

static GtkWidget *create_row(gpointer item, gpointer unused) {
    GtkWidget *row = adw_action_row_new();
    adw_preferences_row_set_use_markup(ADW_PREFERENCES_ROW(row), FALSE);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(row), gtk_string_object_get_string(item));
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "icon-name", "list-remove-symbolic", "tooltip-text",
                     _("Remove Folder"), "has-frame", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_remove), row);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), button);
    return row;
}

static void read_paths(StsPreferences *self) {
    g_auto(GStrv) paths = g_settings_get_strv(sts_settings_get(), KEY);
    gtk_string_list_splice(self->paths, 0, g_list_model_get_n_items(G_LIST_MODEL(self->paths)),
                           (const char *const *)paths);
}

static void on_folder_chosen(gpointer self, const char *path) {
    if (path == NULL)
        return;
    if (g_utf8_validate(path, -1, NULL))
        sts_settings_set_listed(KEY, path, TRUE);
    else
        adw_preferences_window_add_toast(self, adw_toast_new(_("The folder’s name is not UTF-8.")));
}

static void on_add(StsPreferences *self) {
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Add Import Path")};
    sts_choose_file(GTK_WINDOW(self), &chooser, on_folder_chosen, self);
}

static void sts_preferences_class_init(StsPreferencesClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("window/sts-preferences.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsPreferences, list);
    gtk_widget_class_bind_template_child(widget_class, StsPreferences, style);
    gtk_widget_class_bind_template_child(widget_class, StsPreferences, contrast);
    gtk_widget_class_bind_template_child(widget_class, StsPreferences, text_size);
    gtk_widget_class_bind_template_callback(widget_class, on_add);
}

static void sts_preferences_init(StsPreferences *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    GSettings *settings = sts_settings_get();
    g_settings_bind_with_mapping(settings, "style", self->style, "selected",
                                 G_SETTINGS_BIND_DEFAULT, read_style, write_style, NULL, NULL);
    g_settings_bind(settings, "high-contrast", self->contrast, "active", G_SETTINGS_BIND_DEFAULT);
    g_settings_bind(settings, "text-size", self->text_size, "value", G_SETTINGS_BIND_DEFAULT);
    g_autoptr(GtkStringList) paths = gtk_string_list_new(NULL);
    self->paths = paths;
    gtk_list_box_bind_model(self->list, G_LIST_MODEL(paths), create_row, NULL, NULL);
    g_signal_connect_object(settings, "changed::" KEY, G_CALLBACK(read_paths), self,
                            G_CONNECT_SWAPPED);
    read_paths(self);
}
