/* All that the Python package's private library exports. python/lartune/_report.py calls it. */

#include <locale.h>

#include "core/error.h"
#include "report/page.h"

/* The program may have chosen a decimal comma, which SVG cannot read. */
static bool write_in_c_locale(FILE *file, const struct manifest *manifest) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return fail_memory();
    locale_t former = uselocale(plain);
    bool ok = page_write_manifest(file, manifest);
    uselocale(former);
    freelocale(plain);
    return ok;
}

static bool draw_page(const char *path, char **page) {
    SCOPED_MANIFEST(manifest);
    size_t length = 0;
    if (!manifest_read(path, &manifest)) return false;
    FILE *file = open_memstream(page, &length);
    if (!file) return fail_memory();
    bool ok = write_in_c_locale(file, &manifest), is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole ? ok : fail_memory();
}

/* Sets *page, which starts as NULL. The caller frees it, after a failure too. */
LARTUNE_API lartune_status lartune_report_page(const char *path, char **page) {
    return draw_page(path, page) ? LARTUNE_OK : error_status();
}

LARTUNE_API const char *lartune_report_error(void) {
    return error_message();
}
