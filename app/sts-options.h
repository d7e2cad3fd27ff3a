/* The options of a subcommand, as data. Each subcommand keeps its table beside the variables that
 * it fills, so the tables are collected by letting it run up to the point where it would parse. */
#pragma once

#include "app/sts-command.h"

typedef struct {
    const char *name;        /* without dashes */
    char letter;             /* or 0 */
    const char *value;       /* the untranslated placeholder, or NULL for a switch */
    const char *description; /* untranslated */
    GStrv choices;           /* NULL unless the value is one of a few words */
} StsOption;

/* Returns: (transfer full) (element-type StsOption): in the order of `--help`. */
GArray *sts_options_list(const StsCommand *command);
/* Whether a subcommand runs only for sts_options_list(), and must stop before it parses. */
bool sts_options_are_being_listed(void);

/* Adds @entries to @context, where sts_options_list() sees them too. */
void sts_options_add(GOptionContext *context, const GOptionEntry *entries);
/* Names the words that the option @name, which has been added, takes. */
void sts_options_offer(const char *name, const char *const *choices);
