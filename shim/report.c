/* The shim links libc alone, so this one JSON file is printed by hand. */
#include "shim/report.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>
#include <unistd.h>

#include "shim/settings.h"

enum { MAX_REPORTED = 1024 };

static struct call_stats *all_stats[MAX_REPORTED];
static int stats_count;

bool report_is_wanted(void) {
    return settings()->report || settings()->summary;
}

static bool is_alike(const struct call_stats *a, const struct call_stats *b) {
    return a->rows == b->rows && a->cols == b->cols && a->library == b->library && !a->recorded &&
           !b->recorded && !a->tuned_calls && !b->tuned_calls && a->reason && b->reason &&
           strcmp(a->reason, b->reason) == 0;
}

/* Programs that make a handle for each product would grow the list without end, so like joins like,
 * and the last place takes whatever does not fit. */
void report_add(const struct call_stats *stats) {
    if (!report_is_wanted() || stats->tuned_calls + stats->forwarded_calls == 0) return;
    int at = 0;
    while (at < stats_count && at < MAX_REPORTED - 1 && !is_alike(all_stats[at], stats)) at++;
    if (at == stats_count) {
        all_stats[at] = malloc(sizeof *stats);
        if (all_stats[at]) stats_move(all_stats[stats_count++], stats);
        return;
    }
    struct call_stats *kept = all_stats[at];
    if (at == MAX_REPORTED - 1) {
        kept->rows = 0;
        *kept->plan = '\0';
        kept->reason = "these are all the matrices after the first 1,023";
    }
    kept->tuned_calls += stats->tuned_calls;
    kept->forwarded_calls += stats->forwarded_calls;
    kept->nanoseconds += stats->nanoseconds;
    kept->refreshes += stats->refreshes;
}

void report_forget(void) {
    while (stats_count > 0) free(all_stats[--stats_count]);
}

/* In the thread's locale, which is UTF-8. A byte that is not becomes the replacement character. */
static void print_string(FILE *file, const char *name, const char *text) {
    const size_t second_half = (size_t)-3; /* of a surrogate pair, for which no byte is read */
    mbstate_t state = {0};
    char16_t unit = 0;
    fprintf(file, ", \"%s\": ", name);
    fputs(text && *text ? "\"" : "null", file);
    if (!text || !*text) return;
    for (size_t read; (read = mbrtoc16(&unit, text, strlen(text) + 1, &state)) != 0;) {
        if (read > second_half) read = 1, unit = 0xFFFD, state = (mbstate_t){0};
        if (read != second_half) text += read;
        fprintf(file, unit < ' ' || unit > '~' || unit == '"' || unit == '\\' ? "\\u%04x" : "%c",
                unit);
    }
    fputc('"', file);
}

static void write_file(const char *folder) {
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    snprintf(path, sizeof path, "%s/%s-%ld.json", folder, host, (long)getpid());
    FILE *file = fopen(path, "we");
    if (!file) {
        perror(path);
        return;
    }
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), programs = uselocale(utf8);
    fputs("{\n  \"matrices\": [", file);
    for (int i = 0; i < stats_count; i++) {
        const struct call_stats *m = all_stats[i];
        /* The seconds have no decimal point, which the program's locale might change. */
        fprintf(file,
                "%s\n    {\"tuned_calls\": %lld, \"forwarded_calls\": %lld, \"refreshes\": %lld, "
                "\"seconds\": %llde-9",
                i ? "," : "", (long long)m->tuned_calls, (long long)m->forwarded_calls,
                m->refreshes, (long long)m->nanoseconds);
        if (m->rows > 0)
            fprintf(file, ", \"rows\": %" PRId64 ", \"cols\": %" PRId64, m->rows, m->cols);
        print_string(file, "library", m->library);
        print_string(file, "plan", m->plan);
        print_string(file, "reason", m->reason);
        fputc('}', file);
    }
    fputs("\n  ]\n}\n", file);
    uselocale(programs);
    if (utf8) freelocale(utf8);
    if (fclose(file)) perror(path);
}

void report_finish(void) {
    if (settings()->report) write_file(settings()->report);
    if (settings()->summary && stats_count > 0) summary_print(all_stats, stats_count);
}
