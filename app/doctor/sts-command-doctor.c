/* `stridescope doctor`: what this machine has, and what to do about what it lacks. */
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/core/gpu/sts-examination.h"
#include "app/core/gpu/sts-gpu-rates.h"
#include "app/sts-command.h"
#include "app/sts-terminal.h"
#include "engine/explain/profile/sts-units.h"
#include "engine/explain/sts-facts.h"

static void begin_row(StsTable *table, const char *label) {
    sts_table_add_row(table);
    sts_table_add_cell(table, "%s", label);
}

static void add_row(StsTable *table, const char *label, const char *text) {
    if (*text == '\0')
        return;
    begin_row(table, label);
    sts_table_add_cell(table, "%s", text);
}

static StsBytesText get_memory(GVariant *facts) {
    return sts_bytes_text((int64_t)sts_fact_number(facts, "memory_bytes"));
}

static void add_host(StsTable *table, const StsExamination *found) {
    g_autoptr(GVariant) system = sts_examination_dup(found, "system");
    g_autoptr(GVariant) cpu = sts_examination_dup(found, "cpu");
    g_autoptr(GVariant) blas = sts_examination_dup(found, "blas");
    if (g_variant_n_children(blas) == 0)
        return;
    begin_row(table, _("System"));
    sts_table_add_cell(table, "%s, Linux %s, %s", sts_fact_text(system, "name"),
                       sts_fact_text(system, "kernel"), sts_fact_text(system, "machine"));
    int n_threads = (int)sts_fact_number(cpu, "threads");
    const char *name = sts_fact_text(cpu, "name");
    begin_row(table, _("CPU"));
    /* Translators: a processor's name, a count, and a size such as "16.0 GiB". */
    sts_table_add_cell(table, ngettext("%s, %d thread, %s", "%s, %d threads, %s", n_threads),
                       *name != '\0' ? name : sts_fact_text(system, "machine"), n_threads,
                       get_memory(cpu).text);
    add_row(table, _("CPU level"), sts_fact_text(cpu, "level"));
    add_row(table, "BLAS",
            sts_fact_flag(blas, "found") ? sts_fact_text(blas, "build") : _("Not found."));
    add_row(table, _("BLAS kernel"), sts_fact_text(blas, "kernel"));
    add_row(table, "", sts_fact_text(blas, "advice"));
}

static void add_cuda(StsTable *table, const StsExamination *found) {
    g_autoptr(GVariant) cuda = sts_examination_dup(found, "cuda");
    if (*sts_fact_text(cuda, "toolkit") != '\0') {
        begin_row(table, _("CUDA module"));
        if (sts_fact_flag(cuda, "emulated"))
            sts_table_add_cell(table, "%s", _("Emulated, for tests: it runs on the CPU."));
        else
            /* Translators: a version such as "13.0", and a list such as "86,90". */
            sts_table_add_cell(table, _("CUDA %s, for the architectures %s"),
                               sts_fact_text(cuda, "toolkit"),
                               sts_fact_text(cuda, "architectures"));
    }
    if (*sts_fact_text(cuda, "driver_cuda") != '\0' && !sts_fact_flag(cuda, "emulated")) {
        const char *version = sts_fact_text(cuda, "driver");
        begin_row(table, _("Driver"));
        /* Translators: two versions, such as "580.65" and "13.0". */
        sts_table_add_cell(table, _("%s, for CUDA up to %s"), *version != '\0' ? version : "NVIDIA",
                           sts_fact_text(cuda, "driver_cuda"));
    }
    g_autoptr(GPtrArray) gpus = sts_examination_list(found, "gpus");
    for (guint i = 0; i < gpus->len; i++) {
        GVariant *gpu = gpus->pdata[i];
        sts_table_add_row(table);
        sts_table_add_cell(table, _("GPU %d"), (int)sts_fact_number(gpu, "index"));
        sts_table_add_cell(table, _("%s, %s, compute capability %s, %d multiprocessors"),
                           sts_fact_text(gpu, "name"), get_memory(gpu).text,
                           sts_fact_text(gpu, "capability"),
                           (int)sts_fact_number(gpu, "multiprocessors"));
    }
    add_row(table, "CUDA", sts_fact_text(cuda, "cause"));
    add_row(table, "", sts_fact_text(cuda, "advice"));
    if (*sts_fact_text(cuda, "cause") != '\0')
        add_row(table, "", _("All else works without it, and --device sim simulates a GPU."));
}

