/* The Threads view: the mapping behind it, what it says, and that it can be read. */
#include "engine/explain/threads/sts-thread-map.h"
#include "tests/explain/script-fixture.h"
#include "tests/scene/scene-faults.h"
#include "ui/scene/sts-export.h"
#include "ui/scene/sts-viewer.h"

#define LAUNCH(tensor, grid, block)                                                                \
    "k = torch.cuda._compile_kernel('__global__ void k(const float* a, float* x) {}', 'k')\n"      \
    "a = " tensor "\nx = torch.empty(a.shape, device='cuda')\nk(" grid ", " block ", [a, x])"
#define ZEROS(shape) "torch.zeros(" shape ", device='cuda')"

/* The sectors of the first warp. The counts are those of the distinct values of address // 32 among
 * the first 32 elements in PyTorch. */
static const struct {
    const char *path, *tensor;
    StsThreadOrder order;
    int n_sectors, n_bytes;
} warps[] = {
    {"/threads/warp/contiguous", "torch.zeros(64)", 0, 4, 128},
    {"/threads/warp/misaligned", "torch.zeros(64)[1:]", 0, 5, 128},
    {"/threads/warp/every-other", "torch.zeros(64)[::2]", 0, 8, 128},
    {"/threads/warp/half", "torch.zeros(64).half()", 0, 2, 64},
    {"/threads/warp/complex", "torch.zeros(64, dtype=torch.complex128)", 0, 16, 512},
    {"/threads/warp/short", "torch.zeros(9)", 0, 2, 36},
    {"/threads/warp/transposed", "torch.zeros(32, 8).t()", 0, 32, 128},
    {"/threads/warp/down-a-transpose", "torch.zeros(32, 8).t()", STS_THREADS_DOWN_COLUMNS, 4, 128},
    {"/threads/warp/down-rows", "torch.zeros(8, 32, 1)", STS_THREADS_DOWN_COLUMNS, 8, 128},
    {"/threads/warp/broadcast", "torch.zeros(4, 1).expand(4, 32)", 0, 1, 4},
    {"/threads/warp/channels-last", "torch.zeros(8, 8, 3).permute(2, 0, 1)", 0, 12, 128},
    {"/threads/warp/memory-order", "torch.zeros(8, 8, 3).permute(2, 0, 1)",
     STS_THREADS_IN_MEMORY_ORDER, 4, 128},
};

static void test_warp(gconstpointer data) {
    const size_t row = GPOINTER_TO_SIZE(data);
    g_autofree char *text = g_strconcat("x = ", warps[row].tensor, NULL);
    g_auto(Script) script = script_run(text);
    StsThreadMap map;
    StsWarp warp;
    sts_thread_map_init(&map, script_find(&script, "x"), NULL, (int64_t[]){64, 1, 1},
                        warps[row].order);
    sts_thread_map_get_warp(&map, &(StsThread){0}, &warp);
    g_assert_cmpint(warp.n_sectors, ==, warps[row].n_sectors);
    g_assert_cmpint(warp.n_bytes, ==, warps[row].n_bytes);
}

/* Every thread of the launch is asked for its element, which must name that thread in turn. */
static void check_both_directions(const StsThreadMap *map) {
    int64_t n_taken = 0;
    const int64_t size = sts_thread_map_get_block_size(map);
    for (int64_t number = 0; number < sts_thread_map_count_blocks(map) * size; number++) {
        StsThread thread, found;
        int64_t block = number / size, rank = number % size;
        for (int way = 0; way < 3; way++) {
            thread.block[way] = block % map->grid[way];
            thread.thread[way] = rank % map->block[way];
            block /= map->grid[way];
            rank /= map->block[way];
        }
        const int64_t element = sts_thread_map_find_element(map, &thread);
        if (element == STS_NO_ELEMENT)
            continue;
        n_taken++;
        g_assert_true(sts_thread_map_find_thread(map, element, &found));
        g_assert_cmpmem(&found, sizeof found, &thread, sizeof thread);
    }
    g_assert_cmpint(n_taken, ==, sts_thread_map_count_taken(map));
}

static void test_both_directions(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        int64_t shape[4], strides[4], grid[3], block[3];
        for (int dim = 0; dim < 4; dim++) {
            shape[dim] = g_rand_int_range(rand, 1, 7);
            strides[dim] = g_rand_int_range(rand, 0, 40);
        }
        for (int way = 0; way < 3; way++) {
            grid[way] = way > round % 3 ? 1 : g_rand_int_range(rand, 1, 4);
            block[way] = way > round % 3 ? 1 : g_rand_int_range(rand, 1, 7);
        }
        const StsTensorRecord tensor = {
            .dtype = STS_FLOAT32, .rank = round % 5, .shape = shape, .strides = strides};
        StsThreadMap map;
        sts_thread_map_init(&map, &tensor, grid, block,
                            g_rand_int_range(rand, 0, STS_N_THREAD_ORDERS));
        check_both_directions(&map);
    }
}

