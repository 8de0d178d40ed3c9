# What `cmake --install` and `cpack` put on a machine: the program, and the libraries for find_package(xactsim).
include(CMakePackageConfigHelpers)

install(TARGETS xactsim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/xactsim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/results DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# The program describes itself, so these cannot fall behind it.
function(xactsim_install_output command file destination)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/described/${file})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/described)
  add_custom_command(TARGET xactsim POST_BUILD COMMAND xactsim ${command} > ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()
xactsim_install_output(manual xactsim.1 ${CMAKE_INSTALL_MANDIR}/man1)
xactsim_install_output(completion xactsim ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
xactsim_install_output(schema scenario.schema.json ${CMAKE_INSTALL_DATADIR}/xactsim)

foreach(folder sim models/machine models/postgres models/strategies models/workload cli)
  cmake_path(GET folder FILENAME layer)
  install(TARGETS xactsim_${layer} EXPORT xactsim)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/xactsim/${layer}
          FILES_MATCHING PATTERN *.hpp PATTERN python EXCLUDE PATTERN starter EXCLUDE)
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/xactsim)
install(EXPORT xactsim NAMESPACE xactsim:: FILE xactsim-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(xactsim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/xactsim-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/xactsim-config-version.cmake
        DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The xactsim project")
set(CPACK_PACKAGE_DESCRIPTION "A discrete-event model of xids, snapshots, SLRUs and locks that runs pgbench scripts.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS python3-matplotlib)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "postgresql, libboost-program-options-dev, libcsv-dev, libfmt-dev, libpg-query-dev, libpq-dev")
include(CPack)
