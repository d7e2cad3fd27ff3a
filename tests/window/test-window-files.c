/* Opening, saving and closing in the real window. */

#include <glib/gstdio.h>

#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"
#include "tests/window/sts-wait-guard.h"
#include "ui/window/sts-settings.h"

#define SCRIPT "import torch\nx = torch.arange(6).view(2, 3)\n"

static StsFiles *get_files(StsHarness *h) { return sts_main_window_get_files(h->window); }

static bool has_text(StsHarness *h, const char *text) {
    return g_str_equal(sts_workspace_get_text(h->workspace), text);
}

/* A dialog's heading may have the same word. */
static GtkWidget *find_button(GtkWidget *widget, const char *label) {
    if (GTK_IS_BUTTON(widget))
        return sts_harness_find_text(widget, label);
    GtkWidget *found = NULL;
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL && found == NULL;
         child = gtk_widget_get_next_sibling(child))
        found = find_button(child, label);
    return found;
}

static void answer(StsHarness *h, const char *label) {
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) != NULL);
    sts_harness_focus(sts_harness_find_dialog(h));
    sts_harness_shoot(h, label);
    sts_harness_click(find_button(GTK_WIDGET(sts_harness_find_dialog(h)), label));
    STS_WAIT_UNTIL(sts_harness_find_dialog(h) == NULL);
}

static void test_edit_and_save(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_write(scratch, "张_量.py", "\xEF\xBB\xBFimport torch\r\n", -1);
    g_autoptr(StsHarness) h = sts_harness_open(path);
    sts_harness_press("ctrl+End");
    sts_harness_type("x = 1");
    sts_harness_press("Return");
    g_assert_nonnull(sts_harness_find_text(h->window, "• 张_量.py"));
    sts_harness_press("ctrl+s");
    STS_WAIT_UNTIL(!sts_files_is_modified(get_files(h)));
    g_assert_cmpstr(sts_scratch_read(scratch, "张_量.py"), ==,
                    "\xEF\xBB\xBFimport torch\r\nx = 1\r\n");

    sts_files_start(get_files(h), NULL, "", 0);
    sts_harness_click(sts_harness_find(h->window, "recent"));
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "张_量.py — ") != NULL);
    sts_harness_shoot(h, "recent");
    sts_harness_click(sts_harness_find_text(h->window, "张_量.py — "));
    STS_WAIT_UNTIL(has_text(h, "import torch\nx = 1\n"));
}

static void test_closing_asks(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_write(scratch, "a.py", SCRIPT, -1));
    sts_harness_type("#");
    sts_harness_press("ctrl+w");
    answer(h, "Cancel");
    g_assert_nonnull(h->window);
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, SCRIPT);
    gtk_window_close(GTK_WINDOW(h->window));
    answer(h, "Save");
    STS_WAIT_UNTIL(h->window == NULL);
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, "#" SCRIPT);
}

static void test_discard(void) {
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    sts_harness_type("#");
    sts_files_start(get_files(h), NULL, "", 0);
    answer(h, "Discard");
    STS_WAIT_UNTIL(has_text(h, ""));
    sts_workspace_apply(h->workspace, SCRIPT, 0);
    gtk_window_close(GTK_WINDOW(h->window));
    answer(h, "Discard");
    STS_WAIT_UNTIL(h->window == NULL);
}

static void test_reload(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_write(scratch, "a.py", SCRIPT, -1));
    sts_scratch_write(scratch, "a.py", SCRIPT "y = x.t()\n", -1);
    STS_WAIT_UNTIL(sts_workspace_get_n_steps(h->workspace) == 3);
    g_assert_false(sts_files_is_modified(get_files(h)));

    sts_workspace_apply(h->workspace, "# mine\n", 0);
    sts_scratch_write(scratch, "a.py", "# theirs\n", -1);
    answer(h, "Keep My Edits");
    g_assert_true(has_text(h, "# mine\n"));
    sts_scratch_write(scratch, "a.py", "# theirs again\n", -1);
    answer(h, "Reload");
    STS_WAIT_UNTIL(has_text(h, "# theirs again\n"));
}

static void test_unreadable_files_lose_nothing(void) {
    static const char *const names[] = {"binary.py", "broken.stscope"};
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new(SCRIPT);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        sts_files_open(get_files(h), sts_scratch_write(scratch, names[i], "a\0b", 3));
        STS_WAIT_UNTIL(sts_harness_find_text(h->window, names[i]) != NULL);
        g_assert_true(has_text(h, SCRIPT));
        g_assert_cmpint(sts_workspace_get_n_steps(h->workspace), ==, 2);
    }
    sts_harness_shoot(h, "unreadable");
}

static void test_drop(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_new("");
    g_autoptr(GFile) file = g_file_new_for_path(sts_scratch_write(scratch, "a.py", SCRIPT, -1));
    GtkWidget *handle = sts_harness_find_text(h->window, "Tensors");
    GtkDragSource *source = gtk_drag_source_new();
    g_autoptr(GdkContentProvider) content =
        gdk_content_provider_new_typed(GDK_TYPE_FILE_LIST, &(GSList){file, NULL});
    gtk_drag_source_set_content(source, content);
    gtk_widget_add_controller(handle, GTK_EVENT_CONTROLLER(source));
    sts_harness_drag(handle, GRAPHENE_POINT_INIT(10, 5), GRAPHENE_POINT_INIT(100, -300));
    STS_WAIT_UNTIL(has_text(h, SCRIPT));
}

