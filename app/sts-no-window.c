/* Takes the place of all that draws, in a build with -Dwindow=false. */
#include <glib/gi18n-lib.h>

#include "app/sts-options.h"
#include "ui/sts-application.h"

int sts_application_run(int argc, char **argv) {
    return sts_complain(_("This build has no window and draws nothing. See “stridescope --help”."));
}

static int render_main(int argc, char **argv) {
    return sts_options_are_being_listed() ? STS_STATUS_TROUBLE : sts_application_run(argc, argv);
}

const StsCommand sts_render_command = {
    "render",
    N_("FILE"),
    N_("Not in this build, which draws nothing"),
    render_main,
};
