/* The builder in the real window, driven with the pointer and the keyboard. */
#include <string.h>

#include "tests/edit/sts-script-check.h"
#include "tests/window/sts-harness.h"
#include "ui/builder/sts-order-bar.h"

#define IMPORT "import torch\n\n"
#define CUBE IMPORT "x = torch.arange(24.).view(2, 3, 4)\n"
#define PERMUTED CUBE "y = x.permute(2, 0, 1)\n"

static GtkWidget *wait_for(StsHarness *ui, const char *name) {
    sts_harness_wait_for(ui->window, name);
    /* On a slow machine a tooltip has time to appear, and would take a click that lands on it. */
    sts_harness_move(ui->window, 2, 2);
    sts_harness_settle(ui);
    /* The panes under a sheet are still mapped, and may have a widget of the same name. */
    GtkWidget *on_top = sts_harness_find(sts_harness_find(ui->window, "StsBuilder"), name);
    return on_top != NULL ? on_top : sts_harness_find(ui->window, name);
}

static void click(StsHarness *ui, const char *name) { sts_harness_click(wait_for(ui, name)); }

static void click_text(StsHarness *ui, const char *root, const char *text) {
    GtkWidget *label = sts_harness_find_text(wait_for(ui, root), text);
    g_assert_nonnull(label);
    sts_harness_click(label);
}

static void fill_in(StsHarness *ui, const char *name, const char *text) {
    GtkWidget *field = wait_for(ui, name);
    sts_harness_click_at(field, gtk_widget_get_width(field) / 4.0, 12, 1);
    sts_harness_press("ctrl+a");
    sts_harness_type(text);
}

static const char *get_label(StsHarness *ui, const char *name) {
    return gtk_label_get_text(GTK_LABEL(sts_harness_find(wait_for(ui, "StsBuilder"), name)));
}

static void assert_script(StsHarness *ui, const char *want) {
    sts_harness_settle(ui);
    g_assert_cmpstr(sts_workspace_get_text(ui->workspace), ==, want);
    g_assert_null(sts_harness_find(ui->window, "StsBuilder"));
}

/* Of the tensor on the canvas, which is the pending one while a sheet is open. */
static void assert_layout(StsHarness *ui, const char *shape, const char *strides) {
    sts_harness_settle(ui);
    const StsSubject *shown = sts_canvas_get_subject(ui->canvas);
    const StsTensorRecord *tensor = sts_recording_get_tensor(shown->recording, shown->tensor);
    g_assert_cmpstr(sts_sizes_text(tensor->rank, tensor->shape).text, ==, shape);
    g_assert_cmpstr(sts_sizes_text(tensor->rank, tensor->strides).text, ==, strides);
}

static graphene_point_t middle_of(graphene_rect_t box) {
    graphene_point_t middle;
    graphene_rect_get_center(&box, &middle);
    return middle;
}

static void drag_axis(StsHarness *ui, int from, int to) {
    graphene_rect_t start, end;
    g_assert_true(sts_canvas_find_chip(ui->canvas, from, &start));
    g_assert_true(sts_canvas_find_chip(ui->canvas, to, &end));
    graphene_rect_offset(&end, to < from ? -6 : 6, 0);
    sts_harness_drag(ui->canvas, middle_of(start), middle_of(end));
}

/* Cell [k, i, j] of the permuted range holds 12 i + 4 j + k. */
static void assert_permuted_picture(StsHarness *ui) {
    for (int64_t cell = 0; cell < 24; cell++) {
        int64_t index[] = {cell % 4, cell / 12, cell / 4 % 3};
        g_autofree char *drawn = sts_canvas_dup_cell_text(ui->canvas, index);
        g_autofree char *want = g_strdup_printf("%d", (int)cell);
        g_assert_cmpstr(drawn, ==, want);
    }
}

static void build_and_permute(StsHarness *ui) {
    click(ui, "add-tensor");
    click(ui, "add-axis");
    assert_layout(ui, "(2, 3, 4)", "(12, 4, 1)");
    g_assert_cmpstr(sts_workspace_get_text(ui->workspace), ==, "");
    click(ui, "accept");
    assert_script(ui, CUBE);

    drag_axis(ui, 2, 0);
    assert_script(ui, PERMUTED);
    assert_layout(ui, "(4, 2, 3)", "(1, 12, 4)");
    assert_permuted_picture(ui);
}

static void test_click_to_picture(void) {
    g_autoptr(StsHarness) ui = sts_harness_new("");
    build_and_permute(ui);
    drag_axis(ui, 1, 2);
    assert_script(ui, CUBE "y = x.permute(2, 1, 0)\n");
    assert_layout(ui, "(4, 3, 2)", "(1, 4, 12)");

    const char *const history[] = {PERMUTED, CUBE, ""};
    for (size_t i = 0; i < G_N_ELEMENTS(history); i++) {
        sts_harness_press("ctrl+z");
        assert_script(ui, history[i]);
    }
}

