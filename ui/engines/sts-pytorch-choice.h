/* Which Python, on which machine, "Your PyTorch" means for a script. It is kept in the user's
 * settings and never beside the script, so a project that was downloaded cannot choose it. */
#pragma once

#include "app/core/engines/sts-interpreters.h"
#include "app/core/remote/sts-outside.h"

/* Returns: (transfer full) (nullable): what was chosen for @script, or else for the last script of
 * its folder. @script: (nullable). */
StsOutside *sts_pytorch_choice_recall(const char *script);
/* Returns: (transfer full): the likeliest of what sts_interpreters_find() @found.
 * @is_sure: (out): whether PyTorch was seen in it. */
StsOutside *sts_pytorch_choice_guess(const GPtrArray *found, bool *is_sure);
void sts_pytorch_choice_remember(const char *script, const StsOutside *choice);

/* Whether @choice is a Python here that sts_interpreter_inspect() can look at. */
bool sts_pytorch_choice_is_local_file(const StsOutside *choice);
/* Returns: (transfer full): "PyTorch 2.10.0 in .venv", as far as files tell it. */
char *sts_pytorch_choice_describe(const StsInterpreter *found);
