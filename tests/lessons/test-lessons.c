/* Every built-in lesson against what it printed in real PyTorch; see the script `record`. */
#include <locale.h>

#include "app/core/lesson/sts-lessons.h"
#include "app/core/sts-paths.h"
#include "app/core/sts-session.h"
#include "engine/explain/cells/sts-cells.h"
#include "engine/explain/cells/sts-exercises.h"
#include "engine/record/profile/sts-profile.h"

#define BLANK "\nanswer = ..."

static StsSession *session;

static GStrv read_case(const StsLesson *lesson, const char *suffix, const char *separator) {
    g_autofree char *stem = g_strndup(lesson->name, strlen(lesson->name) - strlen(".py"));
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "lessons/cases", name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return g_strsplit(g_strchomp(text), separator, -1);
}

/* Returns: (transfer full): @script, answered so that each exercise should end up in @state. */
static char *answer(const StsLesson *lesson, const char *script, StsExerciseState state) {
    g_auto(GStrv) lines = read_case(lesson, ".answers", "\n");
    GString *text = g_string_new(script);
    for (char **line = lines; state != STS_EXERCISE_UNANSWERED && *line != NULL; line++) {
        g_auto(GStrv) pair = g_strsplit(*line, "  # not ", 2);
        g_autofree char *filled =
            g_strconcat("\nanswer = ", pair[state == STS_EXERCISE_WRONG], NULL);
        g_assert_cmpuint(g_string_replace(text, BLANK, filled, 1), ==, 1);
    }
    return g_string_free(text, FALSE);
}

/* Returns: (transfer full): the recording of a live run, whose exercises must all be in @state. */
static StsRecording *run_answered(const StsLesson *lesson, const char *script,
                                  StsExerciseState state) {
    g_autofree char *text = answer(lesson, script, state);
    sts_session_run(session, &(StsRunOptions){.text = text, .time_limit_ms = 60000});
    while (sts_session_is_running(session))
        g_main_context_iteration(NULL, TRUE);
    StsRecording *recording = sts_session_get_recording(session);
    const StsErrorRecord *error = sts_recording_get_error(recording);
    g_assert_cmpstr(error != NULL ? error->traceback : NULL, ==, NULL);
    g_assert_cmpint(sts_recording_get_ending(recording), ==, STS_ENDING_FINISHED);
    g_autoptr(GPtrArray) exercises = sts_exercises_judge(recording);
    g_assert_cmpuint(exercises->len, >=, 2);
    for (guint i = 0; i < exercises->len; i++) {
        const StsExercise *exercise = exercises->pdata[i];
        g_assert_cmpint(exercise->number, ==, i + 1);
        g_assert_cmpint(exercise->state, ==, state);
        g_assert_cmpstr(exercise->message, !=, "");
    }
    return sts_recording_ref(recording);
}

/* Returns: (transfer full): what the script printed, without the notices of a simulated GPU. */
static char *drop_notices(const StsRecording *recording, const char *source) {
    const char *output = sts_recording_get_output(recording);
    bool uses_gpu = strstr(source, "\"cuda\"") != NULL;
    g_assert_cmpint(sts_recording_get_profile_info(recording)->simulated, ==, uses_gpu);
    g_assert_cmpint(g_str_has_prefix(output, "stridescope: "), ==, uses_gpu);
    g_autoptr(GRegex) notice = g_regex_new("^stridescope: .*\n", G_REGEX_MULTILINE, 0, NULL);
    return uses_gpu ? g_regex_replace(notice, output, -1, 0, "", 0, NULL) : g_strdup(output);
}

static void test_live_runs(gconstpointer data) {
    const StsLesson *lesson = data;
    g_autofree char *source = sts_lesson_dup_source(lesson->name);
    g_auto(GStrv) expected = read_case(lesson, ".expected", "----");
    g_assert_cmpuint(g_strv_length(expected), ==, STS_EXERCISE_WRONG + 2);
    for (StsExerciseState state = 0; state <= STS_EXERCISE_WRONG; state++) {
        g_autoptr(StsRecording) recording = run_answered(lesson, source, state);
        g_autofree char *printed = drop_notices(recording, source);
        g_assert_cmpstr(printed, ==, expected[state] + (state > 0));
        /* A step inside a check would draw the answer. */
        g_autoptr(GPtrArray) exercises = sts_exercises_find(source);
        for (guint i = 0; i < exercises->len; i++)
            for (int j = 0; j < sts_recording_get_n_steps(recording); j++)
                g_assert_cmpint(sts_recording_get_step(recording, j)->frames[0].span.line, !=,
                                ((StsExercise *)exercises->pdata[i])->line);
    }
}

