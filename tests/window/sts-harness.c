#include "tests/window/sts-harness.h"

#include <gdk/x11/gdkx.h>

#include "app/core/sts-time-bounds.h"
#include "tests/window/sts-wait-guard.h"
#include "ui/sts-application.h"

#define PATIENCE_US ((gint64)150 * G_USEC_PER_SEC)
#define DRAIN_US ((gint64)2 * G_USEC_PER_SEC)
#define DRAG_MOVES 6
/* Takes the bounds of live runs and trials past the patience. */
#define TIME_BOUND_FACTOR 60

static GApplication *application;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* GLib abandons its first table of quarks on purpose, and its stack is too short to be named in
 * tests/leaks.supp. It is made before main(), so nothing that libraries allocate until then is
 * checked. */
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = __lsan_disable;
__attribute__((constructor)) static void after_libraries(void) { __lsan_enable(); }
#endif

void sts_harness_init(int *argc, char ***argv) {
    g_test_init(argc, argv, NULL);
    sts_time_bounds_stretch(TIME_BOUND_FACTOR);
    sts_wait_guard_start();
    application = sts_application_new();
    g_assert_true(g_application_register(application, NULL, NULL));
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                 FALSE, "gtk-font-name", "Cantarell 11", NULL);
}

static void shoot_before_giving_up(void) {
    const char *folder = g_getenv("STS_TEST_SHOTS");
    if (folder == NULL)
        return;
    const char *argv[] = {"import", "-window", "root", "gave-up.png", NULL};
    g_spawn_sync(folder, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
}

void sts_harness_iterate(gint64 since, const char *what) {
    if (g_get_monotonic_time() - since > PATIENCE_US) {
        shoot_before_giving_up();
        g_error("Gave up waiting for %s", what);
    }
    if (!g_main_context_iteration(NULL, FALSE))
        g_usleep(1000);
}

static void drain(void) {
    gdk_display_sync(gdk_display_get_default());
    /* With a spinner or a run going, the loop may never fall idle. */
    gint64 end = g_get_monotonic_time() + DRAIN_US;
    while (g_main_context_iteration(NULL, FALSE) && g_get_monotonic_time() < end)
        continue;
}

static void set_flag(bool *flag) { *flag = true; }

static void wait_for_frame(gpointer widget) {
    g_autoptr(GdkFrameClock) clock = g_object_ref(gtk_widget_get_frame_clock(widget));
    bool painted = false;
    gulong handler = g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(set_flag), &painted);
    gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    STS_WAIT_UNTIL(painted);
    g_signal_handler_disconnect(clock, handler);
}

void sts_harness_settle(StsHarness *self) {
    drain();
    STS_WAIT_UNTIL(!sts_workspace_is_running(self->workspace));
    wait_for_frame(self->window);
    wait_for_frame(self->window);
}

static void on_exited(GObject *process, GAsyncResult *result, gpointer flag) {
    g_assert_true(g_subprocess_wait_check_finish(G_SUBPROCESS(process), result, NULL));
    set_flag(flag);
}

static void run_program(const char *const *argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process = g_subprocess_newv(argv, G_SUBPROCESS_FLAGS_NONE, &error);
    g_assert_no_error(error);
    bool exited = false;
    g_subprocess_wait_check_async(process, NULL, on_exited, &exited);
    STS_WAIT_UNTIL(exited);
    drain();
}

G_GNUC_PRINTF(1, 2) static void xdotool(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strconcat("xdotool ", command, NULL);
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    run_program((const char *const *)argv);
}

static gulong get_xid(gpointer widget) {
    return gdk_x11_surface_get_xid(gtk_native_get_surface(gtk_widget_get_native(widget)));
}

void sts_harness_focus(gpointer window) {
    STS_WAIT_UNTIL(gdk_surface_get_mapped(gtk_native_get_surface(window)));
    wait_for_frame(window);
    xdotool("windowfocus %lu", get_xid(window));
    STS_WAIT_UNTIL(gtk_window_is_active(window));
}

void sts_harness_resize(StsHarness *self, int width, int height) {
    GdkSurface *surface = gtk_native_get_surface(GTK_NATIVE(self->window));
    int scale = gdk_surface_get_scale_factor(surface);
    xdotool("windowsize %lu %d %d", get_xid(self->window), width * scale, height * scale);
    STS_WAIT_UNTIL(gdk_surface_get_width(surface) == width &&
                   gdk_surface_get_height(surface) == height);
    sts_harness_settle(self);
}

StsHarness *sts_harness_new(const char *script) {
    StsHarness *self = g_new0(StsHarness, 1);
    g_autoptr(StsSession) session = sts_session_new();
    g_set_weak_pointer(&self->window, sts_main_window_new(GTK_APPLICATION(application), session));
    self->workspace = g_object_ref(sts_main_window_get_workspace(self->window));
    sts_files_start(sts_main_window_get_files(self->window), NULL, script, 0);
    gtk_window_set_default_size(GTK_WINDOW(self->window), 1440, 900);
    gtk_window_present(GTK_WINDOW(self->window));
    sts_harness_focus(self->window);
    sts_harness_settle(self);
    self->canvas = STS_CANVAS(sts_harness_find(self->window, "StsCanvas"));
    return self;
}

