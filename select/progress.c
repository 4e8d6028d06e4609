#include "select/progress.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/plain_text.h"

enum { BAR_WIDTH = 24, LABEL_LENGTH = 50 };

static int is_muted;

void progress_show(double done, const char *format, ...) {
    if (is_muted || !isatty(STDERR_FILENO)) return;
    char label[LABEL_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label, sizeof label, format, arguments);
    va_end(arguments);
    int filled = (int)lround(BAR_WIDTH * fmin(done, 1));
    fprintf(stderr, "\r\033[K[%-*.*s] ", BAR_WIDTH, filled, "########################");
    plain_text_write(stderr, label, strlen(label));
}

void progress_clear(void) {
    if (!is_muted && isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

void progress_mute(int muted) {
    is_muted = muted;
}

static char notes[4096];

void progress_note(const char *format, ...) {
    char note[sizeof notes / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    size_t used = strlen(notes);
    if (!strstr(notes, note)) snprintf(notes + used, sizeof notes - used, "lartune: %s\n", note);
}

void progress_print_notes(void) {
    for (const char *note = notes; *note;) {
        size_t length = strcspn(note, "\n");
        plain_text_write(stderr, note, length);
        fputc('\n', stderr);
        note += length + (note[length] != '\0');
    }
}
