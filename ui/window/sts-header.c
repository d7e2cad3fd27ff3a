#include "ui/window/sts-header.h"

#include <glib/gi18n-lib.h>

#include "app/core/engines/sts-outside-run.h"
#include "engine/explain/sts-facts.h"
#include "ui/window/sts-cuda-menu.h"
#include "ui/window/sts-settings.h"

struct _StsHeader {
    StsPane parent;
    GtkWidget *open, *run, *spinner, *show_script;
    AdwViewSwitcher *switcher;
    GtkMenuButton *recent, *device, *menu;
    GtkLabel *name, *run_label;
    GtkImage *run_icon;
    GMenu *open_menu, *recent_menu, *device_menu, *main_menu, *compact_section, *gpu_section;
    GMenu *cuda_section;
    bool compact, lacks_script;
};

G_DEFINE_FINAL_TYPE(StsHeader, sts_header, STS_TYPE_PANE)

void sts_header_set_name(StsHeader *self, const char *name, const char *path) {
    g_autofree char *shown_path = path != NULL ? g_filename_display_name(path) : NULL;
    gtk_label_set_text(self->name, name);
    sts_widget_set_tooltip(self->name, shown_path);
}

void sts_header_set_compact(StsHeader *self, bool compact) {
    if (self->compact == compact)
        return;
    self->compact = compact;
    gtk_widget_set_visible(self->open, !compact);
    gtk_widget_set_visible(GTK_WIDGET(self->device), !compact && !self->lacks_script);
    gtk_widget_set_visible(GTK_WIDGET(self->run_label), !compact);
}

void sts_header_set_has_script(StsHeader *self, bool has_left_pane, bool has_script) {
    self->lacks_script = !has_script;
    gtk_widget_set_visible(GTK_WIDGET(self->device), has_script && !self->compact);
    gtk_widget_set_visible(self->run, has_script);
    gtk_widget_set_visible(self->show_script, has_left_pane);
}

void sts_header_show_switcher(StsHeader *self, AdwViewStack *pages) {
    if (pages != NULL)
        adw_view_switcher_set_stack(self->switcher, pages);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), pages != NULL);
}

static void add_choice(GMenu *menu, const char *label, const char *action, int value) {
    g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);
    g_menu_item_set_action_and_target(item, action, "i", value);
    g_menu_append_item(menu, item);
}

static void add_ranks_menu(GMenu *section) {
    static const int counts[] = {1, 2, 3, 4, 8};
    g_autoptr(GMenu) menu = g_menu_new();
    add_choice(menu, _("A Plain Script"), "win.ranks", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++) {
        /* Translators: a rank is one process of a distributed run. */
        g_autofree char *label =
            g_strdup_printf(ngettext("%d Rank", "%d Ranks", counts[i]), counts[i]);
        add_choice(menu, label, "win.ranks", counts[i]);
    }
    g_menu_append_submenu(section, _("Ran_ks"), G_MENU_MODEL(menu));
}

static void fill_gpu_section(StsHeader *self) {
    static const int gibibytes[] = {2, 4, 6, 8, 12, 16, 24, 32, 40, 48, 80, 141};
    g_autoptr(GMenu) counts = g_menu_new();
    g_autoptr(GMenu) sizes = g_menu_new();
    for (int count = 1; count <= STS_MAX_SIMULATED_GPUS; count *= 2) {
        g_autofree char *label = g_strdup_printf(ngettext("%d GPU", "%d GPUs", count), count);
        add_choice(counts, label, "win.gpus", count);
    }
    g_autofree char *usual = g_strdup_printf(_("%s, or no limit for shapes only"),
                                             sts_bytes_text(STS_DEFAULT_GPU_MEMORY).text);
    add_choice(sizes, usual, "win.gpu-memory", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(gibibytes); i++)
        add_choice(sizes, sts_bytes_text((int64_t)gibibytes[i] << 30).text, "win.gpu-memory",
                   gibibytes[i]);
    g_menu_remove_all(self->cuda_section);
    g_menu_append_section(self->cuda_section, NULL, sts_cuda_menu_get());
    g_menu_remove_all(self->gpu_section);
    g_menu_append_submenu(self->gpu_section, _("_Number of Simulated GPUs"), G_MENU_MODEL(counts));
    g_menu_append_submenu(self->gpu_section, _("_Memory of Each"), G_MENU_MODEL(sizes));
    add_ranks_menu(self->gpu_section);
}

