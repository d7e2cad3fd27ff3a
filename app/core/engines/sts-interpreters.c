#include "app/core/engines/sts-interpreters.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_LEVELS_UP 4
/* A script may lie beside a million pictures. */
#define MAX_NAMES_READ 2000

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_names(const char *folder, const char *prefix, int most) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir != NULL && most-- > 0 && (name = g_dir_read_name(dir)) != NULL;)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* From a name such as "torch-2.10.0+cpu.dist-info" or "torch-2.3.1-py3.11.egg-info". */
static char *find_torch(const char *packages) {
    g_autoptr(GPtrArray) names = list_names(packages, "torch-", G_MAXINT);
    for (guint i = 0; i < names->len; i++) {
        char *version = (char *)names->pdata[i] + strlen("torch-");
        if (!g_ascii_isdigit(*version) || !g_str_has_suffix(version, "-info"))
            continue;
        *strrchr(version, '.') = '\0';
        return g_utf8_make_valid(version, (gssize)strcspn(version, "-"));
    }
    return NULL;
}

static void look_at_libraries(StsInterpreter *self, const char *prefix) {
    g_autofree char *lib = g_build_filename(prefix, "lib", NULL);
    g_autoptr(GPtrArray) names = list_names(lib, "python3.", G_MAXINT);
    for (guint i = 0; i < names->len && self->torch_version == NULL; i++) {
        const char *name = names->pdata[i];
        g_autofree char *folder = g_build_filename(lib, name, NULL);
        g_autofree char *own = g_build_filename(folder, "site-packages", NULL);
        /* Conda links python3.1 to python3.11. */
        if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_free(self->python_version);
        self->python_version = g_utf8_make_valid(name + strlen("python"), -1);
        self->torch_version = find_torch(own);
    }
}

/* The system's Python sees what pip and the distribution put elsewhere. */
static void look_at_shared_packages(StsInterpreter *self) {
    char *folders[] = {
        g_strdup_printf("%s/.local/lib/python%s/site-packages", g_get_home_dir(),
                        self->python_version),
        g_strdup_printf("/usr/local/lib/python%s/dist-packages", self->python_version),
        g_strdup_printf("/usr/lib64/python%s/site-packages", self->python_version),
        g_strdup("/usr/lib/python3/dist-packages"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (self->torch_version == NULL)
            self->torch_version = find_torch(folders[i]);
        g_free(folders[i]);
    }
}

StsInterpreter *sts_interpreter_inspect(const char *path) {
    StsInterpreter *self = g_new0(StsInterpreter, 1);
    g_autofree char *bin = g_path_get_dirname(path);
    g_autofree char *prefix = g_path_get_dirname(bin);
    bool is_system = g_str_equal(prefix, "/usr") || g_str_equal(prefix, "/");
    self->path = g_strdup(path);
    self->name = g_filename_display_basename(is_system ? path : prefix);
    self->exists = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    look_at_libraries(self, prefix);
    if (is_system && self->python_version != NULL)
        look_at_shared_packages(self);
    return self;
}

void sts_interpreter_free(StsInterpreter *self) {
    g_free(self->path);
    g_free(self->name);
    g_free(self->python_version);
    g_free(self->torch_version);
    g_free(self);
}

static void add_program(GPtrArray *found, const char *path) {
    g_autofree char *bin = g_path_get_dirname(path);
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *other = g_path_get_dirname(((StsInterpreter *)found->pdata[i])->path);
        if (g_str_equal(bin, other))
            return;
    }
    if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(found, sts_interpreter_inspect(path));
}

/* @prefix: (nullable) */
static void add_environment(GPtrArray *found, const char *prefix) {
    if (prefix == NULL || !g_path_is_absolute(prefix))
        return;
    g_autofree char *path = g_build_filename(prefix, "bin", "python", NULL);
    add_program(found, path);
}

