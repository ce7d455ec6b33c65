# Compiling PROJ's sources in groups about halves its share of a cold build.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