static const struct {
    const char *path, *script;
    bool is_launch;
    const char *says[4];
} pictures[] = {
    {"/threads/view/any-tensor",
     "x = torch.zeros(32, 8).t()",
     false,
     {"4 blocks of 64 threads for 256 elements", "takes x[2, 5], in slot 42",
      "32, where 4 would do", "not measured"}},
    {"/threads/view/idle",
     LAUNCH(ZEROS("100"), "(2, 1, 1)", "(64, 1, 1)"),
     true,
     {"28 threads stay idle"}},
    {"/threads/view/too-few",
     LAUNCH(ZEROS("100"), "(1, 1, 1)", "(64, 1, 1)"),
     true,
     {"36 elements get no thread", "\nno thread"}},
    {"/threads/view/two-ways",
     LAUNCH(ZEROS("8, 32"), "(2, 2, 1)", "(16, 4, 1)"),
     true,
     {"blockIdx.y × blockDim.y", "takes x[0, 21]", "15,3", "4, the fewest possible"}},
    {"/threads/view/x-down-the-rows",
     LAUNCH(ZEROS("32, 8"), "(1, 1, 1)", "(32, 8, 1)"),
     true,
     {"takes x[5, 0]", "touches 32 sectors"}},
    {"/threads/view/three-ways",
     LAUNCH(ZEROS("2, 3, 4, 5"), "(1, 2, 3)", "(5, 2, 2)"),
     true,
     {"blockIdx.z", "4,1,1"}},
    {"/threads/view/largest-grid",
     LAUNCH(ZEROS("3"), "(2**31 - 1, 65535, 65535)", "(4, 4, 64)"),
     true,
     {"block × its size + thread"}},
    {"/threads/view/huge",
     "x = torch.zeros(1).expand(10**9, 10**7)",
     false,
     {"the first 256 warps", "1, the fewest possible"}},
};

static StsSubject last_step(const Script *script, StsView view) {
    return (StsSubject){script->recording,
                        script->values,
                        script->lineage,
                        sts_recording_get_n_steps(script->recording) - 1,
                        -1,
                        view};
}

static void check_readable(const StsSubject *subject, double width, bool at_end) {
    const StsTensorRecord *tensor =
        sts_recording_get_tensor(subject->recording, sts_subject_resolve_tensor(subject));
    const int64_t cursor = at_end ? sts_tensor_record_get_numel(tensor) - 1 : 0;
    const StsSceneOptions options = {width, 600, sts_palette_get(true), true};
    g_autoptr(StsScene) scene = sts_scene_new(subject, &options, (StsViewState){.cursor = cursor});
    sts_scene_set_focus(scene, &(StsFocus){.is_pinned = true, .cursor = cursor});
    g_autofree char *fault = scene_find_fault(scene);
    g_assert_cmpstr(fault, ==, NULL);
    g_assert_nonnull(sts_scene_find(scene, sts_figure_cell(scene->figure, cursor)));
}

static void test_picture(gconstpointer data) {
    const size_t row = GPOINTER_TO_SIZE(data);
    g_auto(Script) script = script_run(pictures[row].script);
    const StsSubject subject = last_step(&script, pictures[row].is_launch ? 0 : STS_VIEW_THREADS);
    StsSceneOptions options = {790, 760, sts_palette_get(false)};
    g_autoptr(StsScene) scene = sts_export_lay_out(&subject, &options);
    g_assert_cmpint(scene->subject.view, ==, STS_VIEW_THREADS);
    g_autofree char *texts = sts_scene_dup_texts(scene, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pictures[row].says) && pictures[row].says[i] != NULL; i++)
        if (strstr(texts, pictures[row].says[i]) == NULL)
            g_test_fail_printf("“%s” is not in: %s", pictures[row].says[i], texts);
    static const int widths[] = {360, 620, 790, 1200};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(widths); i++)
        check_readable(&subject, widths[i % G_N_ELEMENTS(widths)], i >= G_N_ELEMENTS(widths));
}

static void assert_cursor(StsViewer *viewer, const char *want) {
    g_autofree char *said = sts_viewer_describe_cursor(viewer);
    g_assert_cmpstr(said, ==, want);
}

static void test_keys_and_buttons(void) {
    enum { BUTTON_A, BUTTON_X, BUTTON_ALONG, BUTTON_DOWN };
    g_auto(Script) script = script_run(LAUNCH(ZEROS("32, 8") ".t()", "(3, 1, 1)", "(64, 1, 1)"));
    static const StsViewerHandlers handlers = {0};
    StsViewer *viewer = sts_viewer_new(&handlers, NULL);
    const StsSubject subject = last_step(&script, 0);
    sts_viewer_set_size(viewer, 790, 760);
    sts_viewer_set_subject(viewer, &subject);
    sts_viewer_run(viewer, STS_COMMAND_RIGHT);
    assert_cursor(viewer, "Thread 6 of block 1 takes x[2, 6], slot 70, in sector 8. Warp 0 of "
                          "block 1 touches 4 sectors");
    sts_viewer_press_nth_button(viewer, BUTTON_A);
    assert_cursor(viewer, "Thread 6 of block 1 takes a[2, 6], slot 50, in sector 6. Warp 0 of "
                          "block 1 touches 32 sectors");
    sts_viewer_press_nth_button(viewer, BUTTON_DOWN);
    assert_cursor(viewer, "Thread 50 of block 0 takes a[2, 6], slot 50, in sector 6. Warp 1 of "
                          "block 0 touches 4 sectors");
    sts_viewer_run(viewer, STS_COMMAND_LAST);
    assert_cursor(viewer, "No thread takes a[7, 31]");
    sts_viewer_free(viewer);
}

int main(int argc, char **argv) {
    g_setenv("STS_NVRTC", "", TRUE);
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(warps); i++)
        g_test_add_data_func(warps[i].path, GSIZE_TO_POINTER(i), test_warp);
    for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
        g_test_add_data_func(pictures[i].path, GSIZE_TO_POINTER(i), test_picture);
    g_test_add_func("/threads/both-directions", test_both_directions);
    g_test_add_func("/threads/keys-and-buttons", test_keys_and_buttons);
    return g_test_run();
}
