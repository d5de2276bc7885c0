# shellcheck shell=sh disable=SC2154 # scripts/build/engine sets the variables
# Builds the other platforms' engines on Debian or Ubuntu, with pinned toolchains that it installs on first use.

rust_version=1.94.0

install_rust() {
  conda_install "rust=$rust_version" "rust-src=$rust_version" "rust-std-aarch64-unknown-linux-gnu=$rust_version" \
    "rust-std-x86_64-apple-darwin=$rust_version" "rust-std-aarch64-apple-darwin=$rust_version"
  # There is no standard library for MinGW, and cargo can build all of it but these two objects.
  objects=$tool/lib/rustlib/x86_64-pc-windows-gnu/lib
  mkdir -p "$objects"
  for name in rsbegin rsend; do
    (cd "$tool/lib/rustlib/src/rust/library/rtstartup" && RUSTC_BOOTSTRAP=1 "$tool/bin/rustc" "$name.rs" \
      --target x86_64-pc-windows-gnu --emit=obj -o "$objects/$name.o" --remap-path-prefix="$tool=rust")
  done
}

install_zig() {
  need_programs pip3=python3-pip
  pip3 install --quiet --disable-pip-version-check --root-user-action=ignore --target "$tool" \
    ziglang==0.15.2 cargo-zigbuild==0.24.0
}

# The functions and statics that the crate $1 declares in its folder $2.
declared_symbols() {
  manifest=$(cargo metadata --locked --format-version 1 --filter-platform "$triple" |
    grep -o "\"manifest_path\":\"[^\"]*/$1-[0-9][^\"]*" | cut -d '"' -f 4)
  sed -nE 's/^ *pub (fn|static mut|static) ([A-Za-z0-9_]+).*/_\2,/p' "${manifest%/*}/$2"/*.rs | LC_ALL=C sort -u
}

# Stands in for the macOS SDK: the text stub $1 of the library $2, exporting the symbols $3.
write_stub() {
  mkdir -p "${1%/*}"
  cat >"$1" <<STUB
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: $2
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ $(printf %s "${3%,}" | tr '\n' ' ') ]
...
STUB
}

# The framework $1, in its version $2, exporting the symbols $3.
write_framework_stub() {
  write_stub "$frameworks/$1.framework/$1.tbd" "/System/Library/Frameworks/$1.framework/Versions/$2/$1" "$3"
}

# Builds $target, and sets triple to Rust's name for it.
cross_build() {
  [ "$(host_target)" = x86_64-unknown-linux-gnu ] || fail "cross-building needs Linux on x64"
  need_tool "rust-$rust_version" install_rust
  PATH=$tool/bin:$PATH
  add_flags "--remap-path-prefix=$tools=tools"
  # Another compiler than the machine's own would throw away the other's build scripts.
  builds=$builds/cross
  export CARGO_TARGET_DIR="$builds" ZIG_GLOBAL_CACHE_DIR="$builds/zig" ZIG_LOCAL_CACHE_DIR="$builds/zig"
  triple=$target
  case $target in
  aarch64-unknown-linux-gnu)
    need_programs aarch64-linux-gnu-gcc=crossbuild-essential-arm64
    add_flags -Clinker=aarch64-linux-gnu-gcc
    build_release build
    ;;
  *-apple-darwin)
    need_tool zig-0.15.2 install_zig
    PATH=$tool/bin:$tool/ziglang:$PATH
    frameworks=$builds/frameworks
    write_framework_stub Security A "$(declared_symbols security-framework-sys src)"
    write_framework_stub CoreFoundation A "$(declared_symbols core-foundation-sys src)"
    # objc2 names Foundation, and calls nothing in it.
    write_framework_stub Foundation C ''
    write_stub "$frameworks/libobjc.tbd" /usr/lib/libobjc.A.dylib "$(declared_symbols objc2 src/ffi)"
    add_flags "-Lframework=$frameworks" "-Lnative=$frameworks"
    build_release zigbuild
    ;;
  x86_64-pc-windows)
    need_programs x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64-win32
    triple=$target-gnu
    add_flags -Clink-arg=-Wl,--no-insert-timestamp
    export RUSTC_BOOTSTRAP=1
    build_release build -Zbuild-std
    ;;
  esac
}
