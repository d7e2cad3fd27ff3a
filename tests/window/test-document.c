#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/core/document/sts-document.h"
#include "app/core/document/sts-draft.h"
#include "app/core/document/sts-text-file.h"
#include "tests/window/sts-scratch.h"

#define BOM "\xEF\xBB\xBF"

static void keep_result(GObject *source, GAsyncResult *result, gpointer slot) {
    *(GAsyncResult **)slot = g_object_ref(result);
}

static void wait_for(gpointer slot) {
    while (*(gpointer *)slot == NULL)
        g_main_context_iteration(NULL, TRUE);
}

static StsDocument *load(const char *path, GError **error) {
    g_autoptr(GAsyncResult) result = NULL;
    sts_document_load_async(path, NULL, keep_result, &result);
    wait_for(&result);
    return sts_document_load_finish(result, error);
}

static gboolean save(StsDocument *document, const char *path, const char *text, GError **error) {
    g_autoptr(GAsyncResult) result = NULL;
    sts_document_save_async(document, path, text, keep_result, &result);
    wait_for(&result);
    return sts_document_save_finish(document, result, error);
}

typedef struct {
    const char *path, *name, *bytes, *text;
    const char *saved; /* after the text became "x\ny\n" */
} FormatCase;

static const FormatCase format_cases[] = {
    {"/document/format/plain", "a.py", "a\nb\n", "a\nb\n", "x\ny\n"},
    {"/document/format/empty", "a.py", "", "", "x\ny\n"},
    {"/document/format/crlf", "a.py", "a\r\nb", "a\nb", "x\r\ny\r\n"},
    {"/document/format/cr", "a.py", "a\rb\r", "a\nb\n", "x\ry\r"},
    {"/document/format/bom", "a.py", BOM "a\n", "a\n", BOM "x\ny\n"},
    {"/document/format/bom-and-crlf", "a.py", BOM "维\r\n", "维\n", BOM "x\r\ny\r\n"},
    {"/document/format/mixed-takes-most", "a.py", "a\nb\r\nc\r\n", "a\nb\nc\n", "x\r\ny\r\n"},
    {"/document/format/chinese-name", "张量 é.py", "a\n", "a\n", "x\ny\n"},
    {"/document/format/latin-1-name", "caf\xE9.py", "a\n", "a\n", "x\ny\n"},
};

static void test_format(gconstpointer data) {
    const FormatCase *c = data;
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_write(scratch, c->name, c->bytes, -1);
    g_autoptr(StsDocument) document = load(path, NULL);
    g_assert_cmpstr(sts_document_get_text(document), ==, c->text);
    g_assert_true(sts_document_differs(document, "x\ny\n"));
    g_assert_true(save(document, path, "x\ny\n", NULL));
    g_assert_cmpstr(sts_scratch_read(scratch, c->name), ==, c->saved);
    g_assert_false(sts_document_differs(document, "x\ny\n"));
}

typedef struct {
    const char *path, *bytes;
    gssize length;
    const char *cause;
} RefusalCase;

static const RefusalCase refusal_cases[] = {
    {"/document/refuse/latin-1", "a\nb\ncaf\xE9\n", -1, "Line 3 is not valid UTF-8"},
    {"/document/refuse/cut-character", "\xE7\xBB", -1, "Line 1 is not valid UTF-8"},
    {"/document/refuse/binary", "PK\0\0", 4, "binary"},
    {"/document/refuse/utf-16", "\xFF\xFEx\0", 4, "UTF-16"},
};

static void assert_refused(const char *path, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_assert_null(load(path, &error));
    g_assert_nonnull(strstr(error->message, cause));
}

static void test_refusal(gconstpointer data) {
    const RefusalCase *c = data;
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    assert_refused(sts_scratch_write(scratch, "a.py", c->bytes, c->length), c->cause);
}

static void test_refuses_what_is_no_script(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    assert_refused(sts_scratch_path(scratch, "missing.py"), "No such file");
    assert_refused(sts_scratch_path(scratch, "."), "folder");
    g_assert_no_errno(mkfifo(sts_scratch_path(scratch, "pipe.py"), 0600));
    assert_refused(sts_scratch_path(scratch, "pipe.py"), "not an ordinary file");
    const char *huge = sts_scratch_write(scratch, "huge.py", "", 0);
    g_assert_no_errno(truncate(huge, STS_TEXT_FILE_MAX_BYTES + 1));
    assert_refused(huge, "at most 4.0");
}

static void test_save_keeps_link_and_mode(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *target = sts_scratch_write(scratch, "target.py", "old\n", -1);
    const char *link = sts_scratch_path(scratch, "link.py");
    g_assert_no_errno(chmod(target, 0770));
    g_assert_no_errno(symlink("target.py", link));
    g_autoptr(StsDocument) document = load(link, NULL);
    g_assert_true(save(document, link, "new\n", NULL));

    struct stat status;
    g_assert_no_errno(stat(target, &status));
    g_assert_cmpint(status.st_mode & ALLPERMS, ==, 0770);
    g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    g_assert_cmpstr(sts_scratch_read(scratch, "target.py"), ==, "new\n");
}

