#include "app/worker/gpu/sts-examiner.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "app/worker/gpu/sts-cuda-loader.h"
#include "app/worker/kernel/sts-nvrtc.h"
#include "app/worker/ranks/sts-libraries.h"
#include "cuda/cupti/sts-collector.h"
#include "engine/cpu/sts-cpu-blas.h"
#include "engine/cpu/sts-cpu.h"

static int report_fd;

void sts_examiner_report(const char *topic, const char *format, ...) {
    va_list args;
    va_start(args, format);
    GVariant *facts = g_variant_new_parsed_va(format, &args);
    va_end(args);
    g_autoptr(GVariant) finding = g_variant_ref_sink(g_variant_new("(s@a{sv})", topic, facts));
    g_autofree char *line = g_variant_print(finding, TRUE);
    (void)dprintf(report_fd, "%s\n", line);
}

GVariant *sts_examiner_text(const char *text) {
    return g_variant_new_take_string(g_utf8_make_valid(text != NULL ? text : "", -1));
}

/* Returns: (transfer floating): what follows @label in a file of /proc, up to the line's end. */
static GVariant *read_field(const char *path, const char *label) {
    g_autofree char *text = NULL;
    char *field = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (field == NULL)
        return sts_examiner_text(NULL);
    field += strlen(label);
    field += strspn(field, " \t:");
    field[strcspn(field, "\n")] = '\0';
    return sts_examiner_text(field);
}

/* Returns: (transfer full) (nullable) */
static char *advise_on_blas(bool is_found) {
    if (!is_found)
        return g_strdup(_("Install OpenBLAS; large products are slow without it."));
    const char *better = sts_cpu_blas_find_better_core();
    if (better == NULL)
        return NULL;
    /* Translators: %s is a name such as "Haswell". */
    return g_strdup_printf(_("This is a generic kernel, several times slower than this processor "
                             "allows. Set OPENBLAS_CORETYPE=%s, or install a newer OpenBLAS."),
                           better);
}

static void examine_host(void) {
    struct utsname kernel = {0};
    uname(&kernel);
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    sts_examiner_report("system", "{'name': <%*>, 'kernel': <%*>, 'machine': <%*>}",
                        sts_examiner_text(distribution), sts_examiner_text(kernel.release),
                        sts_examiner_text(kernel.machine));
    sts_examiner_report(
        "cpu", "{'name': <%*>, 'threads': <%x>, 'memory_bytes': <%x>, 'level': <%s>}",
        read_field("/proc/cpuinfo", "model name"), (gint64)sts_cpu_get_num_threads(),
        (gint64)sts_memory_get_installed(), sts_cpu_level->name);
    char *(*get_config)(void) = sts_cpu_blas_find("openblas_get_config");
    char *(*get_kernel)(void) = sts_cpu_blas_find("openblas_get_corename");
    bool is_found = get_config != NULL && get_kernel != NULL;
    g_autofree char *advice = advise_on_blas(is_found);
    sts_examiner_report("blas", "{'found': <%b>, 'build': <%*>, 'kernel': <%*>, 'advice': <%*>}",
                        is_found, sts_examiner_text(is_found ? get_config() : NULL),
                        sts_examiner_text(is_found ? get_kernel() : NULL),
                        sts_examiner_text(advice));
}

static GVariant *write_version(int version) {
    return version > 0 ? g_variant_new_printf("%d.%d", version / 1000, version % 1000 / 10)
                       : sts_examiner_text(NULL);
}

static void examine_cuda(const StsCudaStatus *status, const StsCudaModule *module) {
    g_autofree char *cause = sts_cuda_status_dup_cause(status);
    g_autofree char *advice = sts_cuda_status_dup_advice(status);
    sts_examiner_report(
        "cuda",
        "{'state': <%s>, 'cause': <%*>, 'advice': <%*>, 'emulated': <%b>,"
        " 'toolkit': <%*>, 'architectures': <%*>, 'driver_cuda': <%*>,"
        " 'driver': <%*>}",
        sts_cuda_state_name(status->state), sts_examiner_text(cause), sts_examiner_text(advice),
        module != NULL && module->is_emulated, write_version(status->runtime_version),
        sts_examiner_text(module != NULL ? module->architectures : NULL),
        write_version(status->driver_version), read_field("/sys/module/nvidia/version", ""));
    for (int gpu = 0; module != NULL && gpu < status->n_gpus; gpu++) {
        StsGpuProperties it;
        if (module->driver->describe(gpu, &it, NULL))
            sts_examiner_report("gpus",
                                "{'index': <%x>, 'name': <%*>, 'capability': <%*>,"
                                " 'memory_bytes': <%x>, 'multiprocessors': <%x>}",
                                (gint64)gpu, sts_examiner_text(it.name),
                                g_variant_new_printf("%d.%d", it.major, it.minor),
                                (gint64)it.capacity, (gint64)it.n_multiprocessors);
    }
}

