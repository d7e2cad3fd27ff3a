/* What `stridescope check` prints. @findings: (element-type StsFinding). Failed fixes are left out.
 */
#pragma once

#include "engine/explain/diagnose/sts-finding.h"

/* @script_path: (nullable): what to call the script, instead of the path that was recorded. */
void sts_check_print_text(const StsRecording *recording, const GPtrArray *findings,
                          const char *script_path);
void sts_check_print_json(const StsRecording *recording, const GPtrArray *findings);
/* The exhibits of @finding: their shapes under each other, with carets at the axes at fault. */
void sts_check_print_diagram(const StsFinding *finding);
