#include <glib/gstdio.h>

#include "app/core/sts-session.h"
#include "engine/explain/model/sts-outline.h"
#include "engine/explain/sts-captions.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/sts-slots.h"
#include "tests/explain/script-fixture.h"

static const char text[] = "a = torch.arange(24)\n"
                           "x = a.reshape(2, 3, 4)\n"
                           "y = x.permute(2, 0, 1)\n"
                           "z = y.contiguous()\n"
                           "gaps = x[:, 1:, ::2]\n"
                           "wide = a[:4].expand(3, 4)\n"
                           "windows = a.as_strided((5, 3), (2, 3), 1)\n"
                           "last = torch.zeros(1, 2, 3, 4).to(memory_format=torch.channels_last)\n"
                           "none = x[:0]\n"
                           "both = (x + z.view(2, 3, 4)).neg()\n"
                           "written = a.clone()\n"
                           "written.add_(1)\n"
                           "chain = (x  # why (not)\n"
                           "    .transpose(0,\n"
                           "               1)).clone()\n"
                           "d = {}\n"
                           "d['<&>'] = x.mT\n";

static Script script;

static int index_of(const char *name) { return script_find(&script, name)->index; }

static int input_of(const char *name) {
    return sts_recording_get_step(script.recording, script_find(&script, name)->step)->inputs[0];
}

static void assert_text(char *got, const char *want) {
    g_autofree char *owned = got;
    g_assert_cmpstr(owned, ==, want);
}

static void test_steps(void) {
    assert_text(sts_caption_step(script.recording, script_find(&script, "y")->step),
                "<b>permute</b> reorders the axes and their strides. All 24 numbers stay where "
                "they are.");
    g_autofree char *copy = sts_caption_step(script.recording, script_find(&script, "z")->step);
    g_assert_true(g_str_has_suffix(copy, "Here it copied 24 numbers to new storage."));
}

static void test_failures(void) {
    static const struct {
        const char *call, *want;
    } cases[] = {
        {"F.linear(torch.ones(8, 400), torch.ones(10, 256))", "*inner sizes*400*256*"},
        {"torch.ones(2, 3) @ torch.ones(4, 5)", "*inner sizes*>3<*>4<*"},
        {"F.conv2d(torch.ones(1, 5, 4, 4), torch.ones(2, 3, 1, 1))", "*channels*>5<*>3<*"},
        {"F.conv2d(torch.ones(1, 1, 2, 2), torch.ones(1, 1, 3, 3))", "*axis of <b>2<*window*>3<*"},
        {"torch.ones(3) + torch.ones(4)", "*>3<*>4<*do not broadcast."},
        {"torch.ones(6).view(4, -1)", "*does not hold <b>6<*"},
        {"torch.ones(2, 3).t().view(6)", "*only choose new strides*"},
        {"torch.cat([torch.ones(2, 3), torch.ones(2, 4)])", "*sizes that fit each other*"},
        {"torch.ones(2).sum(3)", "*dim <b>3<*"},
        {"torch.ones(2)[5]", "*index <b>5<*axis of <b>2<*"},
        {"torch.ones(2, 2) @ torch.ones(2, 2).long()", "*dtype*"},
        {"torch.ones(3)[torch.tensor([7])]", "*index <b>7<*axis of <b>3<*"},
    };
    g_autoptr(GString) source = g_string_new("import torch.nn.functional as F\n");
    /* The last one depends on values, so only the exception that ends the run tells of it. */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_string_append_printf(source, "try: %s\nexcept Exception: %s\n", cases[i].call,
                               i + 1 < G_N_ELEMENTS(cases) ? "pass" : "raise");
    Script failing = script_run_to(source->str, false, STS_ENDING_EXCEPTION);
    size_t n_failed = 0;
    for (int i = 0; i < sts_recording_get_n_steps(failing.recording); i++) {
        g_autofree char *caption = sts_caption_step(failing.recording, i);
        if (sts_recording_get_step(failing.recording, i)->failed &&
            !g_pattern_match_simple(cases[n_failed++].want, caption))
            g_test_fail_printf("%s: %s", cases[n_failed - 1].call, caption);
    }
    g_assert_cmpuint(n_failed, ==, G_N_ELEMENTS(cases));
    script_clear(&failing);
}

static void test_caption_makes_no_file(void) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *source =
        g_strdup_printf("import torch\ntorch.from_file('%s/made', True, 4)\n", folder);
    g_rmdir(folder);
    g_autoptr(StsRecording) failed =
        sts_run_and_wait(&(StsRunOptions){source, .mode = STS_RUN_FREE}, NULL);
    g_assert_cmpint(g_mkdir(folder, 0700), ==, 0);
    g_autofree char *caption = sts_caption_step(failed, 0);
    g_assert_nonnull(strstr(caption, "no result"));
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

static void test_clipping_is_one_stop(void) {
    Script run = script_run("net = torch.nn.Linear(2, 3)\n"
                            "net(torch.ones(2)).sum().backward()\n"
                            "torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)\n"
                            "late = torch.nn.Linear(1, 1)\n"
                            "torch.nn.utils.clip_grad_value_(net.parameters(), 1.0)\n");
    g_autoptr(StsOutline) outline = sts_outline_new(run.recording, NULL);
    static const StsFoldKind want[] = {STS_FOLD_BACKWARD, STS_FOLD_CLIPPING, STS_FOLD_SETUP,
                                       STS_FOLD_CLIPPING};
    int first = sts_outline_count_stops(outline) - (int)G_N_ELEMENTS(want);
    for (int i = 0; i < (int)G_N_ELEMENTS(want); i++) {
        const StsFold *fold =
            sts_outline_find_closed(outline, sts_outline_get_stop(outline, first + i));
        g_assert_cmpint(fold != NULL ? (int)fold->kind : -1, ==, want[i]);
    }
    script_clear(&run);
}

