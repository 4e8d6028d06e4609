#include "shim/petsc/untaken.h"

#include "shim/settings.h"

void petsc_watch_untaken(struct petsc_host *host) {
    if (settings()->record) tracked_find(&petsc_kind, host);
}
