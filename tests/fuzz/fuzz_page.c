/* Whatever a manifest says, its pages are drawn, and none of its text becomes markup. */
#include <stdlib.h>
#include <string.h>

#include "report/page.h"
#include "tests/fuzz/checks.h"

static void check_pages(const struct manifest *manifest, const struct manifest *stored) {
    SCOPED_COMPARISON(comparison);
    char *text = NULL;
    size_t size = 0;
    FILE *screen = stdout;
    stdout = open_memstream(&text, &size);
    insist(stdout && page_of_manifest("-", manifest) &&
               compare_manifests(stored, manifest, &comparison) &&
               page_of_comparison("-", &comparison) && fclose(stdout) == 0,
           "the pages are written");
    stdout = screen;
    insist(!strstr(text, "<script"), "text stays text");
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct manifest stored;
    SCOPED_MANIFEST(manifest);
    insist(stored.root || manifest_read("ring.lartune.json", &stored), "the stored ring is here");
    if (manifest_read(file_of(data, size), &manifest)) check_pages(&manifest, &stored);
    return 0;
}
