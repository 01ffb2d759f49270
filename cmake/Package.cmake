# What an installation holds beside the programs and plugins, and the packages that CPack makes.

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# Installs, as `path`, what rewind-bench prints when given the further arguments.
function(rw_install_printed path)
  get_filename_component(name ${path} NAME)
  get_filename_component(folder ${path} DIRECTORY)
  string(MAKE_C_IDENTIFIER "printed_${name}" target)
  add_custom_command(OUTPUT ${generated}/${name} DEPENDS rewind-bench VERBATIM
    COMMAND rewind-bench ${ARGN} > ${generated}/${name})
  add_custom_target(${target} ALL DEPENDS ${generated}/${name})
  install(FILES ${generated}/${name} DESTINATION ${folder})
endfunction()

if(NOT RW_SANITIZE)
  rw_install_printed(share/man/man1/rewind-bench.1 man)
  rw_install_printed(share/bash-completion/completions/rewind-bench completion bash)
  rw_install_printed(share/zsh/vendor-completions/_rewind-bench completion zsh)
  rw_install_printed(${RW_SHARE_DIR}/config.schema.json config schema)
endif()

set(doc_dir share/doc/rewind-bench)
install(DIRECTORY docs DESTINATION ${doc_dir})
install(DIRECTORY config/examples DESTINATION ${doc_dir}/config)
install(FILES README.md DESTINATION ${doc_dir} OPTIONAL)
install(FILES LICENSE DESTINATION ${doc_dir} RENAME copyright)

configure_file(cmake/package/rewind-bench.pc.in ${generated}/rewind-bench.pc @ONLY)
install(FILES ${generated}/rewind-bench.pc DESTINATION share/pkgconfig)

set(cmake_dir share/cmake/rewind-bench)
configure_package_config_file(cmake/package/rewind-bench-config.cmake.in
  ${generated}/rewind-bench-config.cmake INSTALL_DESTINATION ${cmake_dir} PATH_VARS RW_PLUGIN_DIR)
# A plugin written for one version builds with every later one.
write_basic_package_version_file(${generated}/rewind-bench-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${generated}/rewind-bench-config.cmake ${generated}/rewind-bench-config-version.cmake
  DESTINATION ${cmake_dir})

# An install with sudo leaves this file root's, and CMake would fail on it in the owner's next one, or in CPack.
install(CODE "file(REMOVE [==[${PROJECT_BINARY_DIR}/install_manifest.txt]==])")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME rewind-bench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The rewind authors" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark harness for Ethereum execution clients")
set(CPACK_PACKAGE_DESCRIPTION "Replays blocks over the Engine API and reports each test's MGas/s.
Before every test a plugin resets the client, and the reset is verified.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "podman, criu, zfsutils-linux, btrfs-progs, xfsprogs")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
