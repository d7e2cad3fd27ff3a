#include "app/sts-command.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>

#include "app/core/import/sts-import.h"
#include "app/core/remote/sts-hosts.h"
#include "app/core/sts-run.h"
#include "app/sts-options.h"
#include "app/sts-terminal.h"
#include "engine/formats/sts-chrome-writer.h"
#include "engine/formats/sts-replace.h"
#include "engine/tensor/device/sts-card.h"

int sts_complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    (void)fflush(stdout);
    (void)fprintf(stderr, "stridescope: %s\n", message);
    return STS_STATUS_TROUBLE;
}

GOptionContext *sts_command_new_context(const StsCommand *command, const GOptionEntry *entries) {
    g_autofree char *name = g_strconcat("stridescope ", command->name, NULL);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(_(command->operands));
    g_option_context_set_summary(context, _(command->summary));
    sts_options_add(context, entries);
    return context;
}

gboolean sts_command_parse(GOptionContext *context, int *argc, char ***argv) {
    if (sts_options_are_being_listed())
        return FALSE;
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        /* Translators: the first %s says what is wrong with the options. */
        sts_complain(_("%s. See “%s --help”."), error->message, g_get_prgname());
        return FALSE;
    }
    /* The parser leaves this in when what follows looks like an option. */
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        --*argc;
        ++*argv;
    }
    return TRUE;
}

void sts_outside_add_options(StsOutside *self, GOptionContext *context) {
    const GOptionEntry entries[] = {
        {"python", 0, 0, G_OPTION_ARG_FILENAME, (void *)&self->python,
         N_("Run unconfined in this Python, with its own PyTorch"), N_("PATH")},
        {"host", 0, 0, G_OPTION_ARG_FILENAME, (void *)&self->host,
         N_("Run unconfined on this machine, through ssh"), N_("NAME")},
        {"folder", 0, 0, G_OPTION_ARG_FILENAME, (void *)&self->folder,
         N_("With --python or --host, the folder to work in"), N_("FOLDER")},
        {NULL},
    };
    self->may_prompt = true;
    sts_options_add(context, entries);
}

gboolean sts_outside_check_options(const StsOutside *self) {
    g_autoptr(GError) error = NULL;
    if (self->folder != NULL && self->host == NULL && self->python == NULL) {
        sts_complain(_("--folder needs --python or --host."));
        return FALSE;
    }
    if (self->host == NULL || sts_host_check(self->host, &error))
        return TRUE;
    g_autofree char *cause = sts_terminal_escape(error->message);
    sts_complain("%s", cause);
    return FALSE;
}

void sts_outside_clear_options(StsOutside *self) {
    g_free((char *)self->host);
    g_free((char *)self->python);
    g_free((char *)self->folder);
    *self = (StsOutside){0};
}

static gboolean choose_engine(GOptionContext *context, GOptionGroup *group, void *data,
                              GError **error) {
    StsEngineOptions *self = data;
    self->outside.uses_stridescope = self->device_name != NULL;
    return TRUE;
}

void sts_engine_options_add_to(StsEngineOptions *self, GOptionContext *context) {
    const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_STRING, &self->device_name,
         N_("Where new tensors live: cpu (the default), cuda, sim for a simulated GPU, or meta "
            "for shapes and bytes only"),
         N_("DEVICE")},
        {"gpus", 0, 0, G_OPTION_ARG_INT, &self->n_gpus,
         N_("How many GPUs to simulate (1 by default)"), N_("COUNT")},
        {"gpu-memory", 0, 0, G_OPTION_ARG_STRING, &self->gpu_memory,
         N_("The memory of each simulated GPU, such as 8G"), N_("SIZE")},
        {"ranks", 0, 0, G_OPTION_ARG_STRING, &self->ranks,
         N_("Start this many processes of the script, for torch.distributed"), N_("COUNT")},
        {"level", 0, 0, G_OPTION_ARG_STRING, &self->level_name,
         N_("What to record: inspect keeps values, profile measures times"), N_("LEVEL")},
        {"import-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->import_paths,
         N_("Look for modules in this folder too; may be repeated"), N_("FOLDER")},
        {NULL},
    };
    self->n_gpus = 1;
    sts_options_add(context, entries);
    sts_options_offer("device", (const char *[]){"cpu", "cuda", "sim", "meta", NULL});
    sts_options_offer("level", (const char *[]){"inspect", "profile", NULL});
    sts_outside_add_options(&self->outside, context);
    GOptionGroup *after_parsing = g_option_group_new("engine", "", "", self, NULL);
    g_option_group_set_parse_hooks(after_parsing, NULL, choose_engine);
    g_option_context_add_group(context, after_parsing);
}

static gboolean read_device(const char *name, StsRunDevice *device) {
    for (*device = 0; *device <= STS_RUN_ON_CUDA; ++*device)
        if (name == NULL || g_str_equal(name, sts_run_device_name(*device)))
            return TRUE;
    sts_complain(_("There is no device called “%s”. Use cpu, cuda, sim or meta."), name);
    return FALSE;
}