static void add_cupti(StsTable *table, const StsExamination *found) {
    g_autoptr(GVariant) cupti = sts_examination_dup(found, "cupti");
    if (g_str_equal(sts_fact_text(cupti, "state"), "ready")) {
        begin_row(table, "CUPTI");
        sts_table_add_cell(table, _("Version %d, ready"), (int)sts_fact_number(cupti, "version"));
    }
    add_row(table, "CUPTI", sts_fact_text(cupti, "cause"));
    add_row(table, "", sts_fact_text(cupti, "detail"));
    add_row(table, "", sts_fact_text(cupti, "advice"));
}

static void add_nvrtc(StsTable *table, const StsExamination *found) {
    g_autoptr(GVariant) nvrtc = sts_examination_dup(found, "nvrtc");
    if (g_variant_n_children(nvrtc) == 0)
        return;
    begin_row(table, "NVRTC");
    if (sts_fact_flag(nvrtc, "found"))
        sts_table_add_cell(table, "%s, %s", sts_fact_text(nvrtc, "version"),
                           sts_fact_text(nvrtc, "library"));
    else
        sts_table_add_cell(table, "%s", _("Not found."));
    add_row(table, "", sts_fact_text(nvrtc, "detail"));
    add_row(table, "", sts_fact_text(nvrtc, "advice"));
}

static void add_transport(StsTable *table, const StsExamination *found, const char *topic,
                          const char *label) {
    g_autoptr(GVariant) facts = sts_examination_dup(found, topic);
    if (g_variant_n_children(facts) == 0)
        return;
    begin_row(table, label);
    if (sts_fact_flag(facts, "found"))
        sts_table_add_cell(table, "%s", sts_fact_text(facts, "library"));
    else
        sts_table_add_cell(table, _("Its module cannot be loaded (%s)."),
                           sts_fact_text(facts, "detail"));
    add_row(table, "", sts_fact_text(facts, "advice"));
}

static void add_rates(StsTable *table, GVariant *rates) {
    static const char *const dtypes[] = {"float64", "float32", "tf32", "float16", "bfloat16"};
    int index = (int)sts_fact_number(rates, "index");
    sts_table_add_row(table);
    sts_table_add_cell(table, _("Copies on GPU %d"), index);
    sts_table_add_cell(table, _("%s, read and written"),
                       sts_metric_text(sts_fact_number(rates, "copy_bytes_per_s"), "B/s").text);
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        g_autofree char *key = g_strconcat(dtypes[i], "_flops", NULL);
        if (sts_fact_number(rates, key) <= 0)
            continue;
        sts_table_add_row(table);
        sts_table_add_cell(table, _("Products in %s"), dtypes[i]);
        sts_table_add_cell(table, "%s",
                           sts_metric_text(sts_fact_number(rates, key), "FLOP/s").text);
    }
}

static guint count_passed(const GPtrArray *checks) {
    guint count = 0;
    for (guint i = 0; i < checks->len; i++)
        count += sts_fact_flag(checks->pdata[i], "passed");
    return count;
}

/* Returns: (transfer full): the checks, with the one that the worker did not survive. */
static GPtrArray *list_checks(const StsExamination *found) {
    g_autoptr(GPtrArray) begun = sts_examination_list(found, "begun");
    GPtrArray *checks = sts_examination_list(found, "checks");
    if (begun->len > checks->len)
        g_ptr_array_add(checks, g_variant_ref_sink(g_variant_new_parsed(
                                    "{'name': <%s>, 'passed': <false>, 'detail': <%s>}",
                                    sts_fact_text(begun->pdata[begun->len - 1], "name"),
                                    found->failure != NULL ? found->failure : "")));
    return checks;
}