static void test_pytorch(void) {
    g_autoptr(StsHarness) ui = sts_harness_new("");
    build_and_permute(ui);
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_ptr_array_add(scripts, (char *)sts_workspace_get_text(ui->workspace));
    sts_assert_scripts_match_pytorch(scripts);
}

static void test_image(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(IMPORT "bias = torch.zeros(8)\n");
    sts_harness_press("ctrl+t");
    wait_for(ui, "tensor-name");
    sts_harness_type("img");
    click(ui, "add-axis");
    click(ui, "add-axis");
    click(ui, "axis-name");
    sts_harness_press("N Tab Tab Tab C Tab Tab Tab H Tab Tab Tab W");
    StsOrderBar *order = STS_ORDER_BAR(wait_for(ui, "order"));
    sts_harness_drag(order, middle_of(sts_order_bar_find_chip(order, 1)),
                     middle_of(sts_order_bar_find_chip(order, 3)));
    assert_layout(ui, "(2, 3, 4, 5)", "(60, 1, 15, 3)");
    g_assert_cmpstr(get_label(ui, "bytes"), ==, "120 elements × 4\u00a0B = 480\u00a0B");
    sts_harness_shoot(ui, "builder-image");
    sts_harness_press("Return");
    assert_script(ui, IMPORT "bias = torch.zeros(8)\nimg = torch.arange(120.).view(2, 3, 4, 5)"
                             ".contiguous(memory_format=torch.channels_last)  # N C H W\n");
}

static void test_bad_input(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    click(ui, "add-tensor");
    fill_in(ui, "tensor-name", "x");
    g_assert_nonnull(strstr(get_label(ui, "message"), "already uses"));
    sts_harness_press("Return");
    g_assert_false(gtk_widget_is_sensitive(wait_for(ui, "accept")));

    sts_harness_type("2");
    fill_in(ui, "axis-size", "999999999");
    g_assert_cmpstr(get_label(ui, "message"), !=, "");
    sts_harness_shoot(ui, "builder-too-large");
    sts_harness_press("Escape");
    assert_script(ui, CUBE);
    assert_layout(ui, "(2, 3, 4)", "(12, 4, 1)");
}

static void test_values(void) {
    g_autoptr(StsHarness) ui = sts_harness_new("");
    click(ui, "add-tensor");
    click_text(ui, "StsBuilder", "Values");
    fill_in(ui, "values", "[[1, 2, 3]]");
    GtkWidget *handle = wait_for(ui, "axis-handle");
    sts_harness_drag(handle, GRAPHENE_POINT_INIT(8, 16), GRAPHENE_POINT_INIT(8, 66));
    sts_harness_shoot(ui, "builder-values");
    click(ui, "accept");
    assert_script(ui, IMPORT "x = torch.tensor([[1.0], [2.0], [3.0]])\n");
}

static void open_list(StsHarness *ui, GtkWidget *opener) {
    sts_harness_click(opener);
    GtkWidget *list = wait_for(ui, "GtkPopover");
    STS_WAIT_UNTIL(gtk_widget_get_state_flags(list) & GTK_STATE_FLAG_FOCUS_WITHIN);
}

static void close_list(StsHarness *ui, const char *key) {
    sts_harness_press(key);
    STS_WAIT_UNTIL(sts_harness_find(ui->window, "GtkPopover") == NULL);
}

/* Opens the list of a row or button, and takes the item @steps below its first. */
static void choose(StsHarness *ui, GtkWidget *opener, int steps) {
    open_list(ui, opener);
    sts_harness_press("Home");
    while (steps-- > 0)
        sts_harness_press("Down");
    close_list(ui, "Return");
}

static void test_options(void) {
    g_autoptr(StsHarness) ui = sts_harness_new("");
    click(ui, "add-tensor");
    click_text(ui, "StsBuilder", "Ones");
    click(ui, "add-axis");
    click(ui, "delete-axis");
    choose(ui, wait_for(ui, "dtype"), STS_UINT8);
    choose(ui, wait_for(ui, "layout"), 1);
    assert_layout(ui, "(3, 4)", "(1, 3)");

    /* Esc closes an open list, and only then the sheet. */
    open_list(ui, wait_for(ui, "dtype"));
    close_list(ui, "Escape");
    click(ui, "axis-name");
    sts_harness_press("alt+Down");
    assert_layout(ui, "(4, 3)", "(3, 1)");
    click(ui, "delete-axis");
    click(ui, "delete-axis");
    sts_harness_shoot(ui, "builder-no-axes");
    click(ui, "accept");
    assert_script(ui, IMPORT "x = torch.ones((), dtype=torch.uint8)\n");
}