/* A limit on file sizes stands in for a full disk. */
static void test_failed_save_loses_nothing(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_write(scratch, "a.py", "old\n", -1);
    g_autoptr(StsDocument) document = load(path, NULL);
    g_autofree char *text = g_strnfill(8192, 'x');
    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}));
    gboolean saved = save(document, path, text, NULL);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));

    g_assert_false(saved);
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, "old\n");
    g_assert_true(sts_document_differs(document, text));
    g_assert_false(save(document, sts_scratch_path(scratch, "missing/a.py"), text, NULL));
    g_assert_cmpstr(sts_document_get_path(document), ==, path);
}

static void test_last_save_wins(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    g_autoptr(StsDocument) document = sts_document_new("");
    const char *path = sts_scratch_path(scratch, "a.py");
    g_autofree char *slow = g_strnfill(1 << 20, 'x');
    sts_document_save_async(document, path, slow, NULL, NULL);
    g_assert_true(save(document, path, "last\n", NULL));
    g_assert_cmpstr(sts_scratch_read(scratch, "a.py"), ==, "last\n");
}

static void keep_text(StsDocument *document, const char *text, char **slot) {
    g_assert_null(*slot);
    *slot = g_strdup(text);
}

static void test_notices_changes_of_others(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_write(scratch, "a.py", "first\n", -1);
    g_autoptr(StsDocument) document = load(path, NULL);
    g_autofree char *previous = NULL;
    g_signal_connect(document, "changed-on-disk", G_CALLBACK(keep_text), &previous);
    g_assert_true(save(document, path, "ours\n", NULL));
    sts_scratch_write(scratch, "a.py", "theirs\r\n", -1);
    wait_for(&previous);
    g_assert_cmpstr(previous, ==, "ours\n");
    g_assert_cmpstr(sts_document_get_text(document), ==, "theirs\n");

    g_assert_no_errno(g_remove(path));
    while (!sts_document_differs(document, "theirs\n"))
        g_main_context_iteration(NULL, TRUE);
}

static GPtrArray *recover(void) {
    g_autoptr(GAsyncResult) result = NULL;
    sts_draft_recover_async(keep_result, &result);
    wait_for(&result);
    return sts_draft_recover_finish(result);
}

static void assert_recovers(guint count) {
    g_autoptr(GPtrArray) found = recover();
    g_assert_cmpuint(found->len, ==, count);
}

static void test_draft_comes_back_once(void) {
    StsDraft *abandoned = sts_draft_new(), *in_use = sts_draft_new();
    sts_draft_write_async(abandoned, "/a/caf\xE9\n.py", "early", NULL, NULL);
    sts_draft_write_async(abandoned, "/a/caf\xE9\n.py", "维\nlate\n", NULL, NULL);
    sts_draft_write_async(in_use, NULL, "other", NULL, NULL);
    assert_recovers(0);
    sts_draft_free(abandoned);

    g_autoptr(GPtrArray) found = recover();
    g_assert_cmpuint(found->len, ==, 1);
    StsRecovered *recovered = found->pdata[0];
    g_assert_cmpstr(recovered->path, ==, "/a/caf\xE9\n.py");
    g_assert_cmpstr(recovered->text, ==, "维\nlate\n");
    assert_recovers(0);

    sts_draft_discard(recovered->draft);
    sts_draft_discard(in_use);
    sts_draft_free(in_use);
    g_clear_pointer(&found, g_ptr_array_unref);
    assert_recovers(0);
    sts_draft_flush();
}

int main(int argc, char **argv) {
    g_autoptr(StsScratch) state = sts_scratch_new();
    g_setenv("XDG_STATE_HOME", sts_scratch_path(state, "state"), TRUE);
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(format_cases); i++)
        g_test_add_data_func(format_cases[i].path, &format_cases[i], test_format);
    for (gsize i = 0; i < G_N_ELEMENTS(refusal_cases); i++)
        g_test_add_data_func(refusal_cases[i].path, &refusal_cases[i], test_refusal);
    g_test_add_func("/document/refuse/what-is-no-script", test_refuses_what_is_no_script);
    g_test_add_func("/document/save/keeps-link-and-mode", test_save_keeps_link_and_mode);
    g_test_add_func("/document/save/failure-loses-nothing", test_failed_save_loses_nothing);
    g_test_add_func("/document/save/last-wins", test_last_save_wins);
    g_test_add_func("/document/notices-changes-of-others", test_notices_changes_of_others);
    g_test_add_func("/draft/comes-back-once", test_draft_comes_back_once);
    return g_test_run();
}
