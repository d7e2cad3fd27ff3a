/* Each way of saving is cut short, by a full disk and by the death of its process, at random
 * points. The file must then hold all of the old version or all of the new. Saving happens in a
 * child. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "app/core/document/sts-draft.h"
#include "app/core/document/sts-text-file.h"
#include "engine/formats/sts-chrome-writer.h"
#include "engine/formats/sts-replace.h"
#include "engine/formats/tensors/sts-tensor-export.h"
#include "engine/formats/trace/sts-trace.h"
#include "tests/break/break-cases.h"
#include "tests/worker/sts-script-support.h"

#define N_ITEMS 600
#define N_CUTS (g_test_thorough() ? 100 : 2)
#define PAGE_BYTES 4096
#define NO_OWN_DISK 77

typedef struct {
    const char *name;
    /* Versions 0 and 1 differ all through, and take some pages. */
    bool (*save)(const char *path, int version);
} Saver;

static char *dup_text(int version) { return g_strnfill((gsize)N_ITEMS * 20, "ab"[version]); }

static bool save_script(const char *path, int version) {
    g_autofree char *text = dup_text(version);
    return sts_text_file_write(path, text, (StsTextFormat){0}, NULL);
}

static bool save_bytes(const char *path, int version) {
    g_autofree char *text = dup_text(version);
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return sts_replace_with_bytes(path, bytes, NULL);
}

static StsRecording *make_recording(int version) {
    g_autoptr(GString) json = g_string_new("[");
    for (int i = 0; i < N_ITEMS; i++)
        g_string_append_printf(json, "{\"ph\": \"X\", \"name\": \"%x\", \"ts\": %d, \"dur\": 1},",
                               (guint)(i + version * N_ITEMS) * 2654435761U, i);
    const StsOpenOptions options = {0};
    g_autoptr(StsStream) stream = sts_stream_new(json->str, json->len, &options);
    return sts_trace_read(stream, &(int){0}, NULL);
}

static bool save_trace(const char *path, int version) {
    g_autoptr(StsRecording) recording = make_recording(version);
    return sts_chrome_trace_save(recording, path, NULL);
}

static bool save_tensor(const char *path, int version) {
    double values[N_ITEMS * 2];
    for (int i = 0; i < N_ITEMS * 2; i++)
        values[i] = i / 7.0 + version;
    g_auto(StsExportTensor) tensor = {g_strdup("x"), sts_element_for_dtype(STS_FLOAT64),
                                      .storage = g_bytes_new(values, sizeof values)};
    sts_layout_init(&tensor.layout, 2, (int64_t[]){N_ITEMS, 2});
    StsExportFormat format;
    return sts_export_format_from_path(path, &format) &&
           sts_tensors_export(&tensor, 1, format, path, NULL);
}

static void keep_result(GObject *source, GAsyncResult *result, gpointer place) {
    *(GAsyncResult **)place = g_object_ref(result);
}

static void await(GAsyncResult *const *result) {
    while (*result == NULL)
        g_main_context_iteration(NULL, TRUE);
}

static bool save_recording(const char *path, int version) {
    static StsSession *session;
    session = session != NULL ? session : sts_session_new();
    g_autoptr(StsRecording) recording = make_recording(version);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GAsyncResult) result = NULL;
    sts_session_save_async(session, recording, file, NULL, keep_result, &result);
    await(&result);
    return sts_session_save_finish(session, result, NULL);
}

static char *dup_contents(const char *path, gsize *length) {
    char *contents = NULL;
    g_file_get_contents(path, &contents, length, NULL);
    return contents;
}

/* Takes up the draft that an earlier child left, as the next window does. */
static bool save_draft(const char *path, int version) {
    g_autoptr(GAsyncResult) result = NULL;
    sts_draft_recover_async(keep_result, &result);
    await(&result);
    g_autoptr(GPtrArray) found = sts_draft_recover_finish(result);
    g_assert_cmpuint(found->len, ==, 1);
    g_autofree char *text = dup_text(version);
    g_clear_object(&result);
    sts_draft_write_async(((StsRecovered *)found->pdata[0])->draft, NULL, text, keep_result,
                          &result);
    await(&result);
    g_clear_pointer(&found, g_ptr_array_unref);
    sts_draft_flush();
    return sts_draft_write_finish(result, NULL);
}

static const Saver savers[] = {
    {"a.py", save_script},         {"stridescope/drafts/a.draft", save_draft},
    {"a.stscope", save_recording}, {"a.svg", save_bytes},
    {"a.json", save_trace},        {"a.json.gz", save_trace},
    {"a.npy", save_tensor},        {"a.safetensors", save_tensor},
    {"a.csv", save_tensor},        {"a.pt", save_tensor},
};

typedef struct {
    const Saver *saver;
    const char *path;
    char *versions[2];
    gsize lengths[2];
} Fixture;

static pid_t start_child(void) {
    (void)fflush(NULL);
    pid_t child = fork();
    g_assert_cmpint(child, >=, 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        g_setenv("XDG_STATE_HOME", sts_test_get_path("."), TRUE);
        /* The test's own report must not meet a limit on the size of files. */
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    }
    return child;
}

