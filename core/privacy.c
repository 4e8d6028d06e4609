#include "core/privacy.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/error.h"

/* Only the local lists are read, since a directory service can keep a program waiting. */

enum { LINE_LENGTH = 4096 };

/* The group's entry, if it lists no member but one with the group's own name. */
static bool find_lone_group(gid_t id, struct group *group, char *line) {
    FILE *file = fopen("/etc/group", "re");
    if (!file) return false;
    struct group *found = NULL;
    while (fgetgrent_r(file, group, line, LINE_LENGTH, &found) == 0 && group->gr_gid != id)
        continue;
    fclose(file);
    for (char **member = found ? group->gr_mem : NULL; member && *member; member++)
        if (strcmp(*member, group->gr_name) != 0) return false;
    return found != NULL;
}

/* Systems whose umask is 002 give each user a group of the same name, with nobody else in it. */
static bool is_personal_group(gid_t id) {
    char group_line[LINE_LENGTH], line[LINE_LENGTH];
    struct group group;
    FILE *file = find_lone_group(id, &group, group_line) ? fopen("/etc/passwd", "re") : NULL;
    if (!file) return false;
    bool is_mine = false, is_shared = false;
    for (struct passwd user, *found; fgetpwent_r(file, &user, line, sizeof line, &found) == 0;) {
        if (user.pw_gid != id) continue;
        is_mine |= user.pw_uid == geteuid() && strcmp(user.pw_name, group.gr_name) == 0;
        is_shared |= user.pw_uid != geteuid();
    }
    bool is_whole = feof(file);
    fclose(file);
    return is_whole && is_mine && !is_shared;
}

/* With an access list, the group's bits are the most that any user in the list may do. */
static bool has_access_list(const char *path) {
    return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 ||
           (errno != ENODATA && errno != ENOTSUP);
}

bool check_private(const char *path, const struct stat *status) {
    if (status->st_uid != geteuid()) return fail("%s: belongs to another user", path);
    if ((status->st_mode & S_IWOTH) ||
        ((status->st_mode & S_IWGRP) &&
         (has_access_list(path) || !is_personal_group(status->st_gid))))
        return fail("%s: other users can write to it, which `chmod go-w` would stop", path);
    return true;
}