static void test_shapes(void) {
    assert_text(sts_caption_shape(script.recording, index_of("y")),
                "y is 4 pages of 2 rows and 3 columns");
    assert_text(sts_caption_shape(script.recording, index_of("a")), "a is a row of 24 numbers");
    assert_text(sts_caption_shape(script.recording, index_of("none")),
                "none has an axis of size 0");
}

static void test_layouts(void) {
    static const struct {
        const char *name;
        StsLayoutKind want;
    } cases[] = {
        {"x", STS_LAYOUT_CONTIGUOUS},       {"y", STS_LAYOUT_PERMUTED},
        {"gaps", STS_LAYOUT_GAPS},          {"wide", STS_LAYOUT_REPEATS},
        {"windows", STS_LAYOUT_OVERLAPS},   {"none", STS_LAYOUT_EMPTY},
        {"last", STS_LAYOUT_CHANNELS_LAST},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(sts_layout_kind_of(script_find(&script, cases[i].name)), ==, cases[i].want);
    assert_text(sts_caption_layout(script.recording, index_of("y"), "(6, 3, 1)"),
                "Reading y in order jumps around in memory. A contiguous copy would have strides "
                "(6, 3, 1).");
}

static void test_names(void) {
    assert_text(sts_tensor_dup_display_name(script.recording, input_of("both")),
                "x + z.view(2, 3, 4)");
    const StsStep *chain =
        sts_recording_get_step(script.recording, script_find(&script, "chain")->step);
    assert_text(sts_span_dup_one_line(script.recording, &chain->statement),
                "chain = (x.transpose(0, 1)).clone()");
    assert_text(sts_tensor_describe_origin(script.recording, index_of("y")), "from x, line 4");
    assert_text(sts_tensor_describe_origin(script.recording, index_of("a")), "line 2");
    const StsTensorRecord *y = script_find(&script, "y");
    assert_text(sts_storage_list_sharers(script.recording, y->storage, y->step), "a, x and y");
    assert_text(sts_storage_list_sharers(script.recording, y->storage, 0), NULL);
}

static void test_markup_is_escaped(void) {
    int last = sts_recording_get_n_tensors(script.recording) - 1;
    g_autofree char *caption = sts_caption_shape(script.recording, last);
    g_assert_null(strchr(caption, '<'));
}

static void test_roles(void) {
    g_assert_cmpint(sts_role_of_tensor(script.recording, index_of("a")), ==, STS_ROLE_OWNER);
    g_assert_cmpint(sts_role_of_tensor(script.recording, index_of("y")), ==, STS_ROLE_VIEW);
    g_assert_cmpint(sts_role_of_tensor(script.recording, index_of("z")), ==, STS_ROLE_COPY);
    int step = script_find(&script, "chain")->step - 2;
    int after_write = sts_recording_get_step(script.recording, step)->outputs[0];
    g_assert_cmpint(sts_role_of_tensor(script.recording, after_write), ==, STS_ROLE_COPY);
    g_assert_cmpstr(sts_tensor_find_name(script.recording, after_write), ==, "written");
}

static void test_letters_and_sizes(void) {
    g_assert_cmpstr(sts_storage_letter(0).text, ==, "A");
    g_assert_cmpstr(sts_storage_letter(26).text, ==, "AA");
    g_assert_cmpstr(sts_storage_letter(26 + 26 * 26 - 1).text, ==, "ZZ");
    g_assert_cmpstr(sts_bytes_text(192).text, ==, "192\u00a0B");
    g_assert_cmpstr(sts_bytes_text(1536).text, ==, "1.5\u00a0KiB");
}

/* The search is compared with looking at every element. */
static void test_slots(void) {
    for (int i = 0; i < sts_recording_get_n_tensors(script.recording); i++) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(script.recording, i);
        for (int64_t slot = 0; slot < sts_count_slots(script.recording, tensor); slot++) {
            bool is_used = false;
            for (int64_t element = 0; element < sts_tensor_record_get_numel(tensor); element++)
                is_used |= sts_element_to_slot(tensor, element) == slot;
            int64_t found = sts_slot_to_element(tensor, slot);
            g_assert_cmpint(found != STS_NO_ELEMENT, ==, is_used);
            if (is_used)
                g_assert_cmpint(sts_element_to_slot(tensor, found), ==, slot);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/captions/steps", test_steps);
    g_test_add_func("/captions/failures", test_failures);
    g_test_add_func("/captions/make-no-file", test_caption_makes_no_file);
    g_test_add_func("/captions/clipping-is-one-stop", test_clipping_is_one_stop);
    g_test_add_func("/captions/shapes", test_shapes);
    g_test_add_func("/captions/layouts", test_layouts);
    g_test_add_func("/captions/markup-is-escaped", test_markup_is_escaped);
    g_test_add_func("/facts/names", test_names);
    g_test_add_func("/facts/roles", test_roles);
    g_test_add_func("/facts/letters-and-sizes", test_letters_and_sizes);
    g_test_add_func("/slots/search", test_slots);
    script = script_run(text);
    int status = g_test_run();
    script_clear(&script);
    return status;
}