static void test_plain_run(gconstpointer data) {
    const StsLesson *lesson = data;
    g_autofree char *path =
        g_test_build_filename(G_TEST_DIST, "../data/lessons", lesson->name, NULL);
    const char *argv[] = {g_getenv("STS_TEST_PROGRAM"), "run", path, NULL};
    g_autofree char *output = NULL;
    g_assert_true(
        g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &output, NULL, NULL, NULL));
    g_auto(GStrv) expected = read_case(lesson, ".expected", "----");
    g_assert_cmpstr(output, ==, expected[0]);
}

static char *describe_steps(const StsRecording *recording) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        g_autofree char *code =
            sts_recording_dup_text(recording, &sts_recording_get_step(recording, i)->span);
        g_string_append_printf(text, "%s\n", code);
    }
    return g_string_free(text, FALSE);
}

static void test_chinese(gconstpointer data) {
    const StsLesson *lesson = data;
    g_autofree char *source = sts_lesson_dup_source(lesson->name);
    g_autofree char *script = sts_lesson_dup_script(lesson->name);
    g_assert_false(g_str_is_ascii(lesson->title));
    g_assert_false(g_str_is_ascii(lesson->summary));
    g_autoptr(GPtrArray) english_cells = sts_cells_parse(source);
    g_autoptr(GPtrArray) cells = sts_cells_parse(script);
    g_assert_cmpuint(cells->len, ==, english_cells->len);
    for (guint i = 0; i < cells->len; i++)
        g_assert_false(g_str_is_ascii(((StsCell *)cells->pdata[i])->prose));

    g_autoptr(StsRecording) english = run_answered(lesson, source, STS_EXERCISE_WRONG);
    g_autoptr(StsRecording) chinese = run_answered(lesson, script, STS_EXERCISE_WRONG);
    g_autofree char *english_steps = describe_steps(english), *steps = describe_steps(chinese);
    g_assert_cmpstr(steps, ==, english_steps);
    g_autoptr(GPtrArray) exercises = sts_exercises_judge(chinese);
    for (guint i = 0; i < exercises->len; i++)
        g_assert_false(g_str_is_ascii(((StsExercise *)exercises->pdata[i])->message));
}

static void test_all_are_built_in(gconstpointer lessons) {
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "../data/lessons", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    guint count = 0;
    for (const char *name; (name = g_dir_read_name(files)) != NULL;)
        count += g_str_has_suffix(name, ".py");
    g_assert_cmpuint(((const GPtrArray *)lessons)->len, ==, count);
    g_assert_null(sts_lesson_dup_script("absent.py"));
    g_autoptr(GPtrArray) examples = sts_examples_list();
    for (guint i = 0; i < examples->len; i++) {
        g_autofree char *script = sts_lesson_dup_script(((StsLesson *)examples->pdata[i])->name);
        g_assert_nonnull(strstr(script, "backward()"));
    }
}

static void add(const StsLesson *lesson, const char *kind, GTestDataFunc test) {
    g_autofree char *path = g_strdup_printf("/lessons/%s/%s", lesson->name, kind);
    g_test_add_data_func(path, lesson, test);
}

int main(int argc, char **argv) {
    g_setenv("LANGUAGE", "zh_CN", TRUE);
    g_test_init(&argc, &argv, NULL);
    /* Some C libraries translate nothing in the C.UTF-8 locale. */
    if (setlocale(LC_ALL, "zh_CN.UTF-8") == NULL && setlocale(LC_ALL, "en_US.UTF-8") == NULL)
        (void)setlocale(LC_ALL, "C.UTF-8");
    sts_paths_bind_translations();
    g_autoptr(GPtrArray) lessons = sts_lessons_list();
    g_test_add_data_func("/lessons/all-are-built-in", lessons, test_all_are_built_in);
    for (guint i = 0; i < lessons->len; i++) {
        add(lessons->pdata[i], "live-runs", test_live_runs);
        add(lessons->pdata[i], "plain-run", test_plain_run);
        add(lessons->pdata[i], "chinese", test_chinese);
    }
    session = sts_session_new();
    int status = g_test_run();
    g_object_unref(session);
    return status;
}
