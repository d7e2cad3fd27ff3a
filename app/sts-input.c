#include "app/sts-input.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "app/core/gpu/sts-examination.h"
#include "app/core/sts-session.h"
#include "app/sts-options.h"
#include "app/sts-terminal.h"
#include "engine/formats/sts-open.h"
#include "engine/record/sts-reader.h"
#include "engine/record/sts-source.h"

#define DEFAULT_TIME_LIMIT 10.0
#define MAX_TIME_LIMIT 1e6
#define MAX_SCRIPT_BYTES (16 << 20)
#define READ_BYTES (1 << 16)

void sts_input_clear(StsInput *self) {
    g_clear_pointer(&self->text, g_free);
    g_clear_pointer(&self->values, sts_values_unref);
    g_clear_pointer(&self->recording, sts_recording_unref);
    sts_engine_options_clear(&self->engine);
}

void sts_input_add_options(StsInput *self, GOptionContext *context) {
    const GOptionEntry entries[] = {
        {"trust", 0, 0, G_OPTION_ARG_NONE, &self->is_trusted,
         N_("Run a script as freely as python would, not confined"), NULL},
        {"time-limit", 0, 0, G_OPTION_ARG_DOUBLE, &self->time_limit,
         N_("How long a confined script may take (10 by default)"), N_("SECONDS")},
        {NULL},
    };
    self->time_limit = DEFAULT_TIME_LIMIT;
    sts_options_add(context, entries);
    sts_engine_options_add_to(&self->engine, context);
}

/* Returns: 0 or an errno. A file that is no recording is not read past a script's length. */
static int read_file(const char *path, GString *contents) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    char chunk[READ_BYTES];
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0) {
        g_string_append_len(contents, chunk, length);
        if (contents->len > MAX_SCRIPT_BYTES &&
            !sts_bytes_are_recording(contents->str, contents->len))
            break;
    }
    int failure = length < 0 ? errno : length > 0 ? EFBIG : 0;
    close(fd);
    return failure;
}

static gboolean load_recording(StsInput *self, GError **error) {
    self->n_bytes = sts_formats_measure(self->path);
    self->recording = sts_formats_open(self->path, NULL, error);
    if (self->recording != NULL)
        self->values = sts_values_new(self->recording);
    return self->recording != NULL;
}

static gboolean load(StsInput *self, GError **error) {
    if (!sts_command_import(self->path, &self->text, error))
        return FALSE;
    if (self->text != NULL) {
        self->n_bytes = sts_formats_measure(self->path);
        self->is_converted = true;
        return TRUE;
    }
    if (sts_formats_claims(self->path))
        return load_recording(self, error);
    g_autoptr(GString) contents = g_string_new(NULL);
    int failure = read_file(self->path, contents);
    if (failure != 0) {
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(failure),
                            g_strerror(failure));
        return FALSE;
    }
    self->n_bytes = (int64_t)contents->len;
    /* A recording that comes through a pipe shows only now. */
    if (!sts_bytes_are_recording(contents->str, contents->len)) {
        self->text = sts_source_decode(contents->str, contents->len, error);
        return self->text != NULL;
    }
    self->recording = sts_recording_parse(contents->str, contents->len, error);
    if (self->recording != NULL)
        self->values = sts_values_new(self->recording);
    return self->recording != NULL;
}

gboolean sts_input_read(StsInput *self, GOptionContext *context, int argc, char **argv) {
    if (!sts_command_parse(context, &argc, &argv))
        return FALSE;
    if (argc != 2) {
        sts_complain(_("Name exactly one file. See “%s --help”."), g_get_prgname());
        return FALSE;
    }
    return sts_input_open(self, argv[1]);
}

gboolean sts_input_open(StsInput *self, const char *path) {
    self->path = path;
    g_autoptr(GError) error = NULL;
    if (!load(self, &error))
        sts_complain(_("Cannot read “%s”: %s"), self->path, error->message);
    return error == NULL;
}

