/* Paths, folders, and files that are replaced whole or not at all. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/pool.h"

bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);
/* The bytes of the longest start of the text that fits in `room` and splits no UTF-8 character. */
size_t whole_characters(const char *text, size_t room);

bool is_folder(const char *path);
bool is_regular_file(const char *path);
const char *path_name(const char *path);
char *path_folder(const char *path, struct pool *pool);
char *path_join(const char *folder, const char *name, struct pool *pool);
/* A path under the prefix whose bin folder holds the running command. */
char *path_from_command(const char *relative, struct pool *pool);

/* Creates the folder and its parents, where missing. */
bool folder_create(const char *path);
/* The same, for this user alone. */
bool folder_create_private(const char *path);
bool folder_check_writable(const char *folder);

/* Writers to one folder take turns. Where a file system has no locks, renames are still atomic. */
struct folder_lock {
    bool is_held, is_exclusive; /* is_exclusive only if the file system has locks */
    bool is_brief;
    int descriptor;
};
#define SCOPED_FOLDER_LOCK(name)                                                                   \
    __attribute__((cleanup(folder_unlock))) struct folder_lock name = {0}
bool folder_lock(const char *folder, struct folder_lock *lock);
/* For a writer that would rather race than wait: it goes on without the lock after 10 ms. */
void folder_lock_briefly(const char *folder, struct folder_lock *lock);
/* Syncs the folder, unless the lock was brief, and then releases the lock. */
void folder_unlock(const struct folder_lock *lock);

/* The visible regular files with this suffix, as sorted paths. A NULL ends the list. */
char **folder_list(const char *folder, const char *suffix, struct pool *pool);

/* Opens a regular file by its name in `neighbour`'s folder. A link must stay under that folder, or
 * under the one where `neighbour` really is. Returns a descriptor, or -1. */
int file_open_beside(const char *neighbour, const char *name, struct stat *status);

/* Write errors are read from the stream afterwards; return false only for another failure. */
typedef bool file_writer(FILE *file, const void *content);
/* Writes a partial file beside path, syncs it, and renames it into place. */
bool file_replace(const char *path, file_writer *writer, const void *content);
/* The same for a file that is this user's alone, and that a power cut may damage: with no sync. */
bool file_replace_private(const char *path, file_writer *writer, const void *content);
/* Whether a file can be this long without raising SIGXFSZ. */
bool file_size_is_allowed(size_t bytes);
