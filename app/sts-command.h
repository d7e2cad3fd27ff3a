/* The subcommands, and what they share. */
#pragma once

#include <glib.h>

#include "app/core/remote/sts-outside.h"
#include "app/core/sts-run-options.h"
#include "engine/record/sts-recording.h"

enum {
    STS_STATUS_SCRIPT_FAILED = 1,
    STS_STATUS_TROUBLE = 2, /* a wrong call, an unreadable file, a bound: not the script's fault */
};

typedef struct {
    const char *name;
    const char *operands; /* N_("…"): as the usage line shows them */
    const char *summary;  /* N_("…") */
    /* @argv: from the subcommand's name on. Returns: the exit status. */
    int (*main)(int argc, char **argv);
} StsCommand;

extern const StsCommand sts_run_command, sts_steps_command, sts_info_command, sts_render_command;
extern const StsCommand sts_model_command, sts_profile_command, sts_record_command,
    sts_doctor_command, sts_check_command;

/* Says on stderr what is wrong. Returns: STS_STATUS_TROUBLE. */
int sts_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns: (transfer full): a parser with the usage of @command and with @entries. */
GOptionContext *sts_command_new_context(const StsCommand *command, const GOptionEntry *entries);
/* Takes the options out of @argv, or complains. */
gboolean sts_command_parse(GOptionContext *context, int *argc, char ***argv);

/* Adds --host, --python and --folder, whose values @self then owns. */
void sts_outside_add_options(StsOutside *self, GOptionContext *context);
/* Whether they go together; or complains. */
gboolean sts_outside_check_options(const StsOutside *self);
void sts_outside_clear_options(StsOutside *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsOutside, sts_outside_clear_options)

/* The options of every subcommand that runs a script. Start from {0}. */
typedef struct {
    char *device_name;
    char **import_paths;
    int n_gpus;
    char *ranks;
    char *gpu_memory;
    char *level_name;
    StsOutside outside;
    StsRunLevel default_level; /* for a subcommand to set */
} StsEngineOptions;

void sts_engine_options_add_to(StsEngineOptions *self, GOptionContext *context);
/* Whether the script is to run in another Python or on another machine, and so unconfined. */
bool sts_engine_options_go_outside(const StsEngineOptions *self);
/* Sets the device, GPUs, ranks, level, import paths and `outside` (both lent) of @options, or
 * complains.
 */
gboolean sts_engine_options_apply(const StsEngineOptions *self, StsRunOptions *options);
void sts_engine_options_clear(StsEngineOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsEngineOptions, sts_engine_options_clear)

/* Whether both paths lead to one file that exists. */
gboolean sts_is_same_file(const char *a, const char *b);

bool sts_names_chrome_trace(const char *path);
/* Writes a Chrome trace or a recording, by the name of @path; or complains. */
gboolean sts_command_save_recording(const StsRecording *recording, const char *path);

/* Converts a notebook or a transcript, and says on stderr what was skipped.
 * @text: (out) (transfer full): the script, or NULL for any other file. */
gboolean sts_command_import(const char *path, char **text, GError **error);
