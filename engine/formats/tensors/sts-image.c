/* An image as uint8 of (height, width, channels), or (height, width) if it is grey. */
#include <gdk-pixbuf/gdk-pixbuf.h>
#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/tensors/sts-tensor-file-private.h"

#define MAX_PIXELS 100000000
#define BMP_SIZE_AT 2
#define BMP_PIXELS_START_AT 10
#define GIF_FLAGS_AT 10
#define GIF_HEADER_BYTES 13
#define GIF_FRAME_BYTES 10
#define PNG_DEPTH_AT 24
#define PNG_COLOUR_AT 25

/* Returns: (nullable): the name of the loader. Only these are let near a file: others, such as
 * SVG's, follow links. */
static const char *find_type(const char *head, size_t length) {
    static const struct {
        const char *magic;
        size_t length;
        const char *type;
    } types[] = {
        {"\x89PNG\r\n\x1a\n", 8, "png"},
        {"\xff\xd8\xff", 3, "jpeg"},
        {"GIF87a", 6, "gif"},
        {"GIF89a", 6, "gif"},
        {"II*\0", 4, "tiff"},
        {"MM\0*", 4, "tiff"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (length >= types[i].length && memcmp(head, types[i].magic, types[i].length) == 0)
            return types[i].type;
    if (length > 26 && memcmp(head, "BM", 2) == 0 && memcmp(head + 15, "\0\0", 3) == 0)
        return "bmp";
    if (length > 15 && memcmp(head, "RIFF", 4) == 0 && memcmp(head + 8, "WEBP", 4) == 0)
        return "webp";
    return NULL;
}

bool sts_bytes_are_image(const char *head, size_t length) {
    return find_type(head, length) != NULL;
}

typedef struct {
    bool is_whole, is_grey, is_deep, has_empty_frame;
} Facts;

/* The loaders show half an image without complaint, and make every one RGB. */
static Facts examine_jpeg(const uint8_t *data, size_t length) {
    Facts facts = {0};
    size_t at = 2;
    for (; at + 10 <= length && data[at] == 0xff && data[at + 1] != 0xda;
         at += data[at + 1] == 0xff ? 1 : 2 + (data[at + 2] << 8 | data[at + 3]))
        if (data[at + 1] >= 0xc0 && data[at + 1] <= 0xc2)
            facts.is_grey = data[at + 9] == 1;
    facts.is_whole = at < length && memmem(data + at, length - at, "\xff\xd9", 2) != NULL;
    return facts;
}

/* The loader takes memory for all that lies before the pixels, wherever they are said to be. */
static Facts examine_bmp(const uint8_t *data, size_t length) {
    uint32_t size, start;
    memcpy(&size, data + BMP_SIZE_AT, sizeof size);
    memcpy(&start, data + BMP_PIXELS_START_AT, sizeof start);
    return (Facts){GUINT32_FROM_LE(size) <= length && GUINT32_FROM_LE(start) <= length};
}

static size_t measure_gif_palette(uint8_t flags) {
    return flags & 0x80 ? (size_t)6 << (flags & 7) : 0;
}

/* The loader takes a frame without pixels for a fault of its own, and prints a critical. */
static Facts examine_gif(const uint8_t *data, size_t length) {
    Facts facts = {true};
    if (length < GIF_HEADER_BYTES)
        return (Facts){false};
    size_t at = GIF_HEADER_BYTES + measure_gif_palette(data[GIF_FLAGS_AT]);
    while (at + GIF_FRAME_BYTES <= length && data[at] != ';') {
        const uint8_t *block = data + at;
        if (*block != ',' && *block != '!') {
            at++;
            continue;
        }
        facts.has_empty_frame |= *block == ',' && !((block[5] | block[6]) && (block[7] | block[8]));
        at += *block == ',' ? GIF_FRAME_BYTES + measure_gif_palette(block[9]) + 1 : 2;
        while (at < length && data[at] != 0)
            at += data[at] + 1;
        at++;
    }
    return facts;
}

static Facts examine(const char *type, const uint8_t *data, size_t length) {
    if (g_str_equal(type, "jpeg"))
        return examine_jpeg(data, length);
    if (g_str_equal(type, "bmp"))
        return examine_bmp(data, length);
    if (g_str_equal(type, "gif"))
        return examine_gif(data, length);
    if (!g_str_equal(type, "png"))
        return (Facts){true};
    if (length <= PNG_COLOUR_AT || memmem(data, length, "IEND\xae\x42\x60\x82", 8) == NULL)
        return (Facts){false};
    return (Facts){true, data[PNG_COLOUR_AT] == 0, data[PNG_DEPTH_AT] == 16};
}

static void on_size(GdkPixbufLoader *loader, int width, int height, gpointer is_too_large) {
    *(bool *)is_too_large = (int64_t)width * height > MAX_PIXELS;
    if (*(bool *)is_too_large)
        gdk_pixbuf_loader_set_size(loader, 0, 0);
}

static GdkPixbuf *decode(const char *type, const uint8_t *data, size_t length, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type(type, &cause);
    bool is_too_large = false;
    if (loader != NULL) {
        g_signal_connect(loader, "size-prepared", G_CALLBACK(on_size), &is_too_large);
        if (gdk_pixbuf_loader_write(loader, data, length, &cause))
            gdk_pixbuf_loader_close(loader, &cause);
    }
    if (is_too_large)
        return sts_formats_fail(error, STS_FORMATS_ERROR_TOO_LARGE,
                                _("The image has more than %d pixels."), MAX_PIXELS);
    GdkPixbuf *pixbuf = cause == NULL ? gdk_pixbuf_loader_get_pixbuf(loader) : NULL;
    if (pixbuf == NULL)
        return sts_formats_fail(error, STS_FORMATS_ERROR_DAMAGED,
                                _("The image cannot be decoded: %s"),
                                cause != NULL ? cause->message : type);
    return g_object_ref(pixbuf);
}

gboolean sts_image_read(StsTensorFile *self, GError **error) {
    const uint8_t *data = sts_mapping_get_data(self->mapping);
    size_t length = sts_mapping_get_size(self->mapping);
    const char *type = find_type((const char *)data, length);
    Facts facts = type != NULL ? examine(type, data, length) : (Facts){0};
    if (!facts.is_whole)
        return STS_REFUSE(error, DAMAGED, _("The image is cut short."));
    if (facts.has_empty_frame)
        return STS_REFUSE(error, DAMAGED, _("A frame of the image has no pixels."));
    g_autoptr(GdkPixbuf) pixbuf = decode(type, data, length, error);
    if (pixbuf == NULL)
        return FALSE;
    int64_t n_decoded = gdk_pixbuf_get_n_channels(pixbuf), n_kept = facts.is_grey ? 1 : n_decoded;
    const int64_t shape[] = {gdk_pixbuf_get_height(pixbuf), gdk_pixbuf_get_width(pixbuf), n_kept};
    int64_t n_bytes = shape[0] * shape[1] * n_kept;
    uint8_t *values = sts_formats_allocate(n_bytes, self->budget, error), *to = values;
    if (values == NULL)
        return FALSE;
    for (int64_t y = 0; y < shape[0]; y++) {
        const uint8_t *row = gdk_pixbuf_read_pixels(pixbuf) + y * gdk_pixbuf_get_rowstride(pixbuf);
        for (int64_t x = 0; x < shape[1]; x++, to += n_kept)
            memcpy(to, row + x * n_decoded, n_kept);
    }
    self->format = STS_TENSOR_FORMAT_IMAGE;
    self->recipe = facts.is_deep ? NULL : n_kept == 1 ? "L" : n_kept == 3 ? "RGB" : "RGBA";
    if (facts.is_deep)
        sts_tensor_file_add_note(self, _("Only the upper 8 of its 16 bits per channel are read."));
    return sts_tensor_file_add_decoded(self, STS_UINT8, facts.is_grey ? 2 : 3, shape,
                                       g_bytes_new_take(values, n_bytes), error);
}
