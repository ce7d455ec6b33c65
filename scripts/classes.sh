# shellcheck shell=bash
# Compiling the library and its command line without Maven. Source it after common.sh.
: "${root:?}"
dependencies=$root/target/dependencies.txt
classes=$root/target/classes
sources=("$root"/java/{core,cli}/src/main/java)

find_dependencies() {
  need_commands javac default-jdk-headless mvn maven
  say "fetching the Java dependencies"
  # The command line's list, which Maven writes last, holds the library's too.
  (cd "$root" && mvn --batch-mode --quiet --projects java/cli --also-make -Dmaven.main.skip compile dependency:build-classpath \
    -DincludeScope=runtime -DexcludeGroupIds=io.sedonaj -Dmdep.outputFile="$dependencies")
  # Only some formats need GDAL, and their errors say so.
  [[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *libgdal.so* ]] || install_packages libgdal32 || true
}

compile_java() {
  say "compiling the Java classes"
  local file files=()
  while IFS= read -r file; do files+=("$file"); done < <(find "${sources[@]}" -name '*.java')
  compile_into "$classes" "$(<"$dependencies")" "${files[@]}"
}

update_java() {
  [[ -f $dependencies ]] || rm -f "$root/target/dependencies.stamp"
  build_if_changed dependencies "$(cat "$root/pom.xml" "$root"/java/{core,cli}/pom.xml | cksum)" find_dependencies
  build_if_changed java "$(fingerprint "$dependencies" "${sources[@]}")" compile_java
}
