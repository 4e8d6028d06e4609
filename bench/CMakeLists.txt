# The benchmarks that need oneMKL or PETSc, each built if its library is found.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(add_overhead_benchmark name library product)
  add_executable(${name} shim_overhead.c)
  target_compile_definitions(${name} PRIVATE LIBRARY="${library}" PRODUCT_NAME="${product}")
  target_link_libraries(${name} PRIVATE ${ARGN} OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
  # Unlike a run path, the older tag also serves dlopen under AddressSanitizer.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
endfunction()

if(TARGET onemkl)
  add_library(mkl_loops OBJECT mkl_loops.c)
  target_link_libraries(mkl_loops PUBLIC onemkl)
  target_link_options(mkl_loops INTERFACE -rdynamic) # so that oneMKL finds its answer
  add_overhead_benchmark(mkl_overhead libmkl_rt.so mkl_sparse_d_mv mkl_loops)

  # The peers get all that this processor has, as they would from their author.
  function(add_race name bits)
    add_executable(${name} race.c plain_spmm.c plain_solve.c)
    target_compile_definitions(${name} PRIVATE REAL_BITS=${bits})
    target_link_libraries(${name} PRIVATE analyser mkl_loops)
  endfunction()
  add_race(race 64)
  add_race(race_f32 32)
  set_source_files_properties(plain_spmm.c PROPERTIES
    COMPILE_OPTIONS "-march=native;-mprefer-vector-width=512")
  set_source_files_properties(plain_solve.c PROPERTIES
    COMPILE_OPTIONS "-march=native;${solve_loop_flags}")
endif()

if(MPI_FOUND AND PETSC_FOUND)
  add_overhead_benchmark(petsc_overhead libpetsc.so MatMult PkgConfig::PETSC PkgConfig::MPI)
  target_compile_definitions(petsc_overhead PRIVATE WITH_PETSC)
  add_executable(petsc_solve petsc_solve.c)
  target_link_libraries(petsc_solve PRIVATE PkgConfig::PETSC PkgConfig::MPI)
endif()