static void test_operands(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE "row_1 = torch.ones(4)\n");
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       ADW_COLOR_SCHEME_FORCE_DARK);
    click(ui, "add-operation");
    fill_in(ui, "search", "add");
    sts_harness_click(sts_harness_find(wait_for(ui, "input"), "GtkMenuButton"));
    click_text(ui, "GtkPopoverMenu", "(2, 3, 4)");
    sts_harness_settle(ui);
    sts_harness_click(sts_harness_find(wait_for(ui, "other"), "GtkMenuButton"));
    click_text(ui, "GtkPopoverMenu", "row_1");
    g_assert_cmpstr(get_label(ui, "code"), ==, "y = x + row_1");
    sts_harness_shoot(ui, "builder-dark");
    click_text(ui, "StsBuilder", "In place");
    click(ui, "accept");
    assert_script(ui, CUBE "row_1 = torch.ones(4)\nx.add_(row_1)\n");
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), ADW_COLOR_SCHEME_DEFAULT);
}

static void test_subscript(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    click(ui, "add-operation");
    fill_in(ui, "search", "slice");
    choose(ui, wait_for(ui, "take"), 2);
    fill_in(ui, "take-number", "1");
    sts_harness_press("Tab");
    assert_layout(ui, "(1, 3)", "(12, 4)");
    sts_harness_shoot(ui, "builder-subscript");
    sts_harness_press("Return");
    assert_script(ui, CUBE "y = x[1:, :, 0]\n");
}

static void test_file(void) {
    const float numbers[] = {1, 2, 3, 4, 5, 6.5F};
    g_autofree char *path = g_build_filename(g_get_user_runtime_dir(), "numbers.raw", NULL);
    g_assert_true(g_file_set_contents(path, (const char *)numbers, sizeof numbers, NULL));
    g_autoptr(StsHarness) ui = sts_harness_new("");
    click(ui, "add-tensor");
    click_text(ui, "StsBuilder", "File");
    g_assert_false(gtk_widget_is_sensitive(wait_for(ui, "accept")));
    fill_in(ui, "path", "/no/such/file");
    g_assert_nonnull(strstr(get_label(ui, "message"), "/no/such/file"));
    gtk_editable_set_text(GTK_EDITABLE(wait_for(ui, "path")), path);
    sts_harness_shoot(ui, "builder-file");
    click(ui, "accept");
    assert_layout(ui, "(2, 3)", "(3, 1)");
    g_autofree char *drawn = sts_canvas_dup_cell_text(ui->canvas, (int64_t[]){1, 2});
    g_assert_cmpstr(drawn, ==, "6.5");
}

/* Every kind of control is made, and what it starts with gives an edit. */
static void test_every_form(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    click(ui, "add-operation");
    GtkEditable *search = GTK_EDITABLE(wait_for(ui, "search"));
    GtkWidget *accept = wait_for(ui, "accept");
    static const char *const ops[] = {"to",      "div",   "cat",  "getitem", "unsqueeze", "zeros",
                                      "movedim", "where", "topk", "einsum",  "clone"};
    for (size_t i = 0; i < G_N_ELEMENTS(ops); i++) {
        gtk_editable_set_text(search, ops[i]);
        g_assert_cmpstr(get_label(ui, "message"), ==, "");
        g_assert_true(gtk_widget_is_sensitive(accept));
        sts_harness_shoot(ui, ops[i]);
    }
    gtk_editable_set_text(search, "no such thing");
    g_assert_false(gtk_widget_is_sensitive(accept));
}

static void test_palette(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    sts_harness_press("ctrl+k");
    g_assert_cmpstr(get_label(ui, "code"), ==, "y = x.permute(0, 2, 1)");
    sts_harness_shoot(ui, "builder-palette");
    sts_harness_type("view");
    fill_in(ui, "size", "5, 5");
    g_assert_nonnull(strstr(get_label(ui, "message"), "RuntimeError"));
    sts_harness_shoot(ui, "builder-failing-op");

    fill_in(ui, "search", "sum");
    click(ui, "axis");
    click(ui, "keepdim");
    g_assert_cmpstr(get_label(ui, "message"), ==, "");
    assert_layout(ui, "(1, 3, 1)", "(3, 1, 1)");
    sts_harness_shoot(ui, "builder-sum");
    click(ui, "accept");
    assert_script(ui, CUBE "y = x.sum(dim=(0, 2), keepdim=True)\n");
}

#define TWO_GPUS CUBE "# stridescope: gpus=2\n"

