# The kinds of target that the project has.

if(RW_SANITIZE)
  set(RW_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
endif()
if(RW_FUZZ)
  list(APPEND RW_SANITIZERS -fsanitize=fuzzer-no-link)
endif()

add_library(rw_plugin_api INTERFACE)
target_include_directories(rw_plugin_api INTERFACE ${PROJECT_SOURCE_DIR}/plugins/include)
install(DIRECTORY plugins/include/ DESTINATION include)
configure_file(plugins/include/rewind/plugin.h include/rewind/plugin.h COPYONLY)

# Strict warnings, for the product's source.
function(rw_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wformat=2
    -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${RW_WERROR}>:-Werror>)
endfunction()

function(rw_sanitize target)
  target_compile_options(${target} PRIVATE ${RW_SANITIZERS})
  target_link_options(${target} PRIVATE ${RW_SANITIZERS})
endfunction()

# The C files in and below a folder, less those of project templates.
function(rw_sources out folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/template/[^/]*$")
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# rw_<name>: one folder as a static library. Further arguments are what it may use. A subfolder
# that is already a library of its own is left out.
function(rw_library name folder)
  rw_sources(sources ${folder})
  list(REMOVE_ITEM sources ${RW_LIBRARY_SOURCES} "")
  set(RW_LIBRARY_SOURCES ${RW_LIBRARY_SOURCES} ${sources} PARENT_SCOPE)
  if(NOT sources)
    add_library(rw_${name} INTERFACE)
    target_link_libraries(rw_${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(rw_${name} STATIC ${sources})
  target_include_directories(rw_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(rw_${name} PUBLIC ${ARGN})
  rw_strict(rw_${name})
  rw_sanitize(rw_${name})
endfunction()

# Copies a source folder to share/rewind-bench/<name>, in the build tree and when installing.
function(rw_share folder name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${folder}
    ${PROJECT_SOURCE_DIR}/${folder}/*)
  foreach(file IN LISTS files)
    configure_file(${PROJECT_SOURCE_DIR}/${folder}/${file}
      ${PROJECT_BINARY_DIR}/${RW_SHARE_DIR}/${name}/${file} COPYONLY)
  endforeach()
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION ${RW_SHARE_DIR}/${name})
endfunction()
