/* `stridescope --man-page TEMPLATE`, by which the build makes stridescope(1). */
#pragma once

#include "app/sts-command.h"

/* Prints the roff of @template_path in English, with @VERSION@, @SYNOPSIS@ and @COMMANDS@ filled
 * in from @commands, which ends in NULL. Returns: the exit status. */
int sts_man_page_print(const StsCommand *const *commands, const char *template_path);