static gboolean read_gpus(const StsEngineOptions *self, StsRunOptions *options) {
    options->n_gpus = self->n_gpus;
    if (self->n_gpus < 1 || self->n_gpus > STS_MAX_SIMULATED_GPUS)
        sts_complain(_("The number of GPUs must be from 1 to %d."), STS_MAX_SIMULATED_GPUS);
    else if (options->device == STS_RUN_ON_CUDA && (self->n_gpus != 1 || self->gpu_memory != NULL))
        sts_complain(_("--gpus and --gpu-memory size simulated GPUs, so they cannot go with "
                       "--device cuda. CUDA_VISIBLE_DEVICES chooses among real ones."));
    else if (self->gpu_memory && !sts_card_parse_capacity(self->gpu_memory, &options->gpu_memory))
        sts_complain(_("“%s” is not a size of GPU memory. Write one such as 8G or 512M."),
                     self->gpu_memory);
    else
        return TRUE;
    return FALSE;
}

static gboolean read_ranks(const StsEngineOptions *self, StsRunOptions *options) {
    gint64 count = 0;
    if (self->ranks != NULL &&
        !g_ascii_string_to_signed(self->ranks, 10, 1, STS_MAX_RANKS, &count, NULL))
        sts_complain(_("The number of ranks must be from 1 to %d."), STS_MAX_RANKS);
    else if (count > 0 && sts_engine_options_go_outside(self))
        sts_complain(_("--ranks starts Stridescope’s own torch on this machine. For real PyTorch, "
                       "use “stridescope record -- torchrun …”."));
    else
        options->n_ranks = (int)count;
    return self->ranks == NULL || options->n_ranks > 0;
}

static gboolean read_level(const StsEngineOptions *self, StsRunLevel *level) {
    *level = self->default_level;
    if (self->level_name == NULL)
        return TRUE;
    *level = g_str_equal(self->level_name, "profile") ? STS_LEVEL_PROFILE : STS_LEVEL_INSPECT;
    if (*level == STS_LEVEL_PROFILE || g_str_equal(self->level_name, "inspect"))
        return TRUE;
    sts_complain(_("There is no level called “%s”. Use inspect or profile."), self->level_name);
    return FALSE;
}

bool sts_engine_options_go_outside(const StsEngineOptions *self) {
    return self->outside.host != NULL || self->outside.python != NULL;
}

static gboolean read_outside(const StsEngineOptions *self, StsRunOptions *options) {
    if (!sts_outside_check_options(&self->outside))
        return FALSE;
    if (!sts_engine_options_go_outside(self))
        return TRUE;
    options->outside = &self->outside;
    options->mode = STS_RUN_FREE;
    if (self->device_name != NULL && self->outside.host == NULL)
        sts_complain(_("--device chooses one of Stridescope’s own engines, so it cannot go with "
                       "--python. In your PyTorch the script chooses its devices."));
    else if (self->device_name == NULL && (self->n_gpus != 1 || self->gpu_memory != NULL))
        sts_complain(_("--gpus and --gpu-memory size simulated GPUs, which real PyTorch lacks."));
    else
        return TRUE;
    return FALSE;
}

gboolean sts_engine_options_apply(const StsEngineOptions *self, StsRunOptions *options) {
    options->import_paths = (const char *const *)self->import_paths;
    return read_device(self->device_name, &options->device) && read_gpus(self, options) &&
           read_ranks(self, options) && read_level(self, &options->level) &&
           read_outside(self, options);
}

void sts_engine_options_clear(StsEngineOptions *self) {
    g_clear_pointer(&self->device_name, g_free);
    g_clear_pointer(&self->ranks, g_free);
    g_clear_pointer(&self->gpu_memory, g_free);
    g_clear_pointer(&self->level_name, g_free);
    sts_outside_clear_options(&self->outside);
    g_clear_pointer(&self->import_paths, g_strfreev);
}

gboolean sts_is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool sts_names_chrome_trace(const char *path) {
    return g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".json.gz");
}

gboolean sts_command_save_recording(const StsRecording *recording, const char *path) {
    g_autoptr(GError) error = NULL;
    if (sts_names_chrome_trace(path)) {
        sts_chrome_trace_save(recording, path, &error);
    } else {
        g_autoptr(GBytes) bytes = sts_recording_serialize(recording);
        sts_replace_with_bytes(path, bytes, &error);
    }
    if (error != NULL)
        sts_complain(_("Cannot write “%s”: %s"), path, error->message);
    return error == NULL;
}

gboolean sts_command_import(const char *path, char **text, GError **error) {
    g_auto(StsImport) import = {0};
    if (!sts_import_read(&import, path, error))
        return FALSE;
    g_autofree char *skipped = sts_import_describe_skipped(&import);
    if (skipped != NULL)
        sts_complain("%s", skipped);
    *text = g_steal_pointer(&import.text);
    return TRUE;
}