StsHarness *sts_harness_open(const char *path) {
    StsHarness *self = sts_harness_new("");
    StsFiles *files = sts_main_window_get_files(self->window);
    sts_files_open(files, path);
    STS_WAIT_UNTIL(g_strcmp0(sts_files_get_path(files), path) == 0);
    sts_harness_settle(self);
    return self;
}

void sts_harness_free(StsHarness *self) {
    for (GtkWindow *dialog; (dialog = sts_harness_find_dialog(self)) != NULL;)
        gtk_window_destroy(dialog);
    if (self->window != NULL)
        gtk_window_destroy(GTK_WINDOW(self->window));
    g_clear_weak_pointer(&self->window);
    g_object_unref(self->workspace);
    g_free(self);
    drain();
    sts_draft_flush();
}

static GtkWidget *search(GtkWidget *widget, bool (*matches)(GtkWidget *, const char *),
                         const char *wanted) {
    if (!gtk_widget_get_mapped(widget))
        return NULL;
    GtkWidget *found = matches(widget, wanted) ? widget : NULL;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL && found == NULL;
         child = gtk_widget_get_next_sibling(child))
        found = search(child, matches, wanted);
    return found;
}

static bool has_name(GtkWidget *widget, const char *name) {
    return g_str_equal(gtk_widget_get_name(widget), name) ||
           g_str_equal(G_OBJECT_TYPE_NAME(widget), name) ||
           g_strcmp0(gtk_buildable_get_buildable_id(GTK_BUILDABLE(widget)), name) == 0;
}

static bool has_text(GtkWidget *widget, const char *text) {
    const char *own = GTK_IS_LABEL(widget) ? gtk_label_get_text(GTK_LABEL(widget))
                      : GTK_IS_INSCRIPTION(widget)
                          ? gtk_inscription_get_text(GTK_INSCRIPTION(widget))
                          : NULL;
    return own != NULL && strstr(own, text) != NULL;
}

GtkWidget *sts_harness_find(gpointer root, const char *name) {
    return root != NULL ? search(root, has_name, name) : NULL;
}

void sts_harness_wait_for(gpointer root, const char *name) {
    for (gint64 since = g_get_monotonic_time(); sts_harness_find(root, name) == NULL;)
        sts_harness_iterate(since, name);
}

GtkWidget *sts_harness_find_text(gpointer root, const char *text) {
    return root != NULL ? search(root, has_text, text) : NULL;
}

GtkWindow *sts_harness_find_dialog(StsHarness *self) {
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = 0; self->window != NULL && i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWindow) window = g_list_model_get_item(windows, i);
        if (gtk_window_get_transient_for(window) == GTK_WINDOW(self->window) &&
            gtk_widget_get_mapped(GTK_WIDGET(window)))
            return window;
    }
    return NULL;
}

void sts_harness_move(gpointer widget, double x, double y) {
    g_assert_nonnull(widget);
    GtkNative *native = gtk_widget_get_native(widget);
    graphene_point_t point;
    double left, top;
    g_assert_true(
        gtk_widget_compute_point(widget, GTK_WIDGET(native), &GRAPHENE_POINT_INIT(x, y), &point));
    gtk_native_get_surface_transform(native, &left, &top);
    xdotool("mousemove --window %lu %d %d", get_xid(widget), (int)(left + point.x),
            (int)(top + point.y));
}

void sts_harness_click_at(gpointer widget, double x, double y, int count) {
    sts_harness_move(widget, x, y);
    xdotool("click --repeat %d --delay 20 1", count);
}

void sts_harness_click(gpointer widget) {
    g_assert_nonnull(widget);
    wait_for_frame(widget);
    sts_harness_click_at(widget, gtk_widget_get_width(widget) / 2.0,
                         gtk_widget_get_height(widget) / 2.0, 1);
}

void sts_harness_drag(gpointer widget, graphene_point_t from, graphene_point_t to) {
    sts_harness_move(widget, from.x, from.y);
    xdotool("mousedown 1");
    for (int i = 1; i <= DRAG_MOVES; i++) {
        graphene_point_t point;
        graphene_point_interpolate(&from, &to, (double)i / DRAG_MOVES, &point);
        sts_harness_move(widget, point.x, point.y);
        wait_for_frame(widget);
    }
    xdotool("mouseup 1");
}

void sts_harness_press(const char *keys) { xdotool("key %s", keys); }

void sts_harness_type(const char *text) {
    run_program((const char *[]){"xdotool", "type", "--delay", "4", "--", text, NULL});
}

void sts_harness_shoot(StsHarness *self, const char *name) {
    const char *folder = g_getenv("STS_TEST_SHOTS");
    if (folder == NULL)
        return;
    wait_for_frame(self->window);
    drain();
    g_autofree char *path = g_strdup_printf("%s/%s.png", folder, name);
    run_program((const char *[]){"import", "-window", "root", path, NULL});
}
