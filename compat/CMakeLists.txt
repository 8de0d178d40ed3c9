# Writes the headers that keep programs written against 0.1.0 building. Other projects find them before xactsim's own,
# and xactsim's own code cannot reach them.
set(compat_root ${PROJECT_BINARY_DIR}/include/compat)

function(include_lines output)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"xactsim/\\1\"\n")
  list(JOIN ARGN "" lines)
  set(${output} "${lines}" PARENT_SCOPE)
endfunction()

# Writes `header`, which includes the headers after TO and brings the NAMES from new_namespace into old_namespace.
# Each is named on its own: a using-directive would make a name ambiguous once a wrapper has it too.
function(forward header)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TO;NAMES")
  include_lines(text ${arg_TO})
  if(arg_NAMES)
    string(APPEND text "\nnamespace xactsim::${old_namespace} {\n")
    foreach(name IN LISTS arg_NAMES)
      if(name MATCHES "^([A-Z].*)=(.*)")
        string(APPEND text "using ${CMAKE_MATCH_1} = ::xactsim::${new_namespace}::${CMAKE_MATCH_2};\n")
      elseif(name MATCHES "(.*)=(.*)")
        string(APPEND text "inline constexpr auto& ${CMAKE_MATCH_1} = ::xactsim::${new_namespace}::${CMAKE_MATCH_2};\n")
      else()
        string(APPEND text "using ::xactsim::${new_namespace}::${name};\n")
      endif()
    endforeach()
    string(APPEND text "}\n")
  endif()
  file(CONFIGURE OUTPUT ${compat_root}/xactsim/${header} @ONLY
       CONTENT "// Generated, for programs written against xactsim 0.1.0.\n#pragma once\n\n@text@")
endfunction()

# Gives other projects a copy of one of `layer`'s own headers that also includes those after WITH.
function(extend layer header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" WITH)
  set(original ${PROJECT_BINARY_DIR}/include/${layer}/xactsim/${header})
  file(READ ${original} text)
  include_lines(more ${arg_WITH})
  file(CONFIGURE OUTPUT ${compat_root}/xactsim/${header} @ONLY
       CONTENT "@text@\n// For programs written against xactsim 0.1.0.\n@more@")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  set_property(GLOBAL APPEND PROPERTY XACTSIM_EXTENDED_HEADERS ${header})
endfunction()

include(headers-0.1.0.cmake)

file(GLOB wrappers CONFIGURE_DEPENDS *.hpp)
foreach(wrapper IN LISTS wrappers)
  cmake_path(GET wrapper FILENAME name)
  configure_file(${wrapper} ${compat_root}/xactsim/compat/${name} COPYONLY)
endforeach()

get_property(layers GLOBAL PROPERTY XACTSIM_LAYERS)
foreach(layer IN LISTS layers)
  target_include_directories(${layer} BEFORE INTERFACE
    $<BUILD_INTERFACE:$<$<NOT:$<BOOL:$<TARGET_PROPERTY:XACTSIM_OWN_CODE>>>:${compat_root}>>)
endforeach()
