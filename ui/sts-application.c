#include "ui/sts-application.h"

#include <glib/gi18n-lib.h>

#include "app/core/sts-launcher.h"
#include "data/sts-data-resources.h"
#include "ui/engines/sts-engines-resources.h"
#include "ui/files/sts-files-resources.h"
#include "ui/sts-style.h"
#include "ui/sts-ui-resources.h"
#include "ui/window/sts-main-window.h"
#include "ui/window/sts-preferences.h"
#include "ui/window/sts-settings.h"
#include "ui/window/sts-shortcuts.h"

#define EXIT_UNUSABLE 2

#define STS_TYPE_APPLICATION (sts_application_get_type())
G_DECLARE_FINAL_TYPE(StsApplication, sts_application, STS, APPLICATION, AdwApplication)

struct _StsApplication {
    AdwApplication parent;
    StsSession *first_session; /* Python starts while GTK does */
    GPtrArray *requested;      /* of paths, NULL for an empty window: what waits for the drafts */
};

G_DEFINE_FINAL_TYPE(StsApplication, sts_application, ADW_TYPE_APPLICATION)

static StsFiles *add_window(StsApplication *self) {
    g_autoptr(StsSession) session =
        self->first_session != NULL ? g_steal_pointer(&self->first_session) : sts_session_new();
    StsMainWindow *window = sts_main_window_new(GTK_APPLICATION(self), session);
    /* A group of its own keeps one window's dialogs from blocking the others. */
    g_autoptr(GtkWindowGroup) group = gtk_window_group_new();
    gtk_window_group_add_window(group, GTK_WINDOW(window));
    sts_main_window_present_when_ready(window);
    return sts_main_window_get_files(window);
}

static void open_window(StsApplication *self, const char *path) {
    if (path != NULL)
        sts_files_open(add_window(self), path);
    else
        sts_files_start(add_window(self), NULL, "", 0);
}

/* A draft's window stands in for an empty one, and for one on the same file. */
static bool is_covered(const GPtrArray *drafts, const char *path) {
    for (guint i = 0; i < drafts->len; i++)
        if (path == NULL || g_strcmp0(((StsRecovered *)drafts->pdata[i])->path, path) == 0)
            return true;
    return false;
}

static void on_recovered(GObject *source, GAsyncResult *result, gpointer data) {
    StsApplication *self = data;
    g_autoptr(GPtrArray) drafts = sts_draft_recover_finish(result);
    g_autoptr(GPtrArray) requested = g_steal_pointer(&self->requested);
    for (guint i = 0; i < drafts->len; i++)
        sts_files_recover(add_window(self), drafts->pdata[i]);
    for (guint i = 0; i < requested->len; i++)
        if (!is_covered(drafts, requested->pdata[i]))
            open_window(self, requested->pdata[i]);
    g_application_release(G_APPLICATION(self));
}

static void request_window(StsApplication *self, const char *path) {
    if (self->requested == NULL) {
        self->requested = g_ptr_array_new_with_free_func(g_free);
        g_application_hold(G_APPLICATION(self));
        sts_draft_recover_async(on_recovered, self);
    }
    g_ptr_array_add(self->requested, g_strdup(path));
}

static void sts_application_activate(GApplication *application) {
    request_window(STS_APPLICATION(application), NULL);
}

static void sts_application_open(GApplication *application, GFile **files, int n_files,
                                 const char *hint) {
    for (int i = 0; i < n_files; i++) {
        g_autofree char *uri = g_file_get_uri(files[i]);
        const char *path = g_file_peek_path(files[i]);
        request_window(STS_APPLICATION(application), path != NULL ? path : uri);
    }
}

static void on_new_window(GSimpleAction *action, GVariant *parameter, gpointer self) {
    open_window(self, NULL);
}

static void on_quit(GSimpleAction *action, GVariant *parameter, gpointer self) {
    GList *windows = g_list_copy(gtk_application_get_windows(self));
    for (GList *node = windows; node != NULL; node = node->next)
        gtk_window_close(node->data);
    g_list_free(windows);
}

static void on_preferences(GSimpleAction *action, GVariant *parameter, gpointer self) {
    gtk_window_present(g_object_new(STS_TYPE_PREFERENCES, "transient-for",
                                    gtk_application_get_active_window(self), NULL));
}

