/* How a run ended, in names and in words. */
#include <glib/gi18n-lib.h>

#include "engine/record/sts-collectives.h"
#include "engine/record/sts-explained-crash.h"
#include "engine/record/sts-recording-private.h"

const char *sts_ending_name(StsEnding ending) {
    static const char *const names[STS_N_ENDINGS] = {
        [STS_ENDING_NONE] = "cut",
        [STS_ENDING_FINISHED] = "finished",
        [STS_ENDING_EXCEPTION] = "exception",
        [STS_ENDING_SYNTAX_ERROR] = "syntax-error",
        [STS_ENDING_STOPPED] = "stopped",
        [STS_ENDING_TIME_BOUND] = "time-bound",
        [STS_ENDING_MEMORY_BOUND] = "memory-bound",
        [STS_ENDING_OUTPUT_BOUND] = "output-bound",
        [STS_ENDING_REFUSED] = "refused",
        [STS_ENDING_CRASHED] = "crashed",
        [STS_ENDING_NOT_CONFINED] = "not-confined",
        [STS_ENDING_NO_GPU] = "no-gpu",
    };
    return names[ending];
}

bool sts_ending_needs_free_run(StsEnding ending) {
    return ending == STS_ENDING_TIME_BOUND || ending == STS_ENDING_MEMORY_BOUND ||
           ending == STS_ENDING_OUTPUT_BOUND || ending == STS_ENDING_REFUSED ||
           ending == STS_ENDING_NOT_CONFINED;
}

/* The detail is the kind of attempt, then perhaps a space and the file that it concerned. */
static char *describe_refusal(const char *detail) {
    if (g_str_has_prefix(detail, STS_REFUSED_FILE " "))
        return g_strdup_printf(_("The script tried to change “%s”, which a live run may not do."),
                               detail + sizeof STS_REFUSED_FILE);
    if (g_str_has_prefix(detail, STS_REFUSED_FILE))
        return g_strdup(_("The script tried to change a file, which a live run may not do."));
    if (g_str_has_prefix(detail, STS_REFUSED_PROGRAM))
        return g_strdup(_("The script tried to start a program, which a live run may not do."));
    if (g_str_has_prefix(detail, STS_REFUSED_RANKS))
        return g_strdup(_("The script needs its other ranks, which a live run may not start."));
    if (g_str_has_prefix(detail, STS_REFUSED_NETWORK))
        return g_strdup(_("The script tried to use the network, which a live run may not do."));
    if (g_str_has_prefix(detail, STS_REFUSED_SIGNAL))
        return g_strdup(_("The script tried to signal a program, which a live run may not do."));
    return g_strdup(_("The script asked the system for something that a live run may not have."));
}

static char *describe_error(const StsErrorRecord *error) {
    if (error == NULL)
        return g_strdup(_("The script ended with an error."));
    if (error->span.line == 0)
        /* Translators: the first %s is a name such as ValueError, the second its message. */
        return g_strdup_printf(_("The script ended with %s: %s"), error->type, error->message);
    /* Translators: the first %s is a name such as ValueError, the second its message. */
    return g_strdup_printf(_("%s on line %d: %s"), error->type, error->span.line, error->message);
}

char *sts_describe_missing_gpu(const char *cause) {
    /* Translators: %s is one or two whole sentences. */
    return g_strdup_printf(_("Nothing was run, because CUDA cannot be used. %s"), cause);
}

char *sts_recording_describe_cause(const StsRecording *self) {
    const char *detail = self->ending_detail != NULL ? self->ending_detail : "";
    g_autofree char *size = g_format_size_full(self->ending_limit, G_FORMAT_SIZE_IEC_UNITS);
    switch (self->ending) {
    case STS_ENDING_EXCEPTION:
    case STS_ENDING_SYNTAX_ERROR:
        return describe_error(self->error);
    case STS_ENDING_STOPPED:
        return g_strdup(_("The run was stopped."));
    case STS_ENDING_TIME_BOUND:
        return g_strdup_printf(_("The script took longer than the %g s that a live run may take."),
                               (double)self->ending_limit / 1000);
    case STS_ENDING_MEMORY_BOUND:
        /* Translators: %s is a size such as "2.0 GiB". */
        return g_strdup_printf(_("The script needs more than the %s that a live run may use."),
                               size);
    case STS_ENDING_OUTPUT_BOUND:
        /* Translators: %s is a size such as "1.0 MiB". */
        return g_strdup_printf(_("The script printed more than the %s that a live run may print."),
                               size);
    case STS_ENDING_REFUSED:
        return describe_refusal(detail);
    case STS_ENDING_CRASHED:
        if (self->ending_limit == STS_CRASH_IS_EXPLAINED)
            return g_strdup(detail);
        return g_strdup_printf(_("The run ended unexpectedly (%s)."), detail);
    case STS_ENDING_NOT_CONFINED:
        return g_strdup_printf(_("Nothing was run, because this system cannot confine it (%s)."),
                               detail);
    case STS_ENDING_NO_GPU:
        return sts_describe_missing_gpu(detail);
    default:
        return NULL;
    }
}

char *sts_recording_describe_ending(const StsRecording *self) {
    g_autofree char *cause = sts_recording_describe_cause(self);
    if (!sts_ending_needs_free_run(self->ending))
        return g_steal_pointer(&cause);
    /* Translators: %s is a whole sentence, and Run is the name of a button. */
    return g_strdup_printf(_("%s Run would allow it."), cause);
}
