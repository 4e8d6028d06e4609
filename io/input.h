/* A file or pipe, opened through libarchive. "-" is standard input. */
#pragma once

#include "io/source.h"

struct input {
    struct archive *archive;
    int descriptor;
};

#define SCOPED_INPUT(name) __attribute__((cleanup(input_close))) struct input name = {NULL, -1}
/* Without `has_members`, even a tar or zip file is one run of bytes. */
bool input_open(const char *path, bool has_members, struct input *input);
void input_close(const struct input *input);

/* All of it, decompressed. The caller frees the data, after a failure too. */
bool bytes_read(const char *path, struct bytes *content);