static void add_recent_item(GMenu *menu, const char *uri) {
    g_autofree char *path = g_filename_from_uri(uri, NULL, NULL);
    if (path == NULL)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_name = g_filename_display_basename(folder);
    g_autofree char *name = g_filename_display_basename(path);
    g_autoptr(GString) label = g_string_new(NULL);
    /* Translators: the names of a file and of its folder. */
    g_string_printf(label, _("%s — %s"), name, folder_name);
    g_string_replace(label, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
    g_menu_item_set_action_and_target(item, "win.open-recent", "s", uri);
    g_menu_append_item(menu, item);
}

static void fill_recent_menu(StsHeader *self) {
    g_auto(GStrv) uris = g_settings_get_strv(sts_settings_get(), "recent-files");
    g_menu_remove_all(self->recent_menu);
    for (char **uri = uris; *uri != NULL; uri++)
        add_recent_item(self->recent_menu, *uri);
    if (uris[0] == NULL)
        g_menu_append(self->recent_menu, _("No Recent Files"), "unavailable");
}

/* Menus are built as they open, which keeps their widgets out of the start-up time. */

static void create_recent_popup(GtkMenuButton *button, gpointer data) {
    StsHeader *self = data;
    fill_recent_menu(self);
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(self->open_menu));
}

static void create_device_popup(GtkMenuButton *button, gpointer data) {
    fill_gpu_section(data);
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(STS_HEADER(data)->device_menu));
}

static void create_main_popup(GtkMenuButton *button, gpointer data) {
    StsHeader *self = data;
    g_menu_remove_all(self->compact_section);
    if (self->compact) {
        fill_recent_menu(self);
        fill_gpu_section(self);
        g_menu_append(self->compact_section, _("_Open…"), "win.open");
        g_menu_append_submenu(self->compact_section, _("Open Re_cent"),
                              G_MENU_MODEL(self->open_menu));
        g_menu_append_submenu(self->compact_section, _("_Device"), G_MENU_MODEL(self->device_menu));
    }
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(self->main_menu));
}

static void sts_header_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsHeader *self = STS_HEADER(pane);
    bool slow = sts_workspace_is_slow(workspace);
    gtk_widget_set_visible(self->spinner, slow && !self->compact);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(self->run), slow ? "win.stop" : "win.run");
    gtk_label_set_text(self->run_label, slow ? _("Stop") : _("Run"));
    gtk_image_set_from_icon_name(self->run_icon, slow ? "sts-stop-symbolic" : "sts-play-symbolic");
    sts_widget_set_tooltip(self->run, slow ? _("Stop the Script")
                                      : sts_workspace_is_profiling(workspace)
                                          ? _("Run and Record Time and Memory")
                                          : _("Run Without Limits, as Python Would"));
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->run), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   gtk_label_get_text(self->run_label), -1);
    sts_widget_set_css_class(self->run, "suggested-action", !slow);
    sts_widget_set_css_class(self->run, "destructive-action", slow);

    StsRunDevice kind = sts_workspace_get_device(workspace).kind;
    bool awaits_run =
        kind == STS_RUN_ON_CUDA && sts_workspace_get_run_options(workspace).mode == STS_RUN_LIVE;
    const StsOutside *outside = sts_workspace_get_outside(workspace);
    g_autofree char *outside_name = outside != NULL ? sts_outside_dup_name(outside) : NULL;
    sts_widget_set_tooltip(
        self->device, outside != NULL ? _("It runs only when you press Run.")
                      : awaits_run    ? _("Live runs use the simulated GPU. Run uses the real one.")
                                      : _("Device"));
    const char *device = outside != NULL           ? outside_name
                         : awaits_run              ? _("CUDA (simulated)")
                         : kind == STS_RUN_ON_CUDA ? "CUDA"
                         : kind == STS_RUN_ON_META ? _("Shapes only")
                         : kind == STS_RUN_ON_SIM  ? _("Simulated GPU")
                                                   : _("CPU");
    int n_ranks = outside == NULL ? sts_workspace_get_device(workspace).n_ranks : 0;
    g_autofree char *label =
        /* Translators: %s is a device such as "CPU". */
        n_ranks > 0
            ? g_strdup_printf(ngettext("%s, %d rank", "%s, %d ranks", n_ranks), device, n_ranks)
            : g_strdup(device);
    if (g_strcmp0(gtk_menu_button_get_label(self->device), label) != 0)
        gtk_menu_button_set_label(self->device, label);
}

static void sts_header_bound(StsPane *pane, StsWorkspace *workspace) {
    sts_pane_refresh_on(pane, "state-changed");
}

static void sts_header_class_init(StsHeaderClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    STS_PANE_CLASS(class)->bound = sts_header_bound;
    STS_PANE_CLASS(class)->refresh = sts_header_refresh;
    gtk_widget_class_set_template_from_resource(widget_class, STS_RESOURCE("window/sts-header.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsHeader, open);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, recent);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, run);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, spinner);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, device);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, menu);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, name);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, run_label);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, run_icon);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, open_menu);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, device_menu);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, main_menu);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, compact_section);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, gpu_section);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, cuda_section);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, switcher);
    gtk_widget_class_bind_template_child(widget_class, StsHeader, show_script);
}

static void sts_header_init(StsHeader *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_menu_button_set_create_popup_func(self->recent, create_recent_popup, self, NULL);
    gtk_menu_button_set_create_popup_func(self->device, create_device_popup, self, NULL);
    gtk_menu_button_set_create_popup_func(self->menu, create_main_popup, self, NULL);
}
