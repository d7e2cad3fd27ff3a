#include "app/worker/kernel/sts-kernel.h"

#include <glib/gi18n-lib.h>

#include "app/worker/gpu/sts-cuda-loader.h"

/* The simulated GPU says that it has this compute capability, and this is such a GPU's limit. */
#define SIMULATED_CAPABILITY 80
#define SIMULATED_SHARED_BYTES (163 << 10)

static gboolean find_capability(const StsGpuDevice *gpu, int *capability, GError **error) {
    StsGpuProperties properties;
    *capability = SIMULATED_CAPABILITY;
    if (gpu->driver == NULL)
        return TRUE;
    if (!gpu->driver->describe(gpu->index, &properties, error))
        return FALSE;
    *capability = 10 * properties.major + properties.minor;
    return TRUE;
}

static void add_option(GStrvBuilder *options, const char *flag, const char *value) {
    g_autofree char *option = g_strconcat(flag, value, NULL);
    g_strv_builder_add(options, option);
}

static GStrv list_options(const StsKernelRequest *request, const StsNvrtc *nvrtc, int capability) {
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_autofree char *usual = g_strdup_printf("%d", sts_nvrtc_choose_capability(capability));
    add_option(options, "--gpu-architecture=sm_",
               request->capability ? request->capability : usual);
    /* Its cache starts the driver, which a confined run must not, and writes files. */
    if (100 * nvrtc->major + nvrtc->minor >= 1209)
        g_strv_builder_add(options, "--no-cache");
    if (nvrtc->headers != NULL)
        add_option(options, "-I", nvrtc->headers);
    for (int i = 0; request->include_folders != NULL && request->include_folders[i] != NULL; i++)
        add_option(options, "-I", request->include_folders[i]);
    if (request->options != NULL)
        g_strv_builder_addv(options, (const char **)request->options);
    /* PyTorch compiles with these, so code that needs what they take away must fail here too. */
    g_strv_builder_add_many(options, "-D__CUDA_NO_HALF_OPERATORS__",
                            "-D__CUDA_NO_HALF_CONVERSIONS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
                            "-D__CUDA_NO_HALF2_OPERATORS__", NULL);
    return g_strv_builder_end(options);
}

static void compile(StsUserKernel *self) {
    const char *const *options = (const char *const *)self->options;
    g_autofree char *probe = sts_kernel_probe_dup_code();
    g_autofree char *expression = sts_kernel_probe_dup_expression(self->name);
    g_autofree char *probed = g_strconcat(self->source, "\n", probe, NULL);
    self->compiled =
        sts_nvrtc_compile(probed, (const char *[]){self->name, expression, NULL}, options);
    if (self->compiled.succeeded) {
        sts_kernel_signature_correct(&self->signature, self->compiled.symbols[1]);
        return;
    }
    /* A mistake in the source spreads to the probe, of which the user should hear nothing. */
    sts_nvrtc_result_clear(&self->compiled);
    self->compiled = sts_nvrtc_compile(self->source, (const char *[]){self->name, NULL}, options);
}

static gboolean fail_on_name(const StsUserKernel *self, GError **error) {
    return sts_fail(error, STS_ERROR_INVALID,
                    _("the source has no kernel called “%s”; give the name of one __global__ "
                      "function, with its arguments if it is a template"),
                    self->name);
}

/* What the compiler says of the name follows from the other errors, if there are any. */
static gboolean sift_errors(const StsUserKernel *self, GArray *complaints, GError **error) {
    bool is_name_wrong = false;
    for (guint i = complaints->len; i-- > 0;) {
        if (g_array_index(complaints, StsComplaint, i).is_about_name) {
            g_array_remove_index(complaints, i);
            is_name_wrong = true;
        }
    }
    if (complaints->len > 0 && g_array_index(complaints, StsComplaint, 0).is_error)
        return FALSE;
    return is_name_wrong ? fail_on_name(self, error)
                         : sts_fail(error, STS_ERROR_INVALID, _("NVRTC cannot compile %s: %s"),
                                    self->name, g_strstrip(self->compiled.log));
}

