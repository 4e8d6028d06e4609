#include "core/plain_text.h"

#include <stdbool.h>

void plain_text_write(FILE *file, const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        bool is_c1 = bytes[i] == 0xC2 && i + 1 < length && (bytes[i + 1] & 0xE0) == 0x80;
        if (!is_c1 && bytes[i] >= ' ' && bytes[i] != 0x7F) continue;
        fprintf(file, "%.*s?", (int)(i - start), text + start);
        i += is_c1;
        start = i + 1;
    }
    fprintf(file, "%.*s", (int)(length - start), text + start);
}