/* A confined run never loads CUDA, so it would not notice that there is none. */
static gboolean warn_of_simulation(void) {
    g_autoptr(StsExamination) found = sts_examine(STS_EXAMINE_GPUS);
    g_autofree char *obstacle = sts_examination_dup_obstacle(found, true);
    g_autofree char *refusal = obstacle != NULL ? sts_describe_missing_gpu(obstacle) : NULL;
    sts_complain("%s", refusal != NULL ? refusal
                                       : _("A confined run uses the simulated GPU. --trust would "
                                           "use the real one."));
    return refusal == NULL;
}

gboolean sts_input_get_run_options(const StsInput *self, StsRunOptions *options) {
    *options = (StsRunOptions){
        .text = self->text,
        .path = self->path,
        .working_folder = ".",
        .mode = self->is_trusted ? STS_RUN_FREE : STS_RUN_LIVE,
        .has_scratch_folder = true,
    };
    if (!sts_engine_options_apply(&self->engine, options))
        return FALSE;
    if (!(self->time_limit >= 0.001 && self->time_limit <= MAX_TIME_LIMIT)) {
        sts_complain(_("The time limit must be from 0.001 to %.0f seconds."), MAX_TIME_LIMIT);
        return FALSE;
    }
    options->time_limit_ms = (int)(self->time_limit * 1000);
    return TRUE;
}

gboolean sts_input_run(StsInput *self) {
    StsRunOptions options;
    if (!sts_input_get_run_options(self, &options))
        return FALSE;
    if (self->recording != NULL && options.outside != NULL) {
        sts_complain(_("“%s” is not a script, so --python and --host have nothing to run."),
                     self->path);
        return FALSE;
    }
    if (self->recording == NULL && options.device == STS_RUN_ON_CUDA &&
        options.mode == STS_RUN_LIVE && !warn_of_simulation())
        return FALSE;
    if (self->recording != NULL)
        return TRUE;
    self->recording = sts_run_and_wait(&options, &self->values);
    StsEnding ending = sts_recording_get_ending(self->recording);
    bool has_not_started = options.outside != NULL && ending == STS_ENDING_CRASHED &&
                           sts_recording_get_n_steps(self->recording) == 0;
    if (ending != STS_ENDING_NO_GPU && !has_not_started)
        return TRUE;
    sts_input_report_ending(self);
    return FALSE;
}

int sts_input_report_ending(const StsInput *self) {
    StsEnding ending = sts_recording_get_ending(self->recording);
    const StsErrorRecord *error = sts_recording_get_error(self->recording);
    g_autofree char *raw_cause = sts_recording_describe_cause(self->recording);
    g_autofree char *cause = sts_terminal_escape(raw_cause != NULL ? raw_cause : "");
    if (ending == STS_ENDING_NONE)
        sts_complain(_("The recording was cut before its run ended."));
    if (raw_cause == NULL)
        return EXIT_SUCCESS;

    if (sts_ending_needs_free_run(ending) && self->text != NULL) {
        if (error != NULL && error->span.line > 0)
            /* Translators: %s is a whole sentence. */
            return sts_complain(_("Line %d: %s --trust would allow it."), error->span.line, cause);
        /* Translators: %s is a whole sentence. */
        return sts_complain(_("%s --trust would allow it."), cause);
    }
    bool is_exception = ending == STS_ENDING_EXCEPTION || ending == STS_ENDING_SYNTAX_ERROR;
    if (is_exception && error != NULL && *error->traceback != '\0') {
        g_autofree char *traceback = sts_terminal_escape(error->traceback);
        (void)fflush(stdout);
        (void)fputs(traceback, stderr);
    } else {
        sts_complain("%s", cause);
    }
    /* How a saved run ended is a fact about the file, which was read without trouble. */
    if (self->text == NULL)
        return EXIT_SUCCESS;
    return is_exception ? STS_STATUS_SCRIPT_FAILED : STS_STATUS_TROUBLE;
}