static void examine_cupti(const StsCudaModule *module, bool has_gpu) {
    const struct {
        const char *name, *cause, *advice;
    } states[] = {
        [STS_COLLECTOR_READY] = {"ready"},
        [STS_COLLECTOR_NOT_BUILT] = {"not-built", _("The toolkit had no CUPTI."),
                                     _("Install CUPTI and build again; until then, steps are timed "
                                       "with events and kernels are not shown.")},
        [STS_COLLECTOR_NO_LIBRARY] = {"no-library", _("Its library does not load."),
                                      _("Install CUPTI, or add its folder to LD_LIBRARY_PATH.")},
        [STS_COLLECTOR_IN_USE] = {"in-use", _("Another profiler or a debugger is using it."),
                                  _("Start Stridescope outside Nsight, cuda-gdb or any other tool; "
                                    "until then, steps are timed with events.")},
        [STS_COLLECTOR_FAILED] = {"failed", _("It does not start."),
                                  _("Use a CUPTI that is no newer than the driver and no older "
                                    "than the GPU.")},
    };
    const StsCollectorStatus *status = module->collector->attach(NULL);
    bool lacks_gpu = !has_gpu && status->state == STS_COLLECTOR_FAILED;
    sts_examiner_report(
        "cupti", "{'state': <%s>, 'version': <%x>, 'cause': <%*>, 'advice': <%*>, 'detail': <%*>}",
        lacks_gpu ? "no-gpu" : states[status->state].name, (gint64)status->version,
        sts_examiner_text(lacks_gpu ? _("It cannot start without a GPU.")
                                    : states[status->state].cause),
        sts_examiner_text(lacks_gpu ? NULL : states[status->state].advice),
        sts_examiner_text(lacks_gpu ? NULL : status->detail));
}

static void examine_nvrtc(const StsCudaStatus *status) {
    const StsNvrtc *nvrtc = sts_nvrtc_open(status->runtime_version / 1000);
    const char *advice = NULL;
    if (!nvrtc->is_loaded)
        advice = _("Only a script’s own kernels need it. Install it from the CUDA toolkit, version "
                   "12 or 13, or set STS_NVRTC to its libnvrtc.so; it needs no GPU.");
    else if (nvrtc->headers == NULL)
        advice = _("The toolkit’s headers, such as cuda_fp16.h, were not found; set CUDA_HOME.");
    sts_examiner_report("nvrtc",
                        "{'found': <%b>, 'version': <%*>, 'library': <%*>, 'headers': <%*>,"
                        " 'detail': <%*>, 'advice': <%*>}",
                        nvrtc->is_loaded, write_version(1000 * nvrtc->major + 10 * nvrtc->minor),
                        sts_examiner_text(nvrtc->path), sts_examiner_text(nvrtc->headers),
                        sts_examiner_text(nvrtc->detail), sts_examiner_text(advice));
}

static void examine_transports(void) {
    static const char format[] = "{'found': <%b>, 'library': <%*>, 'detail': <%*>, 'advice': <%*>}";
    const StsMpiTable *mpi = sts_libraries_get_mpi(NULL);
    const StsNcclTable *nccl = sts_libraries_get_nccl(NULL);
    const char *for_mpi =
        _("Only runs of several ranks need it. Install stridescope-mpi, or install "
          "Open MPI and build again.");
    const char *for_nccl = _("Only ranks on real GPUs use it, and without it they go through main "
                             "memory and MPI. Install NCCL and build again with CUDA.");
    sts_examiner_report("mpi", format, mpi != NULL,
                        sts_examiner_text(mpi != NULL ? mpi->describe() : NULL),
                        sts_examiner_text(sts_libraries_get_mpi_failure()),
                        sts_examiner_text(mpi != NULL ? NULL : for_mpi));
    sts_examiner_report("nccl", format, nccl != NULL,
                        sts_examiner_text(nccl != NULL ? nccl->describe() : NULL),
                        sts_examiner_text(sts_libraries_get_nccl_failure()),
                        sts_examiner_text(nccl != NULL ? NULL : for_nccl));
}

int sts_examiner_main(StsExamineDepth depth) {
    /* cuBLAS complains on stdout. */
    report_fd = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (depth > STS_EXAMINE_GPUS)
        examine_host();
    bool has_gpu = sts_cuda_start();
    const StsCudaModule *module = sts_cuda_get_module();
    examine_cuda(sts_cuda_probe(), module);
    if (depth > STS_EXAMINE_GPUS && module != NULL)
        examine_cupti(module, has_gpu);
    if (depth > STS_EXAMINE_GPUS)
        examine_nvrtc(sts_cuda_probe());
    if (depth > STS_EXAMINE_GPUS)
        examine_transports();
    if (depth == STS_EXAMINE_AND_TEST && has_gpu)
        sts_self_test_run();
    return EXIT_SUCCESS;
}
