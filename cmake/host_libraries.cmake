# oneMKL and PETSc, for the tests and benchmarks that stand beside them. Either may be absent.

find_library(MKL_RT mkl_rt PATHS $ENV{MKLROOT}/lib $ENV{MKLROOT}/lib/intel64 NO_DEFAULT_PATH)
find_path(MKL_INCLUDE mkl_spblas.h PATHS $ENV{MKLROOT}/include NO_DEFAULT_PATH)
if(MKL_RT AND MKL_INCLUDE)
  # conda's folder also holds its own C++ and OpenMP runtimes, which the run path must not reach.
  set(mkl_links ${PROJECT_BINARY_DIR}/tests/mkl)
  get_filename_component(mkl_folder ${MKL_RT} DIRECTORY)
  file(GLOB mkl_files ${mkl_folder}/libmkl*.so*)
  file(MAKE_DIRECTORY ${mkl_links})
  foreach(file ${mkl_files})
    get_filename_component(name ${file} NAME)
    file(CREATE_LINK ${file} ${mkl_links}/${name} SYMBOLIC)
  endforeach()
  add_library(onemkl INTERFACE)
  target_include_directories(onemkl SYSTEM INTERFACE ${MKL_INCLUDE})
  target_link_libraries(onemkl INTERFACE ${mkl_links}/libmkl_rt.so)
endif()

pkg_check_modules(MPI IMPORTED_TARGET mpi-c)
pkg_check_modules(PETSC IMPORTED_TARGET PETSc)

# A second PETSc, in a prefix that also holds its MPI, as conda-forge's does.
set(newest_prefix $ENV{LARTUNE_TEST_PETSC})
if(newest_prefix AND EXISTS ${newest_prefix}/lib/libpetsc.so)
  add_library(newest_petsc INTERFACE)
  target_include_directories(newest_petsc SYSTEM INTERFACE ${newest_prefix}/include)
  target_link_libraries(newest_petsc INTERFACE -L${newest_prefix}/lib -lpetsc -lmpi)
  # It needs the prefix's C++ runtime, also where a sanitizer asks for one first.
  target_link_options(newest_petsc INTERFACE LINKER:--disable-new-dtags,-rpath,${newest_prefix}/lib)
endif()
