#include "app/core/document/sts-text-file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/core/import/sts-import.h"
#include "engine/formats/sts-replace.h"

#define BOM "\xEF\xBB\xBF"

static gboolean refuse(GError **error, GIOErrorEnum code, const char *message) {
    g_set_error_literal(error, G_IO_ERROR, code, message);
    return FALSE;
}

static gboolean refuse_with_errno(GError **error) {
    int code = errno;
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(code), "%s.", g_strerror(code));
    return FALSE;
}

/* Opening a pipe or a device could wait or read for ever. */
static gboolean check_regular(const struct stat *status, GError **error) {
    if (S_ISDIR(status->st_mode))
        return refuse(error, G_IO_ERROR_IS_DIRECTORY, _("It is a folder."));
    if (!S_ISREG(status->st_mode))
        return refuse(error, G_IO_ERROR_NOT_REGULAR_FILE, _("It is not an ordinary file."));
    return TRUE;
}

static gboolean check_readable(const char *path, gsize max_bytes, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return refuse_with_errno(error);
    if (!check_regular(&status, error))
        return FALSE;
    if ((gsize)status.st_size <= max_bytes)
        return TRUE;
    g_autofree char *size = g_format_size_full(status.st_size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                /* Translators: both are sizes such as "1.5 MiB". */
                _("It holds %s, and such a file may hold at most %s."), size, limit);
    return FALSE;
}

static gboolean check_text(const char *bytes, gsize length, GError **error) {
    if (g_str_has_prefix(bytes, "\xFF\xFE") || g_str_has_prefix(bytes, "\xFE\xFF"))
        return refuse(error, G_IO_ERROR_INVALID_DATA,
                      _("It is in UTF-16, and a script must be in UTF-8."));
    if (memchr(bytes, '\0', length) != NULL)
        return refuse(error, G_IO_ERROR_INVALID_DATA, _("It holds binary data, not a script."));
    const char *bad = NULL;
    if (g_utf8_validate_len(bytes, length, &bad))
        return TRUE;
    int line = 1;
    for (const char *at = bytes; at < bad; at++)
        line += *at == '\n';
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _("Line %d is not valid UTF-8."), line);
    return FALSE;
}

static char *decode(const char *bytes, StsTextFormat *format) {
    *format = (StsTextFormat){.bom = g_str_has_prefix(bytes, BOM)};
    gsize counts[STS_LINE_END_CR + 1] = {0};
    GString *text = g_string_new(NULL);
    for (const char *at = bytes + (format->bom ? strlen(BOM) : 0); *at != '\0'; at++) {
        if (*at != '\r' && *at != '\n') {
            g_string_append_c(text, *at);
            continue;
        }
        StsLineEnd end = *at == '\n'     ? STS_LINE_END_LF
                         : at[1] == '\n' ? STS_LINE_END_CRLF
                                         : STS_LINE_END_CR;
        at += end == STS_LINE_END_CRLF;
        if (++counts[end] > counts[format->line_end])
            format->line_end = end;
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

char *sts_text_file_read(const char *path, StsTextFormat *format, GError **error) {
    return sts_text_file_read_up_to(path, STS_TEXT_FILE_MAX_BYTES, format, error);
}

char *sts_text_file_read_up_to(const char *path, gsize max_bytes, StsTextFormat *format,
                               GError **error) {
    if (!check_readable(path, max_bytes, error))
        return NULL;
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_load_contents(file, NULL, &bytes, &length, NULL, error) ||
        !check_text(bytes, length, error))
        return NULL;
    return decode(bytes, format);
}

static GString *encode(const char *text, StsTextFormat format) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    GString *bytes = g_string_new(format.bom ? BOM : "");
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '\n')
            g_string_append(bytes, line_ends[format.line_end]);
        else
            g_string_append_c(bytes, *at);
    }
    return bytes;
}

/* Renaming over a file would otherwise get around its being read-only. */
static gboolean check_writable(const char *path, const struct stat *status, GError **error) {
    return check_regular(status, error) && (access(path, W_OK) == 0 || refuse_with_errno(error));
}

/* The new file has our owner and umask. Some file systems keep neither owners nor modes, and the
 * text is safe by now, so a failure here is not one of saving. */
static void restore_permissions(const char *path, const struct stat *status) {
    if (chown(path, status->st_uid, status->st_gid) != 0 && chown(path, -1, status->st_gid) != 0)
        g_debug("Cannot keep the owner of %s: %s", path, g_strerror(errno));
    if (chmod(path, status->st_mode & ALLPERMS) != 0)
        g_debug("Cannot keep the mode of %s: %s", path, g_strerror(errno));
}

gboolean sts_text_file_write(const char *path, const char *text, StsTextFormat format,
                             GError **error) {
    g_autofree char *target = sts_path_follow_links(path);
    if (sts_path_is_notebook(path) || sts_path_is_notebook(target))
        return refuse(error, G_IO_ERROR_INVALID_FILENAME,
                      _("A script cannot take the place of a notebook. End its name in .py."));
    struct stat status;
    bool existed = stat(target, &status) == 0;
    if (!existed && errno != ENOENT)
        return refuse_with_errno(error);
    if (existed && !check_writable(target, &status, error))
        return FALSE;
    g_autoptr(GString) bytes = encode(text, format);
    int mode = existed ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE;
    if (!g_file_set_contents_full(target, bytes->str, (gssize)bytes->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  mode, error))
        return FALSE;
    if (existed)
        restore_permissions(target, &status);
    return TRUE;
}
