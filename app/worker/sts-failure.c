#include "app/worker/sts-failure.h"

#include "app/worker/kernel/sts-kernel-module.h"
#include "app/worker/sts-recorder.h"
#include "app/worker/sts-sites.h"
#include "engine/record/sts-source.h"

/* Of a message or a traceback, which a script can make as long as it likes. */
#define MAX_TEXT_BYTES 65536

static char *shorten(char *text) {
    if (text == NULL || strlen(text) <= MAX_TEXT_BYTES)
        return text;
    g_strlcpy(g_utf8_find_prev_char(text, text + MAX_TEXT_BYTES - sizeof "…"), "…", sizeof "…");
    return text;
}

static char *format_traceback(PyObject *exception) {
    STS_OWNED *module = PyImport_ImportModule("traceback");
    STS_OWNED *lines =
        module != NULL ? PyObject_CallMethod(module, "format_exception", "O", exception) : NULL;
    STS_OWNED *nothing = lines != NULL ? PyUnicode_FromString("") : NULL;
    STS_OWNED *text = nothing != NULL ? PyUnicode_Join(nothing, lines) : NULL;
    return sts_python_dup_text(text);
}

static StsSpan find_innermost_span(PyObject *traceback) {
    StsSpan span = {0};
    if (traceback == Py_None)
        return span;
    for (PyTracebackObject *entry = (PyTracebackObject *)traceback; entry; entry = entry->tb_next) {
        const StsSite *site = sts_sites_find(entry->tb_frame, entry->tb_lasti);
        if (site != NULL)
            span = site->span;
    }
    return span;
}

/* A SyntaxError counts characters from 1. */
static int to_byte_column(const char *text, int line, int offset) {
    const char *start = sts_source_locate(text, line, 0), *at = start;
    for (; at != NULL && offset > 1 && *at != '\n' && *at != '\0'; offset--)
        at = g_utf8_next_char(at);
    return at != NULL ? (int)(at - start) : 0;
}

static StsSpan find_syntax_span(PyObject *exception, const char *text) {
    StsSpan span = {0};
    span.line = MAX(sts_python_get_int(exception, "lineno"), 0);
    span.end_line = MAX(sts_python_get_int(exception, "end_lineno"), span.line);
    span.column = to_byte_column(text, span.line, sts_python_get_int(exception, "offset"));
    span.end_column =
        to_byte_column(text, span.end_line, sts_python_get_int(exception, "end_offset"));
    if (span.end_line == span.line && span.end_column <= span.column)
        span.end_column = to_byte_column(text, span.line, G_MAXINT);
    return span;
}

StsEnding sts_failure_record(PyObject *exception, const char *text) {
    STS_OWNED *traceback = PyException_GetTraceback(exception);
    bool is_syntax = traceback == NULL && PyErr_GivenExceptionMatches(exception, PyExc_SyntaxError);
    STS_OWNED *type_name = PyType_GetName(Py_TYPE(exception));
    STS_OWNED *reason = is_syntax ? sts_python_get(exception, "msg") : Py_NewRef(exception);
    g_autofree char *type = sts_python_dup_text(type_name);
    /* Turning an exception into text can call ops, which are no steps of the script's. */
    sts_call_begin_quiet();
    g_autofree char *message = shorten(sts_python_dup_text(reason));
    g_autofree char *formatted = shorten(format_traceback(exception));
    sts_call_end_quiet();

    StsErrorRecord record = {type, message, formatted};
    record.span = is_syntax ? find_syntax_span(exception, text) : find_innermost_span(traceback);
    sts_kernel_module_locate_error(exception, &record.span);
    StsErrorCode code;
    if (sts_binding_get_error(exception, &code, &record.facts))
        record.code = sts_error_code_name(code);
    sts_recorder_add_error(&record);
    return is_syntax ? STS_ENDING_SYNTAX_ERROR : STS_ENDING_EXCEPTION;
}
