/* The shim links libc alone, so this one JSON file is printed by hand. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/tracked.h"

/* A path need not be UTF-8, so bytes outside ASCII are escaped one by one. */
static void print_string(FILE *file, const char *name, const char *text) {
    fprintf(file, ", \"%s\": %s", name, *text ? "\"" : "null");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, *c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    if (*text) fputc('"', file);
}

void report_write(const char *folder, const struct tracked *matrices) {
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    snprintf(path, sizeof path, "%s/%s-%ld.json", folder, host, (long)getpid());
    FILE *file = fopen(path, "we");
    if (!file) {
        perror(path);
        return;
    }
    fputs("{\n  \"matrices\": [", file);
    const char *separator = "\n";
    for (const struct tracked *m = matrices; m; m = m->next) {
        if (m->tuned_calls + m->forwarded_calls == 0) continue;
        fprintf(file, "%s    {\"tuned_calls\": %lld, \"forwarded_calls\": %lld", separator,
                (long long)m->tuned_calls, (long long)m->forwarded_calls);
        if (m->rows > 0)
            fprintf(file, ", \"rows\": %" PRId64 ", \"cols\": %" PRId64, m->rows, m->cols);
        print_string(file, "plan", m->plan_description);
        print_string(file, "reason", m->reason);
        fputc('}', file);
        separator = ",\n";
    }
    fputs("\n  ]\n}\n", file);
    if (fclose(file)) perror(path);
}
