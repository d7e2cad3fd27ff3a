/* The code that New Tensor writes, where it goes, and the numbers and names that it accepts. */
#include <glib/gstdio.h>
#include <string.h>

#include "app/core/edit/sts-literal.h"
#include "app/core/edit/sts-tensor-spec.h"
#include "tests/edit/sts-script-check.h"

static const struct {
    const char *script, *want;
} placements[] = {
    {"", "import torch\n\nx = torch.arange(2.)\n"},
    {"import torch", "import torch\n\nx = torch.arange(2.)\n"},
    {"import torch\nx = y = 1\n\n", "import torch\nx = y = 1\nz = torch.arange(2.)\n\n"},
    {"import os, torch\nif os:\n  pass\n",
     "import os, torch\nif os:\n  pass\n\nx = torch.arange(2.)\n"},
    {"#!/bin/python\n# é\n", "#!/bin/python\nimport torch\n\n# é\n\nx = torch.arange(2.)\n"},
    {"'''Doc'''\nfrom __future__ import annotations\nimport torch as t\n",
     "'''Doc'''\nfrom __future__ import annotations\nimport torch as t\nimport torch\n\n"
     "x = torch.arange(2.)\n"},
    {"n = 1\nif n < 0:\n  pass\nelse:\n  1 / 0\n",
     "import torch\n\nn = 1\nx = torch.arange(2.)\nif n < 0:\n  pass\nelse:\n  1 / 0\n"},
    {"1 / 0\nimport torch\n", "import torch\n\nx = torch.arange(2.)\n1 / 0\nimport torch\n"},
    {"a = (1,\n", NULL},
    {"a = = 1\n", NULL},
};

static void test_placements(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(placements); i++) {
        g_autoptr(StsScript) script = sts_script_new_with_run(placements[i].script);
        g_autofree char *name = sts_edit_suggest_name(script, NULL);
        g_autoptr(StsTensorSpec) spec = sts_tensor_spec_new(name, 1, (int64_t[]){2});
        g_autoptr(StsEdit) edit = sts_edit_add_tensor(script, spec, NULL);
        g_assert_cmpstr(edit != NULL ? edit->text : NULL, ==, placements[i].want);
    }
}

