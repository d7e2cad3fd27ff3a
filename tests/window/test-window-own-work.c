/* "Your PyTorch" and tensor files in the window. */
#include <glib/gstdio.h>

#include "engine/formats/onnx/sts-onnx-file.h"
#include "engine/formats/tensors/sts-tensor-file.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "tests/remote/sts-sshd.h"
#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"
#include "ui/window/sts-main-window-private.h"

/* A real environment beside the script, whose torch is a stand-in that has what ours lacks. */
static void make_environment(StsScratch *scratch) {
    const char *argv[] = {
        "/bin/sh", "-c",
        "python3 -m venv --without-pip .venv && cd .venv/lib/python3*/site-packages && "
        "mkdir torch torch-2.0.1.dist-info && echo 'unheard_of = 42' >torch/__init__.py",
        NULL};
    int status;
    g_assert_true(g_spawn_sync(sts_scratch_path(scratch, "."), (char **)argv, NULL, G_SPAWN_DEFAULT,
                               NULL, NULL, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
}

static const char *get_output(StsHarness *harness) {
    return sts_recording_get_output(sts_workspace_get_outcome(harness->workspace));
}

static void test_your_pytorch(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    make_environment(scratch);
    g_autoptr(StsHarness) harness = sts_harness_open(
        sts_scratch_write(scratch, "a.py",
                          "import sys, time, torch\nprint(torch.unheard_of, sys.argv[1:])\n"
                          "time.sleep(100 * len(sys.argv[1:]))\n",
                          -1));
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "Run in Your PyTorch") != NULL);
    sts_harness_settle(harness);
    sts_harness_click(sts_harness_find_text(harness->window, "Run in Your PyTorch"));
    STS_WAIT_UNTIL(g_str_equal(get_output(harness), "42 []\n"));
    sts_harness_settle(harness);
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "PyTorch 2.0.1 in .venv") != NULL);

    StsRecording *before = sts_workspace_get_outcome(harness->workspace);
    g_autofree char *edited = g_strconcat(sts_workspace_get_text(harness->workspace), "#\n", NULL);
    sts_workspace_apply(harness->workspace, edited, 0);
    g_assert_false(sts_workspace_is_running(harness->workspace));
    g_assert_true(sts_workspace_get_outcome(harness->workspace) == before);

    gtk_widget_activate_action(GTK_WIDGET(harness->window), "win.set-up-pytorch", NULL);
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    GtkWindow *dialog = sts_harness_find_dialog(harness);
    sts_harness_wait_for(dialog, "arguments");
    gtk_editable_set_text(GTK_EDITABLE(sts_harness_find(dialog, "arguments")), "-n 'a b'");
    g_signal_emit_by_name(sts_harness_find(dialog, "test"), "clicked");
    STS_WAIT_UNTIL(sts_harness_find_text(dialog, "/.venv/bin/python)") != NULL);
    sts_harness_shoot(harness, "your-pytorch");
    g_signal_emit_by_name(sts_harness_find(dialog, "accept"), "clicked");
    sts_workspace_run(harness->workspace);
    STS_WAIT_UNTIL(g_str_equal(get_output(harness), "42 ['-n', 'a b']\n"));
    sts_workspace_stop(harness->workspace);
    g_assert_cmpint(sts_recording_get_ending(sts_workspace_get_outcome(harness->workspace)), ==,
                    STS_ENDING_STOPPED);
}

static void test_host_in(GtkWindow *dialog, const char *host, const char *answer) {
    sts_harness_click(sts_harness_find(dialog, "host"));
    sts_harness_press("ctrl+a");
    sts_harness_type(host);
    g_signal_emit_by_name(sts_harness_find(dialog, "test"), "clicked");
    STS_WAIT_UNTIL(sts_harness_find_text(dialog, answer) != NULL);
}

