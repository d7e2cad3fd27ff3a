/* The shortcuts window against what the keys really do. */
#include "tests/window/use-cases.h"

#include "ui/window/sts-main-window-private.h"
#include "ui/window/sts-shortcuts.h"

/* A small tensor, a large one, one of many axes, a step with two results, and a closed layer. */
#define SCRIPT                                                                                     \
    "import torch\nx = torch.ones(2, 3, 4)\nbig = torch.ones(3, 90, 90)\n"                         \
    "a, b = x.unbind(0)\ny = torch.nn.Linear(4, 2)(x)\n"

#define COMPLAIN(...) (g_test_message(__VA_ARGS__), g_test_fail())

static const GdkModifierType modifiers[] = {0, GDK_SHIFT_MASK, GDK_CONTROL_MASK, GDK_ALT_MASK};
static const guint named_keys[] = {
    GDK_KEY_Left,   GDK_KEY_Right,     GDK_KEY_Up,      GDK_KEY_Down,         GDK_KEY_Home,
    GDK_KEY_End,    GDK_KEY_BackSpace, GDK_KEY_Page_Up, GDK_KEY_Page_Down,    GDK_KEY_Delete,
    GDK_KEY_Insert, GDK_KEY_Return,    GDK_KEY_Tab,     GDK_KEY_ISO_Left_Tab, GDK_KEY_Escape};

static char *name_key(guint key, GdkModifierType held) {
    if (key >= '1' && key <= '9' && (held & ~GDK_SHIFT_MASK) == 0)
        return g_strdup("1...9");
    if (key == GDK_KEY_ISO_Left_Tab)
        return g_strdup("<Shift>Tab");
    /* Plus needs Shift on many keyboards, so its key does the same without. */
    return gtk_accelerator_name(key == GDK_KEY_equal ? GDK_KEY_plus : key, held);
}

static bool offer(GtkWidget *widget, guint key, GdkModifierType held) {
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(widget);
    gboolean is_taken = FALSE;
    for (guint i = 0; i < g_list_model_get_n_items(controllers) && !is_taken; i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_EVENT_CONTROLLER_KEY(controller))
            g_signal_emit_by_name(controller, "key-pressed", key, 0, held, &is_taken);
    }
    return is_taken;
}

/* Adds to @taken each key that @widget acts on, but for one that does the same with no modifier.
 * @prepare brings back the state in which keys are tried. */
static void try_keys(StsHarness *h, GtkWidget *widget, GHashTable *taken,
                     void (*prepare)(StsHarness *, GtkWidget *)) {
    for (guint i = 0; i < '~' - ' ' + G_N_ELEMENTS(named_keys); i++) {
        guint key = i < '~' - ' ' ? ' ' + i : named_keys[i - ('~' - ' ')];
        for (gsize m = 0; m < G_N_ELEMENTS(modifiers) && key == gdk_keyval_to_lower(key); m++) {
            if (prepare != NULL)
                prepare(h, widget);
            if (offer(widget, key, modifiers[m]))
                g_hash_table_add(taken, name_key(key, modifiers[m]));
        }
    }
}

static GHashTable *new_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Takes @given. */
static void compare_with_list(const char *type, GHashTable *given) {
    g_autoptr(GHashTable) taken = given;
    g_autoptr(GHashTable) listed = new_set();
    const StsShortcutGroup *group = sts_shortcut_groups;
    while (g_strcmp0(group->widget, type) != 0)
        group++;
    for (const StsShortcut *row = group->shortcuts; row->title != NULL; row++) {
        g_auto(GStrv) keys = g_strsplit(row->keys, " ", -1);
        for (char **key = keys; *key != NULL; key++) {
            g_hash_table_add(listed, g_strdup(*key));
            if (!g_hash_table_contains(taken, *key))
                COMPLAIN("%s does not take %s", type, *key);
        }
    }
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(taken, NULL);
    for (const char **key = keys; *key != NULL; key++) {
        const char *bare = strchr(*key, '>') != NULL ? strchr(*key, '>') + 1 : *key;
        bool shift_is_ignored =
            g_str_has_prefix(*key, "<Shift>") && g_hash_table_contains(taken, bare);
        if (!g_hash_table_contains(listed, *key) && !shift_is_ignored)
            COMPLAIN("%s takes %s, which is not listed", type, *key);
    }
}

static void check_widget(StsHarness *h, const char *type, const char *name) {
    GHashTable *taken = new_set();
    sts_harness_wait_for(h->window, type);
    try_keys(h, sts_harness_find(sts_harness_find(h->window, type), name), taken, NULL);
    compare_with_list(type, taken);
}

static int tried_step;
static bool tries_chips;

static void prepare_canvas(StsHarness *h, GtkWidget *canvas) {
    if (sts_workspace_get_step(h->workspace) != tried_step)
        sts_workspace_select_step(h->workspace, tried_step);
    gtk_widget_grab_focus(canvas);
    offer(canvas, GDK_KEY_ISO_Left_Tab, 0);
    offer(canvas, GDK_KEY_Home, 0);
    if (tries_chips)
        offer(canvas, GDK_KEY_Tab, 0);
}

