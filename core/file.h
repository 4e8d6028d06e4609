/* Paths, folders, and files that are replaced whole or not at all. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/pool.h"

bool has_suffix(const char *text, const char *suffix);
bool is_folder(const char *path);
const char *path_name(const char *path);
char *path_folder(const char *path, struct pool *pool);
/* A path under the prefix whose bin folder holds the running command. */
char *path_from_command(const char *relative, struct pool *pool);

/* Creates the folder and its parents, where missing. */
bool folder_create(const char *path);
bool folder_check_writable(const char *folder);

/* Writers to one folder take turns. Where a file system has no locks, renames are still atomic. */
struct folder_lock {
    bool is_held, is_exclusive; /* the second, only if the file system has locks */
    int descriptor;
};
#define SCOPED_FOLDER_LOCK(name)                                                                   \
    __attribute__((cleanup(folder_unlock))) struct folder_lock name = {0}
bool folder_lock(const char *folder, struct folder_lock *lock);
/* Also syncs the folder. */
void folder_unlock(const struct folder_lock *lock);

/* The visible regular files with this suffix, as sorted paths. A NULL ends the list. */
char **folder_list(const char *folder, const char *suffix, struct pool *pool);

/* Opens a regular file by its name in `neighbour`'s folder. A link must stay under that folder, or
 * under the one where `neighbour` really is. Returns a descriptor, or -1. */
int file_open_beside(const char *neighbour, const char *name, struct stat *status);

/* A killed writer leaves PATH.PID and this. */
#define PARTIAL_SUFFIX ".partial"

/* Write errors are read from the stream afterwards; return false only for another failure. */
typedef bool file_writer(FILE *file, const void *content);
/* Writes beside path, syncs, and renames into place. */
bool file_replace(const char *path, file_writer *writer, const void *content);
