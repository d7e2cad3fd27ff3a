#include "app/worker/kernel/sts-nvrtc.h"

#include <dlfcn.h>
#include <stddef.h>

typedef struct Program *Program;

/* Declared here so that a build without the toolkit can use it too. Each returns 0 on success. */
static struct Api {
    int (*Version)(int *major, int *minor);
    const char *(*GetErrorString)(int result);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *capabilities);
    int (*CreateProgram)(Program *program, const char *source, const char *name, int n_headers,
                         const char *const *headers, const char *const *header_names);
    int (*DestroyProgram)(Program *program);
    int (*AddNameExpression)(Program program, const char *expression);
    int (*CompileProgram)(Program program, int n_options, const char *const *options);
    int (*GetLoweredName)(Program program, const char *expression, const char **symbol);
    int (*GetProgramLogSize)(Program program, size_t *size);
    int (*GetProgramLog)(Program program, char *log);
    int (*GetPTXSize)(Program program, size_t *size);
    int (*GetPTX)(Program program, char *ptx);
    int (*GetCUBINSize)(Program program, size_t *size);
    int (*GetCUBIN)(Program program, char *cubin);
} api;

static StsNvrtc found;

#define FIND(name) ((api.name = (__typeof__(api.name))dlsym(library, "nvrtc" #name)) != NULL)

static bool load(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    found.is_loaded = library != NULL && FIND(Version) && FIND(GetErrorString) &&
                      FIND(GetNumSupportedArchs) && FIND(GetSupportedArchs) &&
                      FIND(CreateProgram) && FIND(DestroyProgram) && FIND(AddNameExpression) &&
                      FIND(CompileProgram) && FIND(GetLoweredName) && FIND(GetProgramLogSize) &&
                      FIND(GetProgramLog) && FIND(GetPTXSize) && FIND(GetPTX) &&
                      FIND(GetCUBINSize) && FIND(GetCUBIN);
    const char *complaint = dlerror();
    if (!found.is_loaded && (library != NULL || g_path_is_absolute(path)))
        found.detail = g_intern_string(complaint);
    return found.is_loaded;
}

/* Returns: (transfer full): the folders in which a toolkit may lie. */
static GStrv list_toolkits(void) {
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]) != NULL)
            g_strv_builder_add(folders, g_getenv(variables[i]));
    g_strv_builder_add_many(folders, "/usr/local/cuda", "/opt/cuda", NULL);
    return g_strv_builder_end(folders);
}

static bool search(int major, GStrv toolkits) {
    g_autofree char *file = g_strdup_printf("libnvrtc.so.%d", major);
    if (load(file))
        return true;
    for (char **toolkit = toolkits; *toolkit != NULL; toolkit++) {
        for (int i = 0; i < 2; i++) {
            g_autofree char *path = g_build_filename(*toolkit, i ? "lib" : "lib64", file, NULL);
            if (g_file_test(path, G_FILE_TEST_EXISTS) && load(path))
                return true;
        }
    }
    return false;
}

static const char *find_headers(const char *toolkit) {
    g_autofree char *folder = g_canonicalize_filename("include", toolkit);
    g_autofree char *header = g_build_filename(folder, "cuda_fp16.h", NULL);
    return g_file_test(header, G_FILE_TEST_EXISTS) ? g_intern_string(folder) : NULL;
}

static void describe(GStrv toolkits) {
    Dl_info library;
    api.Version(&found.major, &found.minor);
    found.detail = NULL;
    found.path = dladdr((void *)api.Version, &library) != 0 ? library.dli_fname : "";
    g_autofree char *own = g_canonicalize_filename(found.path, NULL);
    g_autofree char *beside = g_canonicalize_filename("../..", own);
    found.headers = find_headers(beside);
    for (char **toolkit = toolkits; found.headers == NULL && *toolkit != NULL; toolkit++)
        if (g_path_is_absolute(*toolkit))
            found.headers = find_headers(*toolkit);
    if (found.headers == NULL)
        found.headers = find_headers("/usr");
}

const StsNvrtc *sts_nvrtc_open(int preferred_major) {
    static bool has_tried;
    if (has_tried)
        return &found;
    has_tried = true;
    const char *chosen = g_getenv("STS_NVRTC");
    g_auto(GStrv) toolkits = list_toolkits();
    if (chosen != NULL ? *chosen != '\0' && load(chosen)
                       : (preferred_major > 0 && search(preferred_major, toolkits)) ||
                             search(13, toolkits) || search(12, toolkits))
        describe(toolkits);
    return &found;
}

int sts_nvrtc_choose_capability(int wanted) {
    int count = 0;
    api.GetNumSupportedArchs(&count);
    g_autofree int *known = g_new0(int, count + 1); /* in rising order */
    api.GetSupportedArchs(known);
    while (count > 1 && known[count - 1] > wanted)
        count--;
    return count > 0 ? known[count - 1] : wanted;
}

/* Returns: (transfer full) (nullable) */
static GBytes *take_output(Program program, int (*get_size)(Program, size_t *),
                           int (*get)(Program, char *)) {
    size_t size = 0;
    if (get_size(program, &size) != 0 || size <= 1)
        return NULL;
    char *bytes = g_malloc0(size);
    get(program, bytes);
    return g_bytes_new_take(bytes, size);
}

StsNvrtcResult sts_nvrtc_compile(const char *source, const char *const *expressions,
                                 const char *const *options) {
    Program program = NULL;
    int status = api.CreateProgram(&program, source, STS_NVRTC_SOURCE_NAME, 0, NULL, NULL);
    if (status != 0)
        return (StsNvrtcResult){.log = g_strdup(api.GetErrorString(status))};
    const guint n_expressions = g_strv_length((GStrv)expressions);
    for (guint i = 0; status == 0 && i < n_expressions; i++)
        status = api.AddNameExpression(program, expressions[i]);
    if (status == 0)
        status = api.CompileProgram(program, (int)g_strv_length((GStrv)options), options);

    StsNvrtcResult result = {.symbols = g_new0(char *, n_expressions + 1)};
    for (guint i = 0; status == 0 && i < n_expressions; i++) {
        const char *symbol = NULL;
        status = api.GetLoweredName(program, expressions[i], &symbol);
        result.symbols[i] = g_strdup(symbol);
    }
    g_autoptr(GBytes) log = take_output(program, api.GetProgramLogSize, api.GetProgramLog);
    result.succeeded = status == 0;
    result.log = log != NULL ? g_utf8_make_valid(g_bytes_get_data(log, NULL), -1)
                             : g_strdup(status != 0 ? api.GetErrorString(status) : "");
    if (result.succeeded) {
        result.cubin = take_output(program, api.GetCUBINSize, api.GetCUBIN);
        result.ptx = take_output(program, api.GetPTXSize, api.GetPTX);
    }
    api.DestroyProgram(&program);
    return result;
}

void sts_nvrtc_result_clear(StsNvrtcResult *self) {
    g_free(self->log);
    g_strfreev(self->symbols);
    g_bytes_unref(self->cubin);
    g_bytes_unref(self->ptx);
    *self = (StsNvrtcResult){0};
}