/* Returns: its exit status, or minus the signal that ended it. */
static int wait_for(pid_t child) {
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static int save_apart(const Fixture *f, int version, rlim_t room, sighandler_t at_the_limit) {
    pid_t child = start_child();
    if (child != 0)
        return wait_for(child);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    (void)signal(SIGXFSZ, at_the_limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
    _exit(!f->saver->save(f->path, version));
}

static bool holds(const Fixture *f, int version) {
    gsize length = 0;
    g_autofree char *contents = dup_contents(f->path, &length);
    return length == f->lengths[version] && memcmp(contents, f->versions[version], length) == 0;
}

static int count_neighbours(const Fixture *f) {
    g_autofree char *folder = g_path_get_dirname(f->path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(entries) != NULL)
        count++;
    return count;
}

static void set_up(Fixture *f, gconstpointer saver) {
    *f = (Fixture){saver, sts_test_get_path(((const Saver *)saver)->name)};
    sts_test_write(f->saver->name, "\n");
    for (int version = 1; version >= 0; version--) {
        g_assert_cmpint(save_apart(f, version, RLIM_INFINITY, SIG_DFL), ==, 0);
        f->versions[version] = dup_contents(f->path, &f->lengths[version]);
        g_test_queue_free(f->versions[version]);
    }
    g_assert_false(holds(f, 1));
    g_assert_cmpuint(f->lengths[1], >, PAGE_BYTES);
}

/* A limit on the size of files fails a write at a chosen byte, or with SIGXFSZ ends the process. */
static void cut_at_bytes(const Fixture *f) {
    for (int i = 0; i < N_CUTS; i++) {
        rlim_t room = i == 0 ? f->lengths[1] - 1 : (rlim_t)g_test_rand_int_range(0, PAGE_BYTES);
        int n_neighbours = count_neighbours(f);
        g_assert_cmpint(save_apart(f, 1, room, SIG_IGN), ==, 1);
        g_assert_cmpint(count_neighbours(f), ==, n_neighbours);
        g_assert_cmpint(save_apart(f, 1, room, SIG_DFL), ==, -SIGXFSZ);
        g_assert_true(holds(f, 0));
    }
}

G_NORETURN static void save_until_killed(const Fixture *f) {
    for (int version = 1;; version = !version)
        g_assert_true(f->saver->save(f->path, version));
}

static void kill_at_moments(const Fixture *f) {
    for (int i = 0; i < N_CUTS; i++) {
        pid_t child = start_child();
        if (child == 0)
            save_until_killed(f);
        g_usleep((gulong)g_test_rand_int_range(0, 20000));
        kill(child, SIGKILL);
        g_assert_cmpint(wait_for(child), ==, -SIGKILL);
        g_assert_true(holds(f, 0) || holds(f, 1));
    }
}

static void test_cut_short(Fixture *f, gconstpointer saver) {
    cut_at_bytes(f);
    kill_at_moments(f);
}

static bool write_setting(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

/* Lays a small file system over @folder, which only this process sees. */
static bool mount_own_disk(const char *folder) {
    g_autofree char *user = g_strdup_printf("0 %u 1", getuid());
    g_autofree char *group = g_strdup_printf("0 %u 1", getgid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", user) &&
           write_setting("/proc/self/gid_map", group) &&
           mount("none", folder, "tmpfs", 0, "size=1m") == 0;
}

static G_NORETURN void save_on_full_disk(const Fixture *f) {
    if (!mount_own_disk(sts_test_get_path(".")))
        _exit(NO_OWN_DISK);
    sts_test_write(f->saver->name, "\n");
    g_assert_true(f->saver->save(f->path, 0));
    int filler = open(sts_test_get_path("filler"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    static const char page[PAGE_BYTES];
    while (write(filler, page, sizeof page) > 0)
        continue;
    g_assert_no_errno(ftruncate(filler, lseek(filler, 0, SEEK_END) - PAGE_BYTES));
    g_assert_false(f->saver->save(f->path, 1));
    g_assert_true(holds(f, 0));
    g_assert_no_errno(ftruncate(filler, 0));
    g_assert_true(f->saver->save(f->path, 1) && holds(f, 1));
    _exit(0);
}

static void test_full_disk(Fixture *f, gconstpointer saver) {
    pid_t child = start_child();
    if (child == 0)
        save_on_full_disk(f);
    int status = wait_for(child);
    if (status == NO_OWN_DISK)
        g_test_skip("This user may not make a mount namespace");
    else
        g_assert_cmpint(status, ==, 0);
}

static void test_what_is_replaced(void) {
    const char *link = sts_test_get_path("link"), *target = sts_test_get_path("target");
    g_assert_no_errno(symlink("target", link));
    g_assert_true(save_bytes(link, 0));
    g_assert_no_errno(chmod(target, 0662));
    g_assert_true(save_bytes(link, 1));
    struct stat status;
    g_assert_true(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
    g_assert_true(stat(target, &status) == 0 && (status.st_mode & ACCESSPERMS) == 0662);
    g_assert_cmpint(*sts_test_read("target"), ==, 'b');

    g_autofree char *longest_name = g_strnfill(NAME_MAX, 'n');
    g_assert_true(save_bytes(sts_test_get_path(longest_name), 0));

    const char *pipe_path = sts_test_get_path("pipe");
    g_assert_no_errno(mkfifo(pipe_path, 0600));
    int reader = open(pipe_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char first = 0;
    g_assert_true(save_bytes(pipe_path, 0) && read(reader, &first, 1) == 1 && first == 'a');
    close(reader);
}

void add_save_tests(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(savers); i++) {
        g_autofree char *name = g_path_get_basename(savers[i].name);
        g_autofree char *cut = g_strconcat("/save/cut-short/", name, NULL);
        g_autofree char *full = g_strconcat("/save/full-disk/", name, NULL);
        g_test_add(cut, Fixture, &savers[i], set_up, test_cut_short, NULL);
        g_test_add(full, Fixture, &savers[i], set_up, test_full_disk, NULL);
    }
    g_test_add_func("/save/what-is-replaced", test_what_is_replaced);
}
