# shellcheck shell=sh disable=SC2154 # tools.sh sets the variables
# Sets up what runs other platforms' engines on Debian: qemu-user, and Wine with Claude Code and PowerShell for Windows.

install_windows_programs() {
  conda_install --platform win-64 --no-deps powershell=7.5.4
  npm install --silent --no-audit --no-fund --force --prefix "$tool" "@anthropic-ai/claude-code-win32-x64@$client_version"
  mv "$tool/node_modules/@anthropic-ai/claude-code-win32-x64/claude.exe" "$tool"
  x86_64-w64-mingw32-gcc -shared -o "$tool/bcryptprimitives.dll" "$root/scripts/dev/wine-gaps.c"
}

need_emulators() {
  need_programs qemu-aarch64=qemu-user wine /usr/lib/wine/wine64=wine64 x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64-win32
  need_tool "windows-programs-$client_version" install_windows_programs
  export KEYFENCE_TEST_WINDOWS="$tool"
}
