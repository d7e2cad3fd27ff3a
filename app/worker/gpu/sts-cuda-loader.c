#include "app/worker/gpu/sts-cuda-loader.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>

#include "app/core/sts-paths.h"
#include "engine/tensor/device/sts-gpus.h"

static const StsCudaModule *module;
static StsCudaStatus status;
static StsCudaPlace (*find_place)(void);

static int64_t get_stream(int gpu) { return sts_gpu_get_stream(sts_gpus_get(gpu)); }

static void *take_memory(int gpu, int64_t n_bytes, void **block, GError **error) {
    StsBlock *taken = *block = sts_gpu_allocate(sts_gpus_get(gpu), n_bytes, error);
    return taken != NULL ? GSIZE_TO_POINTER(taken->address) : NULL;
}

static void return_memory(int gpu, void *block) {
    sts_cache_release(sts_gpus_get(gpu)->cache, block);
}

static bool allows_tf32(void) { return sts_gpu_settings.allows_tf32; }

static bool defers_index_errors(void) { return sts_gpu_settings.pace == STS_PACE_FREE; }

static StsCudaPlace get_place(void) { return find_place ? find_place() : (StsCudaPlace){0}; }

void sts_cuda_set_place_finder(StsCudaPlace (*finder)(void)) { find_place = finder; }

static void give_up(StsCudaState state, const char *detail) {
    status.state = state;
    g_strlcpy(status.detail, detail, sizeof status.detail);
}

static void load(const char *path) {
    static const StsCudaHost host = {
        .version = STS_VERSION,
        .size_of_tables = STS_CUDA_SIZE_OF_TABLES,
        .fail = sts_fail_valist,
        .get_stream = get_stream,
        .take_memory = take_memory,
        .return_memory = return_memory,
        .allows_tf32 = allows_tf32,
        .defers_index_errors = defers_index_errors,
        .get_place = get_place,
    };
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        give_up(STS_CUDA_NO_MODULE, path);
        return;
    }
    /* It is never unloaded: CUDA has threads and handlers of its own. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    StsCudaEntry *open_module = library != NULL ? dlsym(library, STS_CUDA_ENTRY) : NULL;
    if (open_module == NULL)
        give_up(STS_CUDA_BROKEN_MODULE, dlerror());
    else if ((module = open_module(&host)) == NULL)
        give_up(STS_CUDA_BROKEN_MODULE, _("it belongs to another build of Stridescope"));
}

const StsCudaStatus *sts_cuda_probe(void) {
    static bool has_tried;
    if (has_tried)
        return &status;
    has_tried = true;
    const char *chosen = g_getenv("STS_CUDA_MODULE");
    g_autofree char *path = chosen != NULL ? g_strdup(chosen) : sts_paths_dup_cuda_module();
    load(path);
    if (module != NULL)
        module->probe(&status);
    return &status;
}

const StsCudaModule *sts_cuda_get_module(void) { return module; }

bool sts_cuda_start(void) {
    static StsGpuProperties found[STS_MAX_CARDS];
    if (sts_cuda_probe()->state != STS_CUDA_READY)
        return false;
    if (sts_backend_lookup(STS_DEVICE_CUDA) == module->backend)
        return true;
    int n_gpus = MIN(status.n_gpus, STS_MAX_CARDS);
    for (int gpu = 0; gpu < n_gpus; gpu++) {
        g_autoptr(GError) error = NULL;
        if (!module->driver->describe(gpu, &found[gpu], &error)) {
            give_up(STS_CUDA_FAILED, error->message);
            return false;
        }
    }
    sts_gpus_remove_all();
    sts_backend_register(STS_DEVICE_CUDA, module->backend);
    for (int gpu = 0; gpu < n_gpus; gpu++)
        sts_gpus_add_real(found[gpu].name, found[gpu].capacity, module->driver,
                          module->is_emulated);
    return true;
}