static void test_host(void) {
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autoptr(StsSshd) sshd = sts_sshd_start();
    if (sshd == NULL) {
        g_test_skip("OpenSSH is not installed");
        return;
    }
    g_autoptr(StsHarness) harness = sts_harness_new(
        "import os, torch\nprint(torch.__version__, 'SSH_CONNECTION' in os.environ)\n");
    gtk_widget_activate_action(GTK_WIDGET(harness->window), "win.set-up-pytorch", NULL);
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    GtkWindow *dialog = sts_harness_find_dialog(harness);
    sts_harness_focus(dialog);
    test_host_in(dialog, "locked", "locked refused the login");
    sts_harness_shoot(harness, "host-refuses");
    test_host_in(dialog, "gpu", "PyTorch 2.0.0+none");
    sts_harness_shoot(harness, "host-answers");
    g_signal_emit_by_name(sts_harness_find(dialog, "accept"), "clicked");
    sts_harness_focus(harness->window);
    sts_harness_press("ctrl+Return");
    STS_WAIT_UNTIL(g_str_equal(get_output(harness), "2.0.0+none True\n"));
    sts_harness_settle(harness);
    g_assert_nonnull(sts_harness_find_text(sts_harness_find(harness->window, "device"), "gpu"));
    sts_harness_shoot(harness, "host-ran");
    g_setenv("PATH", path, TRUE);
}

/* @last: the final byte, which is the one element of head.bias. */
static const char *write_checkpoint(StsScratch *scratch, const char *name, char last) {
    static const char header[] =
        "{\"body.0.weight\":{\"dtype\":\"U8\",\"shape\":[2,2],\"data_offsets\":[0,4]},"
        "\"body.1.weight\":{\"dtype\":\"U8\",\"shape\":[3],\"data_offsets\":[4,7]},"
        "\"head.bias\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[7,8]}}";
    guint64 length = GUINT64_TO_LE(strlen(header));
    g_autoptr(GString) bytes = g_string_new_len((const char *)&length, sizeof length);
    g_string_append_printf(bytes, "%s\1\2\3\4\5\6\7%c", header, last);
    return sts_scratch_write(scratch, name, bytes->str, (gssize)bytes->len);
}

static void test_tensor_file(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) harness = sts_harness_open(write_checkpoint(scratch, "a.safetensors", 8));
    g_assert_null(sts_harness_find(harness->window, "StsEditor"));
    gtk_widget_activate_action(GTK_WIDGET(harness->window), "win.focus-script", NULL);
    sts_harness_type("1.w");
    sts_harness_press("Return");
    STS_WAIT_UNTIL(sts_workspace_get_step(harness->workspace) == 1);
    sts_main_window_export_tensor(harness->window, sts_scratch_path(scratch, "out.csv"));
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "Saved “out.csv”") != NULL);
    g_assert_true(g_str_has_prefix(sts_scratch_read(scratch, "out.csv"), "5"));

    sts_main_window_compare_checkpoint(harness->window,
                                       sts_scratch_write(scratch, "no.npy", "", 0));
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "Cannot open “no.npy”") != NULL);
    g_assert_cmpint(sts_workspace_get_n_steps(harness->workspace), ==, 3);
    sts_main_window_compare_checkpoint(harness->window,
                                       write_checkpoint(scratch, "b.safetensors", 99));
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    STS_WAIT_UNTIL(sts_harness_find_text(sts_harness_find_dialog(harness), "1 tensor has other") !=
                   NULL);
    sts_harness_shoot(harness, "checkpoints");
}

static void test_onnx_file(void) {
    if (!sts_onnx_is_built_in()) {
        g_test_skip("built without ONNX");
        return;
    }
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) harness =
        sts_harness_open(g_test_get_filename(G_TEST_DIST, "onnx/fixtures/cnn.onnx", NULL));
    sts_workspace_move_step(harness->workspace, 1);
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "kernel_shape") != NULL);
    gtk_widget_activate_action(GTK_WIDGET(harness->window), "win.focus-script", NULL);
    sts_harness_type("7.b");
    sts_harness_press("Return");
    STS_WAIT_UNTIL(sts_workspace_get_subject(harness->workspace).view == STS_VIEW_TENSOR);
    g_assert_cmpint(sts_workspace_get_step(harness->workspace), ==, 7);
    sts_main_window_export_tensor(harness->window, sts_scratch_path(scratch, "out.safetensors"));
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "Saved “out.safetensors”") != NULL);
    g_autoptr(StsTensorFile) saved =
        sts_tensor_file_open(sts_scratch_path(scratch, "out.safetensors"), NULL, NULL);
    g_assert_nonnull(sts_tensor_file_find(saved, "7.bias"));
}

