/* The route of a collective, the devices view, and the tables of traffic. */
#include "app/core/sts-session.h"
#include "engine/explain/devices/sts-exchange.h"
#include "engine/explain/devices/sts-traffic-tables.h"
#include "engine/explain/sts-slots.h"
#include "tests/explain/script-fixture.h"
#include "tests/scene/scene-faults.h"

#define ONE_PROCESS                                                                                \
    "# stridescope: gpus=16\n"                                                                     \
    "from torch.cuda import comm, nccl\n"                                                          \
    "def spread(n, count, dtype=torch.float32):  # stridescope: hide\n"                            \
    "    return [(torch.arange(count) * (i + 2) % 7 - 2).to(f'cuda:{i}', dtype)\n"                 \
    "            for i in range(n)]\n"

static StsSubject subject_at(const Script *script, int step, int part) {
    return (StsSubject){script->recording, script->values, script->lineage, step, -1,
                        STS_VIEW_DEVICES,  .part = part};
}

static int find_step(const Script *script, const char *op) {
    int step = 0;
    while (!g_str_equal(sts_recording_get_step(script->recording, step)->op, op))
        g_assert_cmpint(++step, <, sts_recording_get_n_steps(script->recording));
    return step;
}

static StsScene *new_scene(const Script *script, int step, int part, double width) {
    static StsTypesetter *typesetter;
    if (typesetter == NULL)
        typesetter = sts_typesetter_new("DejaVu Sans");
    StsSubject subject = subject_at(script, step, part);
    return sts_scene_new(&subject,
                         &(StsSceneOptions){width, 700, sts_palette_get(false), true, typesetter},
                         (StsViewState){0});
}

static void assert_says(const Script *script, const char *op, int part, const char *words) {
    g_autoptr(StsScene) scene = new_scene(script, find_step(script, op), part, 790);
    g_autofree char *texts = sts_scene_dup_texts(scene, NULL);
    g_autofree char *spoken = sts_scene_describe(scene, (StsTarget){0});
    if (strstr(texts, words) == NULL && strstr(spoken, words) == NULL)
        g_test_fail_printf("%s does not say “%s”, but: %s %s", op, words, texts, spoken);
}

/* Of a long collective, the first rounds and the result. Returns: how many steps have the view. */
static int assert_readable(const Script *script) {
    int count = 0;
    for (int step = 0; step < sts_recording_get_n_steps(script->recording); step++) {
        StsSubject subject = subject_at(script, step, 0);
        if (sts_subject_resolve(&subject).view != STS_VIEW_DEVICES)
            continue;
        int n_parts = sts_subject_count_parts(&subject);
        for (int part = 1; part <= n_parts; part = part < 3 ? part + 1 : MAX(part + 1, n_parts)) {
            g_autoptr(StsScene) scene =
                new_scene(script, step, part, (double[]){360, 790, 480, 1200}[(step + part) % 4]);
            g_autofree char *fault = scene_find_fault(scene);
            g_autofree char *caption = sts_subject_dup_caption(&scene->subject);
            g_assert_true(pango_parse_markup(caption, -1, 0, NULL, NULL, NULL, NULL));
            if (fault != NULL)
                g_test_fail_printf("step %d, part %d: %s", step, part, fault);
        }
        count++;
    }
    return count;
}

/* Nobody sends what they lack, and no member's values are counted twice. */
static void assert_sound(const StsExchange *exchange) {
    for (int round = 1; round <= exchange->n_rounds; round++) {
        StsHoldings before;
        StsDelivery deliveries[STS_MAX_GROUP_SIZE];
        sts_exchange_get_holdings(exchange, round - 1, &before);
        for (int i = sts_exchange_list_deliveries(exchange, round, deliveries) - 1; i >= 0; i--) {
            StsDelivery each = deliveries[i];
            unsigned sent = before.of[each.from][each.from_column].sources;
            g_assert_cmpuint(sent, !=, 0);
            g_assert_false(each.combines && (sent & before.of[each.to][each.to_column].sources));
        }
    }
}

static double read_tensor(const Script *script, int tensor, int step, int64_t element) {
    const StsTensorRecord *record = sts_recording_get_tensor(script->recording, tensor);
    const char *bytes =
        g_bytes_get_data(sts_recording_get_bytes(script->recording, record->storage, step), NULL);
    int64_t offset = sts_element_to_slot(record, element) * (int64_t)sts_dtype_size(record->dtype);
    return sts_scalar_load(record->dtype, bytes + offset).real;
}

/* The blocks that @member ends with, end to end, are what the call really left in @tensor. */
static void assert_ends_with(const Script *script, int step, const StsExchange *exchange,
                             int member, int tensor) {
    StsHoldings after;
    int stage = sts_exchange_get_last_stage(exchange);
    sts_exchange_get_holdings(exchange, stage, &after);
    int64_t element = 0;
    for (int column = 0; column < exchange->n_columns; column++) {
        StsBlock block = after.of[member][column];
        for (int i = 0; block.sources != 0 && i < sts_exchange_get_length(exchange, column); i++) {
            StsScalar value;
            g_assert_true(sts_exchange_read(exchange, block, stage, i, &value));
            g_assert_cmpfloat_with_epsilon(value.real, read_tensor(script, tensor, step, element),
                                           1e-5);
            element++;
        }
    }
    g_assert_cmpint(
        element, ==,
        sts_tensor_record_get_numel(sts_recording_get_tensor(script->recording, tensor)));
}

