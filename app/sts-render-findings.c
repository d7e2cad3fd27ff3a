#include "app/sts-render-findings.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/formats/sts-replace.h"
#include "ui/scene/debug/sts-finding-figure.h"

int sts_render_findings(const StsInput *input, const int *step, const char *output,
                        const StsExportOptions *options) {
    g_autoptr(GPtrArray) findings = sts_diagnose(input->recording);
    for (guint i = findings->len; step != NULL && i-- > 0;)
        if (((const StsFinding *)findings->pdata[i])->step + 1 != *step)
            g_ptr_array_remove_index(findings, i);
    if (step != NULL && findings->len == 0)
        return sts_complain(_("No problem was found at step %d."), *step);
    g_autoptr(StsLineage) lineage = sts_lineage_new(input->recording);
    StsExportFormat format = STS_EXPORT_SVG;
    sts_export_format_for_path(output, &format, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) figure = sts_findings_export(
        &(StsSubject){input->recording, input->values, lineage},
        (const StsFinding *const *)findings->pdata, (int)findings->len, format, options, &error);
    if (figure != NULL)
        sts_replace_with_bytes(output, figure, &error);
    return error == NULL ? EXIT_SUCCESS
                         : sts_complain(_("Cannot write “%s”: %s"), output, error->message);
}
