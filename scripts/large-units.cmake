# For scripts/lint and scripts/sanitize, which name this file in CMAKE_PROJECT_xactsim_INCLUDE. Most of their time goes
# to headers, once for each unit, so here a whole layer is one unit and not each of its folders.
function(xactsim_merge_units)
  get_property(layers GLOBAL PROPERTY XACTSIM_LAYERS)
  foreach(layer IN LISTS layers)
    get_target_property(sources ${layer} SOURCES)
    foreach(source IN LISTS sources)
      # A folder whose file-local names clash with another folder's goes in the second unit.
      if(source MATCHES "/models/sql/(routine|schema)/")
        set(group second)
      else()
        set(group first)
      endif()
      set_source_files_properties(${source} TARGET_DIRECTORY ${layer} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()

cmake_language(DEFER CALL xactsim_merge_units)