static void test_routes(void) {
    g_auto(Script) script =
        script_run(ONE_PROCESS "for n in 1, 2, 3, 5, 16:\n"
                               "    nccl.all_reduce(spread(n, 7), op=n % 5)\n"
                               "    nccl.reduce_scatter(spread(n, 2 * n), spread(n, 2))\n"
                               "    nccl.all_gather(spread(n, 2), spread(n, 2 * n))\n"
                               "    nccl.broadcast(spread(n, 3), n // 2)\n"
                               "    nccl.reduce(spread(n, 3), root=n - 1)\n"
                               "nccl.all_reduce(spread(3, 6, torch.uint8), op=4)\n");
    int n_checked = 0;
    for (int index = 0; index < sts_recording_get_n_steps(script.recording); index++) {
        StsExchange exchange;
        if (!sts_exchange_init(&exchange, script.recording, index))
            continue;
        StsCollectiveRecord *record = &exchange.record;
        int n_pieces = sts_collective_count_pieces(record->kind, record->n_members);
        double previews[STS_MAX_GROUP_SIZE][STS_MAX_GROUP_SIZE * STS_PREVIEW_ELEMENTS];
        for (int member = 0; member < record->n_members; member++) {
            record->members[member].preview = previews[member];
            for (int piece = 0, element = 0; piece < n_pieces; piece++)
                for (int i = 0; element < sts_piece_get_start(record->count, n_pieces, piece + 1);)
                    previews[member][piece * STS_PREVIEW_ELEMENTS + i++] =
                        read_tensor(&script, exchange.inputs[member], index - 1, element++);
        }
        assert_sound(&exchange);
        const StsStep *step = sts_recording_get_step(script.recording, index);
        for (int i = 0; i < step->n_outputs; i++, n_checked++)
            assert_ends_with(&script, index, &exchange,
                             record->kind == STS_COLLECTIVE_REDUCE ? record->root : i,
                             step->outputs[i]);
    }
    g_assert_cmpint(n_checked, ==, 4 * (1 + 2 + 3 + 5 + 16) + 5 + 3);
    g_assert_cmpint(assert_readable(&script), >=, 26);
}

static void test_rounds(void) {
    g_auto(Script) script = script_run("# stridescope: gpus=2\n"
                                       "from torch.cuda import nccl\n"
                                       "a = torch.tensor([1., 2, 3, 4], device='cuda:0')\n"
                                       "nccl.all_reduce([a, a.to('cuda:1') * 10])");
    assert_says(&script, "nccl_all_reduce", 1, "cuda:0: 1, 2; 3, 4. cuda:1: 10, 20; 30, 40");
    assert_says(&script, "nccl_all_reduce", 2, "cuda:0: 11, 22; 3, 4. cuda:1: 10, 20; 33, 44");
    assert_says(&script, "nccl_all_reduce", 2, "becomes 30 + 3 = 33");
    assert_says(&script, "nccl_all_reduce", 4, "After. cuda:0: 11, 22; 33, 44.");
    assert_says(&script, "nccl_all_reduce", 4, "more than 16\u00a0B. It is a schematic");
    assert_says(&script, "nccl_all_reduce", 4, "The GPUs are simulated.");
}

static double read_cell(const StsReport *report, int row, const char *key) {
    g_assert_cmpint(row, <, sts_report_get_n_rows(report));
    return sts_report_get_number(report, row, sts_report_find_column(report, key));
}

static const char placing[] =
    "# stridescope: gpus=3\n"
    "from torch.cuda import comm\n"
    "x = torch.arange(14.).view(7, 2).cuda().requires_grad_()\n"
    "a, b, c = comm.scatter(x, [0, 1, 2])\n"
    "whole = comm.gather([a, b * 2, c], destination=1)\n"
    "whole.to('cuda:0').sum().backward()\n"
    "comm.broadcast(torch.ones(0, 3), [1, 2]), comm.broadcast(torch.tensor(1j), [1, 2])\n"
    "comm.scatter(torch.rand(9, 3, 40, 40), [0, 1, 2], dim=2)\n"
    "torch.cat([b, b + 1, b + 2, b + 3]).to('cuda:2').cpu()";

