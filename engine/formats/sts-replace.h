/* Replaces a file all at once, however large its new contents are. Whatever the program saves goes
 * through here, but for scripts and their drafts. Any thread may. */
#pragma once

#include <glib.h>

/* Takes over @fd. Returns: 0 or an errno. */
typedef int (*StsFillFunc)(int fd, void *user_data);

/* Follows links, keeps the mode, and refuses a file that is read-only. A pipe or a device is
 * written to. Returns: 0, or an errno with the file left as it was. */
int sts_replace_file(const char *path, StsFillFunc fill, void *user_data);
/* The same for contents in memory. The message of @error gives the cause, without the path. */
gboolean sts_replace_with_bytes(const char *path, GBytes *contents, GError **error);

/* Returns: (transfer full): what @path leads to. Unlike realpath(), it may not exist yet. */
char *sts_path_follow_links(const char *path);
