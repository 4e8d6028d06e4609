/* Runs the main function of a module that is opened privately, as Python opens its extensions. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*module_main)(int, char **) = module ? dlsym(module, "main") : NULL;
    if (module_main) return module_main(argc - 1, argv + 1);
    fputs("usage: private_loader MODULE ARGUMENT...\n", stderr);
    return 2;
}
