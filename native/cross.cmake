# Points CMake at the compilers that cargo-zigbuild names in the environment.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
string(REPLACE "-" "_" triple "$ENV{TARGET}")
set(CMAKE_C_COMPILER "$ENV{CC_${triple}}")
set(CMAKE_CXX_COMPILER "$ENV{CXX_${triple}}")
set(CMAKE_AR "$ENV{AR_${triple}}" CACHE FILEPATH "")
set(CMAKE_RANLIB "$ENV{RANLIB_${triple}}" CACHE FILEPATH "")
set(CMAKE_SYSTEM_PROCESSOR "$ENV{CARGO_CFG_TARGET_ARCH}")
if(triple MATCHES windows)
  set(CMAKE_SYSTEM_NAME Windows)
elseif(triple MATCHES darwin)
  set(CMAKE_SYSTEM_NAME Darwin)
  # Only shared libraries need it, but CMake insists on one.
  set(CMAKE_INSTALL_NAME_TOOL true)
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()
# Zig's linker writes no dependency files.
set(CMAKE_LINK_DEPENDS_USE_LINKER FALSE)
