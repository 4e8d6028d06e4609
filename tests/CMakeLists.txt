pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(test_support STATIC support.c cases.c trials.c)
target_link_libraries(test_support PUBLIC analyser PkgConfig::CMOCKA)

find_sources(unit_tests test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
# The kernel test counts lartune's own allocations.
set(count_allocations -Wl,--wrap=posix_memalign,--wrap=malloc,--wrap=calloc)
target_link_options(test_kernels PRIVATE ${count_allocations})
set_tests_properties(test_kernels PROPERTIES COST 100) # the longest start first

# The same on emulated AVX-512, whose loops the linker finds before the real ones.
if(TARGET loops_f64_avx512)
  add_loops(loops_emulated 64 avx512 -O1 -Wno-psabi)
  target_include_directories(loops_emulated PRIVATE avx512)
  add_executable(test_kernels_avx512 test_kernels.c $<TARGET_OBJECTS:loops_emulated>)
  target_compile_definitions(test_kernels_avx512 PRIVATE EMULATED_AVX512)
  target_link_libraries(test_kernels_avx512 PRIVATE test_support)
  target_link_options(test_kernels_avx512 PRIVATE ${count_allocations})
  add_test(NAME test_kernels_avx512 COMMAND test_kernels_avx512)
endif()

add_subdirectory(cuda)

add_executable(cg_static ${PROJECT_SOURCE_DIR}/examples/cg.c)
target_link_libraries(cg_static PRIVATE lartune_static)

add_executable(private_loader private_loader.c)
target_link_libraries(private_loader PRIVATE ${CMAKE_DL_LIBS})

find_library(MKL_RT mkl_rt PATHS $ENV{MKLROOT}/lib $ENV{MKLROOT}/lib/intel64 NO_DEFAULT_PATH)
find_path(MKL_INCLUDE mkl_spblas.h PATHS $ENV{MKLROOT}/include NO_DEFAULT_PATH)
if(MKL_RT AND MKL_INCLUDE)
  # conda's folder also holds its own C++ and OpenMP runtimes, which the run path must not reach.
  get_filename_component(mkl_folder ${MKL_RT} DIRECTORY)
  file(GLOB mkl_files ${mkl_folder}/libmkl*.so*)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mkl)
  foreach(file ${mkl_files})
    get_filename_component(name ${file} NAME)
    file(CREATE_LINK ${file} ${CMAKE_CURRENT_BINARY_DIR}/mkl/${name} SYMBOLIC)
  endforeach()
  add_executable(mkl_host_LP64 mkl_host.c)
  add_executable(mkl_host_ILP64 mkl_host.c)
  target_compile_definitions(mkl_host_ILP64 PRIVATE MKL_ILP64)
  add_library(mkl_host_module MODULE mkl_host.c)
  foreach(host mkl_host_LP64 mkl_host_ILP64 mkl_host_module)
    target_include_directories(${host} SYSTEM PRIVATE ${MKL_INCLUDE})
    target_link_libraries(${host} PRIVATE
      ${CMAKE_CURRENT_BINARY_DIR}/mkl/libmkl_rt.so OpenMP::OpenMP_C m)
    set_target_properties(${host} PROPERTIES C_VISIBILITY_PRESET default)
  endforeach()
endif()

# The system's Python is the one that sees the distribution's NumPy and SciPy.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
find_sources(command_tests test_*.py)
foreach(source ${command_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${source})
  # A file's tests are skipped all together or not at all.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "LARTUNE_BUILD=${PROJECT_BINARY_DIR}"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