static gboolean do_without_compiler(const StsUserKernel *self, const StsGpuDevice *gpu,
                                    GError **error) {
    if (gpu->driver != NULL)
        return sts_fail(error, STS_ERROR_DEVICE,
                        _("NVRTC, which compiles kernels, cannot be loaded; “stridescope doctor” "
                          "says what to install"));
    return self->signature.is_named || fail_on_name(self, error);
}

StsUserKernel *sts_kernel_new(const StsKernelRequest *request, const StsGpuDevice *gpu,
                              GArray **complaints, GError **error) {
    g_autoptr(StsUserKernel) self = g_new0(StsUserKernel, 1);
    self->source = g_strdup(request->source);
    self->name = g_strdup(request->name);
    self->signature = sts_kernel_signature_read(self->source, self->name);
    const StsNvrtc *nvrtc =
        sts_nvrtc_open(gpu->driver != NULL ? sts_cuda_probe()->runtime_version / 1000 : 0);
    if (!nvrtc->is_loaded)
        return do_without_compiler(self, gpu, error) ? g_steal_pointer(&self) : NULL;
    int capability;
    if (!find_capability(gpu, &capability, error))
        return NULL;
    self->options = list_options(request, nvrtc, capability);
    compile(self);
    *complaints = sts_kernel_log_parse(self->compiled.log);
    bool is_ready = self->compiled.succeeded
                        ? gpu->driver == NULL || sts_kernel_load(self, gpu, error) != NULL
                        : sift_errors(self, *complaints, error);
    return is_ready ? g_steal_pointer(&self) : NULL;
}

/* Its code stays on the GPUs, where launches may still be waiting. */
void sts_kernel_free(StsUserKernel *self) {
    g_free(self->source);
    g_free(self->name);
    g_strfreev(self->options);
    sts_kernel_signature_clear(&self->signature);
    sts_nvrtc_result_clear(&self->compiled);
    g_free(self);
}

static const void *get_data(GBytes *bytes) {
    return bytes != NULL ? g_bytes_get_data(bytes, NULL) : NULL;
}

StsLoadedKernel *sts_kernel_load(StsUserKernel *self, const StsGpuDevice *gpu, GError **error) {
    const StsUserKernelApi *kernels = sts_cuda_get_module()->user_kernels;
    if (self->loaded[gpu->index] != NULL)
        return self->loaded[gpu->index];
    const StsKernelCode code = {get_data(self->compiled.cubin),
                                get_data(self->compiled.ptx),
                                self->compiled.symbols[0],
                                self->source,
                                self->name,
                                (const char *const *)self->options};
    StsLoadedKernel *loaded = kernels->load(gpu->index, &code, error);
    if (loaded == NULL ||
        (self->shared_allowance >= STS_USUAL_SHARED_BYTES &&
         !kernels->allow_shared(gpu->index, loaded, self->shared_allowance, error)))
        return NULL;
    return self->loaded[gpu->index] = loaded;
}

gboolean sts_kernel_allow_shared(StsUserKernel *self, const StsGpuDevice *gpu, int64_t n_bytes,
                                 GError **error) {
    if (gpu->driver == NULL && n_bytes > SIMULATED_SHARED_BYTES)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("%lld bytes of shared memory are too many; a block of the simulated GPU "
                          "has %d"),
                        STS_LL(n_bytes), SIMULATED_SHARED_BYTES);
    for (int index = 0; n_bytes >= STS_USUAL_SHARED_BYTES && index < STS_MAX_CARDS; index++)
        if (self->loaded[index] != NULL && !sts_cuda_get_module()->user_kernels->allow_shared(
                                               index, self->loaded[index], n_bytes, error))
            return FALSE;
    self->shared_allowance = n_bytes;
    return TRUE;
}
