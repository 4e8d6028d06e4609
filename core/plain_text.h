/* Text from a file must not be able to steer a terminal, or to forge a line. */
#pragma once

#include <stdio.h>

/* Writes the text with ? for each control character. */
void plain_text_write(FILE *file, const char *text, size_t length);