static void test_load_and_export(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) harness = sts_harness_open(sts_scratch_write(scratch, "a.py", "", 0));
    sts_main_window_load_tensor(harness->window, write_checkpoint(scratch, "a.safetensors", 8));
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    sts_harness_wait_for(sts_harness_find_dialog(harness), "accept");
    g_signal_emit_by_name(sts_harness_find(sts_harness_find_dialog(harness), "accept"), "clicked");
    sts_harness_settle(harness);
    g_assert_nonnull(strstr(sts_workspace_get_text(harness->workspace), "(\"a.safetensors\""));
    g_assert_null(sts_recording_get_error(sts_workspace_get_outcome(harness->workspace)));
    sts_main_window_export_tensor(harness->window, sts_scratch_path(scratch, "out.csv"));
    STS_WAIT_UNTIL(sts_harness_find_text(harness->window, "Saved “out.csv”") != NULL);
    g_assert_true(g_pattern_match_simple("1,2*\n3,4*", sts_scratch_read(scratch, "out.csv")));
}

static void test_checkpoint_against_model(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) harness = sts_harness_open(sts_scratch_write(
        scratch, "a.py",
        "import torch\nnet = torch.nn.ModuleDict({'head': torch.nn.Linear(2, 5)})\n", -1));
    sts_harness_settle(harness);
    sts_main_window_compare_checkpoint(harness->window,
                                       write_checkpoint(scratch, "a.safetensors", 8));
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    STS_WAIT_UNTIL(sts_harness_find_text(sts_harness_find_dialog(harness),
                                         "1 tensor has another shape. 2 tensors are not in") !=
                   NULL);
    sts_harness_shoot(harness, "checkpoint-against-model");
}

static void test_engines_compared(void) {
    const char *python = g_getenv("STS_TORCH_PYTHON");
    if (python == NULL) {
        g_test_skip("STS_TORCH_PYTHON names no PyTorch");
        return;
    }
    g_autofree char *environment = g_canonicalize_filename("../..", python);
    g_setenv("CONDA_PREFIX", environment, TRUE);
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsHarness) harness = sts_harness_open(
        sts_scratch_write(scratch, "a.py",
                          "import torch\nx = torch.randn(3)\n"
                          "y = x * (2 if hasattr(torch, '_dirichlet_grad') else 3)\n",
                          -1));
    sts_harness_settle(harness);
    gtk_widget_activate_action(GTK_WIDGET(harness->window), "win.compare-engines", NULL);
    STS_WAIT_UNTIL(sts_harness_find_dialog(harness) != NULL);
    STS_WAIT_UNTIL(
        sts_harness_find_text(sts_harness_find_dialog(harness), "line 3: values differ") != NULL);
    sts_harness_shoot(harness, "engines-compared");
    g_unsetenv("CONDA_PREFIX");
}

int main(int argc, char **argv) {
    g_unsetenv("VIRTUAL_ENV");
    g_unsetenv("CONDA_PREFIX");
    sts_harness_init(&argc, &argv);
    g_test_add_func("/own-work/your-pytorch", test_your_pytorch);
    g_test_add_func("/own-work/host", test_host);
    g_test_add_func("/own-work/tensor-file", test_tensor_file);
    g_test_add_func("/own-work/onnx-file", test_onnx_file);
    g_test_add_func("/own-work/load-and-export", test_load_and_export);
    g_test_add_func("/own-work/checkpoint-against-model", test_checkpoint_against_model);
    g_test_add_func("/own-work/engines-compared", test_engines_compared);
    return g_test_run();
}
