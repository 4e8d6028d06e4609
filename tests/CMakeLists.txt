pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_sources(support_sources support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC analyser PkgConfig::CMOCKA)

find_sources(unit_tests */test_*.c)
list(FILTER unit_tests EXCLUDE REGEX "/(cuda|shim|threads)/[^/]*$") # which have their own rules
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
target_link_options(test_survey PRIVATE -Wl,--wrap=posix_memalign) # it fails each in turn
# The kernel tests count lartune's own allocations.
set(count_allocations -Wl,--wrap=posix_memalign,--wrap=malloc,--wrap=calloc)
set(kernel_tests test_kernels test_spmm_kernels test_sweep_kernels)
foreach(name ${kernel_tests} test_sptrsv_kernels)
  target_link_options(${name} PRIVATE ${count_allocations})
  set_tests_properties(${name} PROPERTIES COST 100) # the longest start first
endforeach()

# The same on emulated AVX-512, whose loops the linker finds before the real ones.
if(TARGET loops_f64_avx512)
  foreach(bits 64 32)
    add_loops(loops_emulated_${bits} ${bits} avx512 -O1 -Wno-psabi)
    target_include_directories(loops_emulated_${bits} PRIVATE avx512)
    target_precompile_headers(loops_emulated_${bits} PRIVATE avx512/immintrin.h)
    # clang-tidy reads the same loops in their real form, so here it needs only the header.
    set_target_properties(loops_emulated_${bits} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    list(APPEND emulated_loops $<TARGET_OBJECTS:loops_emulated_${bits}>)
  endforeach()
  add_library(emulation_header OBJECT EXCLUDE_FROM_ALL avx512/header.c)
  foreach(name ${kernel_tests})
    get_target_property(source ${name} SOURCES)
    add_executable(${name}_avx512 ${source} ${emulated_loops})
    target_compile_definitions(${name}_avx512 PRIVATE EMULATED_AVX512)
    target_link_libraries(${name}_avx512 PRIVATE test_support)
    target_link_options(${name}_avx512 PRIVATE ${count_allocations})
    add_test(NAME ${name}_avx512 COMMAND ${name}_avx512)
  endforeach()
endif()

add_subdirectory(cuda)

add_executable(cg_static ${PROJECT_SOURCE_DIR}/examples/cg.c)
target_link_libraries(cg_static PRIVATE lartune_static OpenMP::OpenMP_C)

add_subdirectory(hosts)
add_subdirectory(shim)

# The system's Python is the one that sees the distribution's NumPy and SciPy.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/python_test.cmake)
find_sources(command_tests */test_*.py)
list(FILTER command_tests EXCLUDE REGEX "/threads/[^/]*$")
if(LARTUNE_SANITIZE) # these test a script, need nvcc, or load the build into unsanitized programs
  list(FILTER command_tests EXCLUDE REGEX
    "(/python/[^/]*|test_(arm|cuda_build|gpu_check|install|layers|shim_torch|skips))\\.py$")
endif()
foreach(source ${command_tests})
  add_python_test(${source})
endforeach()

add_subdirectory(threads)