static void on_about(GSimpleAction *action, GVariant *parameter, gpointer self) {
    adw_show_about_window(gtk_application_get_active_window(self), "application-name",
                          "Stridescope", "application-icon", STS_APP_ID, "version", STS_VERSION,
                          "comments", _("See what tensor code does to shapes, strides and memory"),
                          "license-type", GTK_LICENSE_MIT_X11, NULL);
}

static void on_resize_text(GSimpleAction *action, GVariant *parameter, gpointer self) {
    sts_style_resize_text(g_str_equal(g_action_get_name(G_ACTION(action)), "larger-text") ? 1 : -1);
}

static void add_actions(GtkApplication *self) {
    static const GActionEntry actions[] = {
        {"new-window", on_new_window},   {"preferences", on_preferences},  {"about", on_about},
        {"larger-text", on_resize_text}, {"smaller-text", on_resize_text}, {"quit", on_quit},
    };
    static const char *const settings[] = {"style", "text-size"};
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(GAction) action = g_settings_create_action(sts_settings_get(), settings[i]);
        g_action_map_add_action(G_ACTION_MAP(self), action);
    }
    sts_shortcuts_install(self);
}

static void sts_application_startup(GApplication *application) {
    G_APPLICATION_CLASS(sts_application_parent_class)->startup(application);
    gtk_source_init();
    gtk_window_set_default_icon_name(STS_APP_ID);
    add_actions(GTK_APPLICATION(application));
    sts_style_start();
}

static void sts_application_shutdown(GApplication *application) {
    sts_draft_flush();
    G_APPLICATION_CLASS(sts_application_parent_class)->shutdown(application);
}

static void sts_application_dispose(GObject *object) {
    g_clear_object(&STS_APPLICATION(object)->first_session);
    G_OBJECT_CLASS(sts_application_parent_class)->dispose(object);
}

static void sts_application_class_init(StsApplicationClass *class) {
    GApplicationClass *application_class = G_APPLICATION_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_application_dispose;
    application_class->startup = sts_application_startup;
    application_class->shutdown = sts_application_shutdown;
    application_class->activate = sts_application_activate;
    application_class->open = sts_application_open;
    /* Nothing else refers to these, and a static library drops what nothing refers to. */
    g_resources_register(sts_data_get_resource());
    g_resources_register(sts_ui_get_resource());
    g_resources_register(sts_engines_get_resource());
    g_resources_register(sts_files_get_resource());
}

static void sts_application_init(StsApplication *self) {
    self->first_session = sts_session_new();
    pango_cairo_font_map_get_default(); /* starts reading the fonts on a thread */
}

static bool has_graphics_card(void) {
    return g_file_test("/dev/dri", G_FILE_TEST_EXISTS) ||
           g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS) ||
           g_file_test("/dev/dxg", G_FILE_TEST_EXISTS);
}

/* Without a card, OpenGL means loading LLVM to draw in software anyway. Early GTK 4 sets it up
 * even when told to use cairo. */
static void avoid_needless_opengl(void) {
    if (!has_graphics_card())
        sts_launcher_set_own_variable("GSK_RENDERER", "cairo");
    if (g_strcmp0(g_getenv("GSK_RENDERER"), "cairo") == 0 && gtk_get_minor_version() < 14)
        sts_launcher_set_own_variable("GDK_DEBUG", "gl-disable");
}

GApplication *sts_application_new(void) {
    avoid_needless_opengl();
    /* Not unique, so that scripts see the environment of the shell that started them. */
    return g_object_new(STS_TYPE_APPLICATION, "application-id", STS_APP_ID, "flags",
                        G_APPLICATION_HANDLES_OPEN | G_APPLICATION_NON_UNIQUE, NULL);
}

int sts_application_run(int argc, char **argv) {
    g_set_prgname(STS_APP_ID); /* how the desktop finds the entry and icon of a window */
    g_set_application_name("Stridescope");
    g_autoptr(GApplication) application = sts_application_new();
    if (sts_settings_get() == NULL) {
        g_printerr(_("The settings schema %s is missing. Build or install Stridescope again.\n"),
                   STS_APP_ID);
        return EXIT_UNUSABLE;
    }
    if (!gtk_init_check()) {
        g_printerr("%s\n", _("There is no display to open a window on. The subcommands need none: "
                             "see “stridescope --help”."));
        return EXIT_UNUSABLE;
    }
    return g_application_run(application, argc, argv);
}
