/* Preloaded after the shim, this makes PETSc claim a version that does not exist yet. */
__attribute__((visibility("default"))) int
PetscGetVersionNumber(int *major, int *minor, const int *patch, const int *release) {
    (void)patch, (void)release;
    *major = 3;
    *minor = 99;
    return 0;
}