static void check_canvas(StsHarness *h) {
    GHashTable *taken = new_set();
    /* Or the keys that edit would change the script under the test. */
    g_signal_handlers_disconnect_by_data(h->canvas, h->window->builder);
    g_signal_handlers_disconnect_by_data(h->canvas, h->window);
    for (tried_step = 0; tried_step < sts_workspace_get_n_steps(h->workspace); tried_step++) {
        tries_chips = false;
        try_keys(h, GTK_WIDGET(h->canvas), taken, prepare_canvas);
    }
    tried_step = 0;
    tries_chips = true;
    try_keys(h, GTK_WIDGET(h->canvas), taken, prepare_canvas);
    compare_with_list("StsCanvas", taken);
}

static void unblank(StsHarness *h, GtkWidget *presenter) {
    if (sts_harness_find(presenter, "blank") != NULL)
        offer(presenter, GDK_KEY_b, 0);
}

static void test_keys_of_widgets(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    check_widget(h, "StsModelPane", "model_tree");
    check_widget(h, "StsTensorList", "list");
    check_canvas(h);

    sts_main_window_show_page(h->window, "profile");
    sts_workspace_run(h->workspace);
    sts_wait_for_charts(h);
    check_widget(h, "StsChartArea", "StsChartArea");
    check_widget(h, "StsReportView", "StsReportView");

    gtk_widget_activate_action(GTK_WIDGET(h->window), "win.present", NULL);
    sts_harness_settle(h);
    g_autoptr(GtkWidget) presenter = g_object_ref(sts_harness_find(h->window, "StsPresenter"));
    GHashTable *taken = new_set();
    try_keys(h, presenter, taken, unblank);
    compare_with_list("StsPresenter", taken);
}

static bool has_action(StsHarness *h, const char *detailed) {
    g_autofree char *name = NULL;
    g_autoptr(GVariant) target = NULL;
    g_assert_true(g_action_parse_detailed_name(detailed, &name, &target, NULL));
    gpointer group = g_str_has_prefix(name, "app.")
                         ? (gpointer)gtk_window_get_application(GTK_WINDOW(h->window))
                         : h->window;
    const GVariantType *type = NULL;
    if (!g_action_group_query_action(group, strchr(name, '.') + 1, NULL, &type, NULL, NULL, NULL))
        return g_str_equal(name, "window.close");
    return type == NULL ? target == NULL : target != NULL && g_variant_is_of_type(target, type);
}

static void check_actions(StsHarness *h) {
    GtkApplication *application = gtk_window_get_application(GTK_WINDOW(h->window));
    g_autoptr(GHashTable) used = new_set();
    guint n_listed = 0;
    for (const StsShortcutGroup *group = sts_shortcut_groups; group->title != NULL; group++) {
        for (const StsShortcut *row = group->shortcuts; row->title != NULL; row++) {
            g_assert_nonnull(sts_harness_find_text(sts_harness_find_dialog(h), row->title));
            g_auto(GStrv) keys = g_strsplit(row->keys, " ", -1);
            for (char **key = keys; *key != NULL && group->widget == NULL; key++)
                g_assert_true(g_hash_table_add(used, g_strdup(*key)));
            if (row->action != NULL && !has_action(h, row->action))
                COMPLAIN("there is no action %s", row->action);
            n_listed += row->action != NULL;
        }
    }
    g_auto(GStrv) installed = gtk_application_list_action_descriptions(application);
    g_assert_cmpuint(g_strv_length(installed), ==, n_listed);
}

static void assert_focus_in(StsHarness *h, const char *keys, const char *part) {
    sts_harness_press(keys);
    sts_harness_settle(h);
    GtkWidget *pane = sts_harness_find(h->window, part);
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(h->window));
    if (focus != pane && (focus == NULL || !gtk_widget_is_ancestor(focus, pane)))
        COMPLAIN("%s went to %s, not into %s", keys,
                 focus != NULL ? gtk_widget_get_name(focus) : "nothing", part);
}

static void test_keys_of_the_window(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\nx = torch.ones(2, 3)\n");
    assert_focus_in(h, "F6", "StsTensorList");
    assert_focus_in(h, "F6", "StsCanvas");
    assert_focus_in(h, "Tab Tab", "StsStepBar");
    assert_focus_in(h, "F6", "StsInspector");
    assert_focus_in(h, "F6", "StsHeader");
    assert_focus_in(h, "F6", "StsEditor");
    assert_focus_in(h, "shift+F6", "StsHeader");
    assert_focus_in(h, "alt+2", "StsDebugPage");
    assert_focus_in(h, "alt+1", "StsCanvas");

    GtkWidget *label = sts_harness_find(h->window, "position");
    int height = gtk_widget_get_height(label);
    sts_harness_press("ctrl+plus ctrl+plus ctrl+plus");
    STS_WAIT_UNTIL(gtk_widget_get_height(label) > height);
    sts_harness_press("ctrl+0");
    STS_WAIT_UNTIL(gtk_widget_get_height(label) == height);

    sts_harness_press("ctrl+question");
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) != NULL);
    check_actions(h);
}

void sts_add_key_cases(void) {
    g_test_add_func("/keys/window", test_keys_of_the_window);
    g_test_add_func("/keys/widgets", test_keys_of_widgets);
}