static void print_table(const StsExamination *found, const GPtrArray *checks,
                        const GPtrArray *rates) {
    g_autoptr(StsTable) table = sts_table_new();
    add_row(table, "Stridescope", STS_VERSION);
    add_host(table, found);
    add_cuda(table, found);
    add_cupti(table, found);
    add_nvrtc(table, found);
    add_transport(table, found, "mpi", "MPI");
    add_transport(table, found, "nccl", "NCCL");
    if (checks->len > 0) {
        begin_row(table, _("Self-test"));
        sts_table_add_cell(table, _("%u of %u checks passed"), count_passed(checks), checks->len);
    }
    for (guint i = 0; i < checks->len; i++) {
        GVariant *check = checks->pdata[i];
        bool has_passed = sts_fact_flag(check, "passed");
        if (has_passed && *sts_fact_text(check, "detail") == '\0')
            continue;
        begin_row(table, has_passed ? "" : _("Failed"));
        sts_table_add_cell(table, "%s: %s", sts_fact_text(check, "name"),
                           sts_fact_text(check, "detail"));
    }
    for (guint i = 0; i < rates->len; i++)
        add_rates(table, rates->pdata[i]);
    sts_table_print(table);
}

static void add_json_list(JsonBuilder *json, const char *key, const GPtrArray *list) {
    sts_json_begin_array(json, key);
    for (guint i = 0; i < list->len; i++)
        json_builder_add_value(json, json_gvariant_serialize(list->pdata[i]));
    json_builder_end_array(json);
}

static void print_json(const StsExamination *found, const GPtrArray *checks,
                       const GPtrArray *rates) {
    static const char *const topics[] = {"system", "cpu",   "blas", "cuda",
                                         "cupti",  "nvrtc", "mpi",  "nccl"};
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    sts_json_add_string(json, "version", STS_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        g_autoptr(GVariant) facts = sts_examination_dup(found, topics[i]);
        json_builder_add_value(json_builder_set_member_name(json, topics[i]),
                               json_gvariant_serialize(facts));
    }
    g_autoptr(GPtrArray) gpus = sts_examination_list(found, "gpus");
    add_json_list(json, "gpus", gpus);
    add_json_list(json, "checks", checks);
    add_json_list(json, "rates", rates);
    sts_json_print(json_builder_end_object(json));
}

static int save_rates(const GPtrArray *rates) {
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < rates->len; i++)
        if (!sts_gpu_rates_save(rates->pdata[i], &error))
            return sts_complain(_("The rates could not be saved: %s"), error->message);
    return EXIT_SUCCESS;
}

static int doctor_main(int argc, char **argv) {
    gboolean as_json = FALSE, tests = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_("Print JSON"), NULL},
        {"self-test", 0, 0, G_OPTION_ARG_NONE, &tests,
         N_("Check the GPU against the CPU, and measure its rates for the Profile page"), NULL},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_doctor_command, entries);
    if (!sts_command_parse(context, &argc, &argv))
        return STS_STATUS_TROUBLE;
    if (argc > 1)
        return sts_complain(_("“stridescope doctor” takes no file."));
    g_autoptr(StsExamination) found = sts_examine(tests ? STS_EXAMINE_AND_TEST : STS_EXAMINE_ALL);
    g_autoptr(GPtrArray) checks = list_checks(found);
    g_autoptr(GPtrArray) rates = sts_examination_list(found, "rates");
    (as_json ? print_json : print_table)(found, checks, rates);
    (void)fflush(stdout);
    if (count_passed(checks) < checks->len)
        return EXIT_FAILURE;
    if (found->failure != NULL)
        return sts_complain("%s", found->failure);
    if (tests && checks->len == 0)
        return sts_complain(_("The self-test was not run, because no GPU works."));
    return save_rates(rates);
}

const StsCommand sts_doctor_command = {
    "doctor",
    N_("[--self-test]"),
    N_("Say what CPU, BLAS, driver, GPU and libraries there are, and what to do about any that is "
       "missing"),
    doctor_main,
};