static void test_placement(void) {
    g_auto(Script) script = script_run(placing);
    assert_says(&script, "comm_scatter", 1, "32\u00a0B in all");
    assert_says(&script, "comm_scatter", 1, "cuda:1 (simulated) holds 24\u00a0B · b");
    assert_says(&script, "comm_gather", 1, "32\u00a0B in all");
    assert_says(&script, "ToCopyBackward0", 1, "56\u00a0B in all");
    assert_says(&script, "mul", 1, "Nothing is copied");
    assert_says(&script, "cat", 1, "and 2 more tensors");
    g_autoptr(StsScene) scene = new_scene(&script, find_step(&script, "comm_gather"), 1, 790);
    g_autofree char *cell = sts_scene_describe(scene, sts_figure_cell(scene->figure, 7));
    g_assert_cmpstr(cell, ==, "whole[3, 1] is 14, slot 7, on cuda:1 (simulated)");
    g_assert_cmpint(assert_readable(&script), >, 15);
    g_auto(Script) shapes = script_run_to(placing, true, STS_ENDING_FINISHED);
    g_assert_cmpint(assert_readable(&shapes), >, 15);
}

static void test_traffic(void) {
    g_auto(Script) script = script_run("# stridescope: gpus=2\n"
                                       "x = torch.ones(100).cuda()\n"
                                       "for _ in range(3): y = x[:50].to('cuda:1')\n"
                                       "y[:5].cpu()");
    g_assert_true(sts_recording_spans_devices(script.recording));
    g_autoptr(StsReport) devices = sts_report_traffic(script.recording, -1);
    g_assert_cmpfloat(read_cell(devices, 1, "from_cpu"), ==, 400);
    g_assert_cmpfloat(read_cell(devices, 1, "to_gpus"), ==, 600);
    g_assert_cmpfloat(read_cell(devices, 2, "to_cpu"), ==, 20);
    g_assert_cmpfloat(read_cell(devices, 2, "peak_allocated"), ==, 2 * 512);
    g_autoptr(StsReport) exchanges = sts_report_exchanges(script.recording, STS_PERIOD_ALL);
    g_assert_cmpint(sts_report_get_n_rows(exchanges), ==, 1);
    g_assert_cmpfloat(read_cell(exchanges, 0, "calls"), ==, 3);
    g_assert_cmpfloat(read_cell(exchanges, 0, "bytes"), ==, 600);
    g_auto(Script) alone = script_run("torch.ones(3).cuda()");
    g_assert_false(sts_recording_spans_devices(alone.recording));
}

static const char ranks_text[] =
    "import torch, torch.distributed as dist\n"
    "dist.init_process_group('gloo'); rank = dist.get_rank()\n"
    "def own(count): return torch.arange(count) * 10 ** rank\n"
    "dist.all_reduce(own(4), dist.ReduceOp.BXOR)\n"
    "dist.all_to_all_single(own(6), own(6))\n"
    "dist.gather(own(2), None if rank else [own(2) for _ in range(3)])\n"
    "dist.scatter(own(2), list(own(6).chunk(3)) if rank == 1 else None, 1)\n"
    "dist.barrier()\n"
    "dist.send(own(2), 0) if rank == 2 else rank or dist.recv(own(2), 2)\n";

static void test_ranks(void) {
    g_auto(Script) script = {0};
    StsRunOptions options = {.text = ranks_text, .n_ranks = 3, .time_limit_ms = 100000};
    g_autoptr(StsRecording) live = sts_run_and_wait(&options, NULL);
    g_autofree char *ending = sts_recording_describe_ending(live);
    g_assert_nonnull(strstr(ending, "needs its other ranks"));
    if (g_strcmp0(g_getenv("STS_HAS_MPI"), "") == 0) {
        g_test_skip("built without MPI");
        return;
    }
    options.mode = STS_RUN_FREE;
    script.recording = sts_run_and_wait(&options, &script.values);
    script.lineage = sts_lineage_new(script.recording);
    g_assert_cmpint(sts_recording_get_ending(script.recording), ==, STS_ENDING_FINISHED);
    static const char *const ops[] = {"dist_all_reduce", "dist_all_to_all", "dist_scatter",
                                      "dist_recv"};
    for (size_t i = 0; i < G_N_ELEMENTS(ops); i++) {
        int step = find_step(&script, ops[i]);
        StsExchange exchange;
        g_assert_true(sts_exchange_init(&exchange, script.recording, step));
        assert_sound(&exchange);
        assert_ends_with(&script, step, &exchange, exchange.record.own,
                         sts_recording_get_step(script.recording, step)->outputs[0]);
    }
    assert_says(&script, "dist_gather", STS_LAST_PART,
                "rank 0: 0, 1; 0, 10; 0, 100. rank 1: empty");
    assert_says(&script, "dist_barrier", 1, "No rank goes on");
    g_assert_cmpint(assert_readable(&script), ==, 6);
    /* 4 + 6 + 2 numbers of 8 bytes from each; then rank 1 scatters 6, and rank 2 sends 2. */
    g_autoptr(StsReport) devices = sts_report_traffic(script.recording, -1);
    for (int rank = 0; rank < 3; rank++)
        g_assert_cmpfloat(read_cell(devices, rank, "to_ranks"), ==, ((int[]){96, 144, 112}[rank]));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/devices-view/routes", test_routes);
    g_test_add_func("/devices-view/rounds", test_rounds);
    g_test_add_func("/devices-view/placement", test_placement);
    g_test_add_func("/devices-view/traffic", test_traffic);
    g_test_add_func("/devices-view/ranks", test_ranks);
    return g_test_run();
}