/* What another user left in a shared folder such as /tmp is not to become the default. */
static bool is_own_environment(const char *prefix) {
    g_autofree char *virtual = g_build_filename(prefix, "pyvenv.cfg", NULL);
    g_autofree char *conda = g_build_filename(prefix, "conda-meta", NULL);
    struct stat facts;
    return (access(virtual, F_OK) == 0 || access(conda, F_OK) == 0) && lstat(prefix, &facts) == 0 &&
           (facts.st_uid == getuid() || facts.st_uid == 0);
}

static void add_environments_in(GPtrArray *found, const char *folder) {
    static const char *const usual[] = {".venv", "venv", ".pixi/envs/default"};
    g_autoptr(GPtrArray) names = list_names(folder, "", MAX_NAMES_READ);
    for (guint i = 0; i < G_N_ELEMENTS(usual); i++)
        g_ptr_array_insert(names, (int)i, g_strdup(usual[i]));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *prefix = g_build_filename(folder, names->pdata[i], NULL);
        if (is_own_environment(prefix))
            add_environment(found, prefix);
    }
}

static void add_registered(GPtrArray *found) {
    g_autofree char *list = g_build_filename(g_get_home_dir(), ".conda", "environments.txt", NULL);
    g_autofree char *wrapped = g_build_filename(g_get_home_dir(), ".virtualenvs", NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(list, &text, NULL, NULL) ? text : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        add_environment(found, g_strstrip(*line));
    add_environments_in(found, wrapped);
}

static int put_torch_first(const void *a, const void *b) {
    const StsInterpreter *first = *(StsInterpreter *const *)a,
                         *second = *(StsInterpreter *const *)b;
    return (first->torch_version == NULL) - (second->torch_version == NULL);
}

GPtrArray *sts_interpreters_find(const char *script) {
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)sts_interpreter_free);
    add_environment(found, g_getenv("VIRTUAL_ENV"));
    add_environment(found, g_getenv("CONDA_PREFIX"));
    g_autofree char *place = script != NULL ? g_canonicalize_filename(script, NULL) : NULL;
    for (int level = 0; place != NULL && level < MAX_LEVELS_UP; level++) {
        g_autofree char *inner = place;
        place = g_path_get_dirname(inner);
        add_environments_in(found, place);
        if (g_str_equal(place, g_get_home_dir()))
            break;
    }
    add_registered(found);
    g_autofree char *usual = g_find_program_in_path("python3");
    if (usual != NULL)
        add_program(found, usual);
    g_ptr_array_sort(found, put_torch_first);
    return found;
}

static void run_in_thread(GTaskThreadFunc work, const char *path, GCancellable *cancellable,
                          GAsyncReadyCallback callback, gpointer data) {
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);
    g_task_set_task_data(task, g_strdup(path), g_free);
    g_task_run_in_thread(task, work);
}

static void inspect(GTask *task, gpointer source, gpointer path, GCancellable *cancellable) {
    if (!g_task_return_error_if_cancelled(task))
        g_task_return_pointer(task, sts_interpreter_inspect(path),
                              (GDestroyNotify)sts_interpreter_free);
}

void sts_interpreter_inspect_async(const char *path, GCancellable *cancellable,
                                   GAsyncReadyCallback callback, gpointer data) {
    run_in_thread(inspect, path, cancellable, callback, data);
}

StsInterpreter *sts_interpreter_inspect_finish(GAsyncResult *result) {
    return g_task_propagate_pointer(G_TASK(result), NULL);
}

static void find(GTask *task, gpointer source, gpointer script, GCancellable *cancellable) {
    g_task_return_pointer(task, sts_interpreters_find(script), (GDestroyNotify)g_ptr_array_unref);
}

void sts_interpreters_find_async(const char *script, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer data) {
    run_in_thread(find, script, cancellable, callback, data);
}

GPtrArray *sts_interpreters_find_finish(GAsyncResult *result) {
    return g_task_propagate_pointer(G_TASK(result), NULL);
}
