/* Chooses the Python, host, arguments and folder of "Your PyTorch". */
#pragma once

#include <adwaita.h>

#include "app/core/remote/sts-outside.h"

#define STS_TYPE_PYTORCH_DIALOG (sts_pytorch_dialog_get_type())
G_DECLARE_FINAL_TYPE(StsPytorchDialog, sts_pytorch_dialog, STS, PYTORCH_DIALOG, AdwWindow)

/* Starts from @choice. Once the user accepts, the choice is remembered for @script (nullable) and
 * @parent is sent
 * @action, the detailed name of one of its own. @verb: the label of the button that accepts. */
void sts_pytorch_dialog_present(GtkWindow *parent, const char *script, const StsOutside *choice,
                                const char *verb, const char *action);