static void test_names(void) {
    static const char *const good[] = {"img", "_1", "张量", "dim", "shape"};
    static const char *const bad[] = {"", "1a", "a b", "a.b", "a\n", "for", "torch", "x", "a😀"};
    g_autoptr(StsScript) script = sts_script_new("x = f(dim=1).shape  # img\n", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_true(sts_edit_check_name(script, good[i], NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(sts_edit_check_name(script, bad[i], NULL));
}

static const struct {
    const char *text;
    StsDtype dtype;
    const char *want;
} numbers[] = {
    {" +007 ", STS_INT8, "7"},      {"-128", STS_INT8, "-128"},
    {"128", STS_INT8, NULL},        {"-1", STS_UINT8, NULL},
    {"2.0", STS_INT32, "2"},        {"9223372036854775807", STS_INT64, "9223372036854775807"},
    {"1e19", STS_INT64, NULL},      {"nan", STS_INT64, NULL},
    {"inf", STS_INT64, NULL},       {"true", STS_BOOL, "True"},
    {"2", STS_BOOL, NULL},          {".1", STS_FLOAT32, "0.1"},
    {"1e-7", STS_FLOAT32, "1e-07"}, {"-Inf", STS_FLOAT16, "float(\"-inf\")"},
    {"70000", STS_FLOAT16, NULL},   {"1e999", STS_FLOAT64, NULL},
    {"1j", STS_FLOAT32, NULL},      {"1 - 2.5j", STS_COMPLEX64, "1-2.5j"},
    {"3", STS_COMPLEX64, "3+0j"},   {"", STS_FLOAT32, NULL},
    {"1,5", STS_FLOAT32, NULL},     {"1 2", STS_FLOAT32, NULL},
    {"0x10", STS_FLOAT32, NULL},    {"1\nx", STS_FLOAT32, NULL},
};

static void test_numbers(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *got = sts_literal_convert(numbers[i].text, numbers[i].dtype, &error);
        g_assert_cmpstr(got, ==, numbers[i].want);
        g_assert_true((got == NULL) == (error != NULL));
    }
    g_autofree char *shortest = sts_literal_from_scalar(sts_scalar_float(0.1F), STS_FLOAT32);
    g_assert_cmpstr(shortest, ==, "0.1");
}

static void assert_code(const StsTensorSpec *spec, const char *want) {
    g_autoptr(StsScript) script = sts_script_new("", NULL);
    g_autoptr(StsEdit) edit = sts_edit_add_tensor(script, spec, NULL);
    g_assert_cmpstr(edit != NULL ? edit->code : NULL, ==, want);
}

static void test_image(void) {
    g_autoptr(StsTensorSpec) spec = sts_tensor_spec_new("img", 4, (int64_t[]){2, 3, 4, 5});
    for (int i = 0; i < 4; i++)
        spec->axes[i].name = g_strndup(&"NCHW"[i], 1);
    sts_tensor_spec_move_in_memory(spec, 1, 3);
    assert_code(spec, "img = torch.arange(120.).view(2, 3, 4, 5)"
                      ".contiguous(memory_format=torch.channels_last)  # N C H W");
    spec->fill = STS_FILL_ZEROS;
    spec->dtype = STS_UINT8;
    spec->device = STS_META;
    sts_tensor_spec_remove_axis(spec, 0);
    sts_tensor_spec_move_axis(spec, 0, 2);
    assert_code(spec, "img = torch.zeros(4, 5, 3, dtype=torch.uint8, device=\"meta\")  # H W C");
    spec->axes[0].name[0] = '#';
    assert_code(spec, NULL);
}

static void test_values(void) {
    g_autoptr(StsTensorSpec) spec = sts_tensor_spec_new("x", 1, (int64_t[]){2});
    spec->fill = STS_FILL_VALUES;
    g_assert_false(sts_tensor_spec_parse_values(spec, "1 2 3", NULL));
    g_assert_false(sts_tensor_spec_parse_values(spec, "[[1, 2], [3]]", NULL));
    g_assert_false(sts_tensor_spec_parse_values(spec, "[1, [2]]", NULL));
    g_assert_false(sts_tensor_spec_parse_values(spec, "[1, 2", NULL));
    g_assert_true(sts_tensor_spec_parse_values(spec, "[[1, -2, 3],\n [4, 5, 6.5]]", NULL));
    const int64_t sizes_typed[] = {1, 5000, 0, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes_typed); i++)
        sts_tensor_spec_set_size(spec, 1, sizes_typed[i]);
    sts_tensor_spec_move_axis(spec, 0, 1);
    assert_code(spec, "x = torch.tensor([[1.0, 4.0], [-2.0, 5.0], [3.0, 6.5]])");
    spec->dtype = STS_INT64;
    assert_code(spec, NULL);
    g_assert_false(sts_tensor_spec_parse_values(spec, "[1 2, 3]", NULL));
}

static void test_too_many_elements(void) {
    g_autoptr(StsTensorSpec) spec =
        sts_tensor_spec_new("x", 3, (int64_t[]){999999999, 999999999, 999999999});
    assert_code(spec, NULL);
}

/* Every kind with every dtype, taking shapes and orders in memory in turn. */
static GPtrArray *list_specs(const char *path) {
    static const StsLayout shapes[] = {{3, 0, {2, 3, 4}}, {0},
                                       {1, 0, {5}},       {4, 0, {2, 3, 2, 2}},
                                       {3, 0, {2, 0, 3}}, {5, 0, {2, 3, 1, 2, 2}},
                                       {2, 0, {3, 2}}};
    GPtrArray *specs = g_ptr_array_new_with_free_func((GDestroyNotify)sts_tensor_spec_free);
    for (int i = 0; i < STS_N_FILLS * STS_N_DTYPES; i++) {
        const StsLayout *shape = &shapes[i % G_N_ELEMENTS(shapes)];
        StsTensorSpec *spec = sts_tensor_spec_new("x", shape->rank, shape->shape);
        spec->fill = i / STS_N_DTYPES;
        spec->dtype = i % STS_N_DTYPES;
        spec->path = g_strdup(path);
        if (shape->rank > 1 && i % 3 > 0)
            sts_tensor_spec_move_in_memory(spec, i % 3 - 1, shape->rank - 1);
        g_ptr_array_add(specs, spec);
    }
    return specs;
}

static char *write_script(const StsTensorSpec *spec) {
    g_autoptr(StsScript) empty = sts_script_new("", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsEdit) edit = sts_edit_add_tensor(empty, spec, &error);
    g_assert_no_error(error);
    return g_strdup(edit != NULL ? edit->text : "");
}

static char *make_raw_file(void) {
    char *path = NULL, bytes[512] = {1, 0, 0, 1, 1};
    g_close(g_file_open_tmp("stridescope \"é\\ XXXXXX", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, bytes, sizeof bytes, NULL));
    return path;
}

/* The run has the layout that the form promised, and the form can be filled in from the run. */
static void assert_round_trip(const StsTensorSpec *spec) {
    g_autofree char *text = write_script(spec);
    g_autoptr(StsScript) script = sts_script_new_with_run(text);
    g_assert_cmpint(sts_recording_get_ending(script->recording), ==, STS_ENDING_FINISHED);
    int last = sts_recording_get_n_tensors(script->recording) - 1;
    const StsTensorRecord *made = sts_recording_get_tensor(script->recording, last);
    StsLayout layout;
    g_assert_true(sts_tensor_spec_get_layout(spec, &layout, NULL));
    g_assert_cmpint(made->dtype, ==, spec->dtype);
    g_assert_true(sts_shape_equal(made->rank, made->shape, layout.rank, layout.shape));
    for (int i = 0; i < made->rank && sts_tensor_record_get_numel(made) > 0; i++)
        g_assert_true(made->shape[i] == 1 || made->strides[i] == layout.strides[i]);

    g_autoptr(StsTensorSpec) read = sts_edit_read_tensor(script, last, NULL);
    g_assert_true(read != NULL && !read->is_axes_only && read->fill == spec->fill);
    g_autoptr(StsEdit) edit = sts_edit_change_tensor(script, last, read, NULL);
    g_assert_cmpstr(edit != NULL ? edit->text : NULL, ==, text);
}

static void test_round_trips(void) {
    g_autofree char *path = make_raw_file();
    g_autoptr(GPtrArray) specs = list_specs(path);
    for (guint i = 0; i < specs->len; i++)
        assert_round_trip(specs->pdata[i]);
    g_unlink(path);
}

static void test_pytorch(void) {
    g_autofree char *path = make_raw_file();
    g_autoptr(GPtrArray) specs = list_specs(path);
    g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < specs->len; i++)
        g_ptr_array_add(scripts, write_script(specs->pdata[i]));
    sts_assert_scripts_match_pytorch(scripts);
    g_unlink(path);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/new-tensor/placements", test_placements);
    g_test_add_func("/new-tensor/names", test_names);
    g_test_add_func("/new-tensor/numbers", test_numbers);
    g_test_add_func("/new-tensor/image", test_image);
    g_test_add_func("/new-tensor/values", test_values);
    g_test_add_func("/new-tensor/too-many-elements", test_too_many_elements);
    g_test_add_func("/new-tensor/round-trips", test_round_trips);
    g_test_add_func("/new-tensor/same-in-pytorch", test_pytorch);
    int status = g_test_run();
    sts_script_check_finish();
    return status;
}