static void test_second_gpu(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(TWO_GPUS);
    sts_harness_press("ctrl+k");
    fill_in(ui, "search", "zeros_like");
    GtkDropDown *devices = GTK_DROP_DOWN(wait_for(ui, "device"));
    gtk_drop_down_set_selected(devices,
                               g_list_model_get_n_items(gtk_drop_down_get_model(devices)) - 1);
    g_assert_cmpstr(get_label(ui, "code"), ==, "y = torch.zeros_like(x, device=\"cuda:1\")");
    g_assert_cmpstr(get_label(ui, "message"), ==, "");
    click(ui, "accept");
    click(ui, "add-tensor");
    adw_combo_row_set_selected(ADW_COMBO_ROW(wait_for(ui, "device")), 3);
    g_assert_nonnull(strstr(get_label(ui, "code"), "device=\"cuda:1\""));
    g_assert_cmpstr(get_label(ui, "message"), ==, "");
}

static void test_sizes_and_strides(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    click(ui, "edit_sizes");
    fill_in(ui, "axis-size", "1");
    sts_harness_press("Return");
    assert_script(ui, IMPORT "x = torch.arange(12.).view(1, 3, 4)\n");
    sts_harness_press("ctrl+z");
    assert_script(ui, CUBE);

    click(ui, "edit_strides");
    wait_for(ui, "slider");
    sts_harness_press("End");
    assert_layout(ui, "(2, 3, 4)", "(12, 4, 1)");
    sts_harness_press("Tab Tab Right");
    assert_layout(ui, "(1, 3, 4)", "(13, 4, 1)");
    sts_harness_press("Home");
    assert_layout(ui, "(2, 3, 4)", "(0, 4, 1)");
    sts_harness_shoot(ui, "builder-strides");
    sts_harness_press("Return");
    assert_script(ui, CUBE "y = x.as_strided((2, 3, 4), (0, 4, 1), storage_offset=0)\n");
}

static void test_cell(void) {
    g_autoptr(StsHarness) ui = sts_harness_new(PERMUTED);
    const int64_t index[] = {2, 1, 1};
    graphene_rect_t box;
    g_assert_true(sts_canvas_find_cell(ui->canvas, index, &box));
    sts_harness_click_at(ui->canvas, middle_of(box).x, middle_of(box).y, 2);
    g_assert_cmpstr(gtk_editable_get_text(GTK_EDITABLE(wait_for(ui, "cell-value"))), ==, "18");
    sts_harness_type("many");
    sts_harness_press("Return");
    g_assert_nonnull(sts_harness_find_text(ui->window, "not a number"));
    sts_harness_shoot(ui, "builder-cell");
    sts_harness_press("ctrl+a minus 7 Return");
    assert_script(ui, PERMUTED "y[2, 1, 1] = -7.0\n");
    g_assert_null(sts_harness_find(ui->window, "cell-value"));
    g_autofree char *drawn = sts_canvas_dup_cell_text(ui->canvas, index);
    g_assert_true(g_str_has_suffix(drawn, "7"));
}

static void test_narrow(void) {
    static const char *const actions[] = {"win.new-tensor", "win.add-operation",
                                          "win.edit-strides"};
    g_autoptr(StsHarness) ui = sts_harness_new(CUBE);
    sts_harness_resize(ui, 370, 700); /* 360 inside its frame */
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        g_assert_true(gtk_widget_activate_action(GTK_WIDGET(ui->window), actions[i], NULL));
        int width = 0;
        gtk_widget_measure(wait_for(ui, "StsBuilder"), GTK_ORIENTATION_HORIZONTAL, -1, &width, NULL,
                           NULL, NULL);
        sts_harness_shoot(ui, actions[i]);
        g_assert_cmpint(width, <=, 360);
        sts_harness_press("Escape");
        assert_script(ui, CUBE);
    }
}

int main(int argc, char **argv) {
    sts_harness_init(&argc, &argv);
    g_test_add_func("/builder/click-to-picture", test_click_to_picture);
    g_test_add_func("/builder/same-in-pytorch", test_pytorch);
    g_test_add_func("/builder/image", test_image);
    g_test_add_func("/builder/bad-input", test_bad_input);
    g_test_add_func("/builder/values", test_values);
    g_test_add_func("/builder/options", test_options);
    g_test_add_func("/builder/operands", test_operands);
    g_test_add_func("/builder/subscript", test_subscript);
    g_test_add_func("/builder/file", test_file);
    g_test_add_func("/builder/every-form", test_every_form);
    g_test_add_func("/builder/palette", test_palette);
    g_test_add_func("/builder/second-gpu", test_second_gpu);
    g_test_add_func("/builder/sizes-and-strides", test_sizes_and_strides);
    g_test_add_func("/builder/cell", test_cell);
    g_test_add_func("/builder/narrow", test_narrow);
    return g_test_run();
}