static void test_refusal_offers_run(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_write(
        scratch, "a.py", SCRIPT "with open('out', 'w') as f: f.write('1')\n", -1));
    g_assert_null(sts_scratch_read(scratch, "out"));
    sts_harness_shoot(h, "refused");
    sts_harness_click(sts_harness_find(sts_harness_find(h->window, "StsNotice"), "button"));
    sts_harness_settle(h);
    g_assert_cmpstr(sts_scratch_read(scratch, "out"), ==, "1");
    g_assert_null(sts_harness_find(h->window, "StsNotice"));
}

static void test_import_paths(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autofree char *folder = g_path_get_dirname(sts_scratch_write(scratch, "mine.py", SCRIPT, -1));
    g_autoptr(StsHarness) h = sts_harness_new("import mine\n");
    g_assert_nonnull(sts_harness_find_text(h->window, "ModuleNotFoundError"));
    sts_settings_set_listed("import-paths", folder, TRUE);
    STS_WAIT_UNTIL(sts_workspace_get_n_steps(h->workspace) == 2);
    g_settings_reset(sts_settings_get(), "import-paths");
}

static bool has_draft(void) {
    g_autofree char *path = g_build_filename(g_get_user_state_dir(), "stridescope/drafts", NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;)
        if (g_str_has_suffix(name, ".draft"))
            return true;
    return false;
}

static void test_draft_comes_back(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_write(scratch, "a.py", SCRIPT, -1);
    StsHarness *crashed = sts_harness_open(path);
    sts_harness_type("#");
    STS_WAIT_UNTIL(has_draft());
    sts_harness_free(crashed); /* without closing, as a crash would */

    GtkApplication *application = GTK_APPLICATION(g_application_get_default());
    g_application_activate(G_APPLICATION(application));
    STS_WAIT_UNTIL(sts_harness_find_text(gtk_application_get_active_window(application),
                                         "Unsaved edits were restored") != NULL);
    g_assert_cmpuint(g_list_length(gtk_application_get_windows(application)), ==, 1);
    StsMainWindow *window = STS_MAIN_WINDOW(gtk_application_get_active_window(application));
    StsFiles *files = sts_main_window_get_files(window);
    g_assert_cmpstr(sts_files_get_path(files), ==, path);
    sts_files_save(files);
    STS_WAIT_UNTIL(!sts_files_is_modified(files) && !has_draft());
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, "#" SCRIPT);
    gtk_window_close(GTK_WINDOW(window));
    sts_draft_flush();
}

static void test_draft_that_fails_is_shown(void) {
    g_autofree char *drafts = g_build_filename(g_get_user_state_dir(), "stridescope/drafts", NULL);
    g_assert_no_errno(g_mkdir_with_parents(drafts, 0700));
    g_assert_no_errno(g_rmdir(drafts));
    g_assert_true(g_file_set_contents(drafts, "not a folder", -1, NULL));
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) h = sts_harness_open(sts_scratch_write(scratch, "a.py", SCRIPT, -1));
    sts_harness_type("#");
    STS_WAIT_UNTIL(sts_harness_find_text(h->window, "Unsaved edits would not survive a crash") !=
                   NULL);
    sts_files_save(get_files(h));
    STS_WAIT_UNTIL(!sts_files_is_modified(get_files(h)));
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, "#" SCRIPT);
    g_assert_no_errno(g_remove(drafts));
}

static void look_at_file(gpointer path) { g_assert_true(g_file_test(path, G_FILE_TEST_EXISTS)); }

/* The other tests mean something only if the guard would notice. */
static void test_guard_notices_a_wait(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    int n_waits = 0;
    sts_wait_guard_count_in(&n_waits);
    g_idle_add_once(look_at_file, (gpointer)sts_scratch_write(scratch, "a.py", SCRIPT, -1));
    STS_WAIT_UNTIL(n_waits > 0);
    sts_wait_guard_count_in(NULL);
    g_assert_cmpint(n_waits, ==, 1);
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/files/draft-comes-back", test_draft_comes_back);
    g_test_add_func("/files/draft-that-fails-is-shown", test_draft_that_fails_is_shown);
    g_test_add_func("/files/guard-notices-a-wait", test_guard_notices_a_wait);
    g_test_add_func("/files/edit-and-save", test_edit_and_save);
    g_test_add_func("/files/closing-asks", test_closing_asks);
    g_test_add_func("/files/discard", test_discard);
    g_test_add_func("/files/reload", test_reload);
    g_test_add_func("/files/unreadable-lose-nothing", test_unreadable_files_lose_nothing);
    g_test_add_func("/files/drop", test_drop);
    g_test_add_func("/files/refusal-offers-run", test_refusal_offers_run);
    g_test_add_func("/files/import-paths", test_import_paths);
    return g_test_run();
}
