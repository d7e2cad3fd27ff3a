/* The compiler's complaints, and where the code that they are about is written in the script. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "engine/record/sts-format.h"

typedef struct {
    bool is_error;
    bool is_about_name; /* the kernel's name, and not its source */
    char *message;
    int line;     /* of the kernel's source, from 1; 0 if it is about no line of that */
    int column;   /* in bytes from 0, or -1 */
    StsSpan span; /* in the user's files; line 0 until it is placed */
} StsComplaint;

/* Returns: (transfer full): of StsComplaint, errors first. */
GArray *sts_kernel_log_parse(const char *log);

/* Looks for the line of @complaint in @text, the file number @file. The source may have been
 * indented, joined from parts or filled in, so this goes by likeness; of equal places it takes the
 * last before @call_line. Returns: how like the best place is, 0 if none is, and it in @span. */
int sts_kernel_log_find_place(const StsComplaint *complaint, const char *source, const char *text,
                              int file, int call_line, StsSpan *span);
