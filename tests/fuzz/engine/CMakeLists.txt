# bin/fuzz-<target>, for tools/soak/fuzz.
foreach(target config steps chain workloads fixtures replies logs results)
  add_executable(fuzz-${target} main.c ../target.c ../${target}.c)
  target_compile_definitions(fuzz-${target} PRIVATE FUZZ_TARGET=fuzz_${target})
  target_link_libraries(fuzz-${target} PRIVATE rw_config rw_runtime rw_suites rw_results)
  rw_sanitize(fuzz-${target})
  target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer)
endforeach()
