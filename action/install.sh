#!/usr/bin/env bash
# Downloads a release for this runner, checks it against its checksum, and puts it on the job's PATH.
# action.yml passes its inputs as variables. macOS has bash 3.2, so nothing newer is used.
set -euo pipefail

fail() {
  echo "::error title=terraform-doctor::$1"
  exit 2
}

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" "$release/$1" ||
    fail "$1 of release $version could not be downloaded; check the inputs version and releases-url"
}

checksum_of() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) archive=terraform-doctor-x86_64-unknown-linux-gnu.tar.gz ;;
Linux-ARM64) archive=terraform-doctor-aarch64-unknown-linux-gnu.tar.gz ;;
macOS-X64) archive=terraform-doctor-x86_64-apple-darwin.tar.gz ;;
macOS-ARM64) archive=terraform-doctor-aarch64-apple-darwin.tar.gz ;;
Windows-X64) archive=terraform-doctor-x86_64-pc-windows-msvc.zip ;;
*) fail "there is no release for $RUNNER_OS on $RUNNER_ARCH; build it with cargo install" ;;
esac

version=${VERSION:-$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
version=${version#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || fail "the input version must be one such as 0.2.0"

[ -n "$RELEASES_URL$ACTION_REPOSITORY" ] || fail "the action runs from a local folder, so it needs the input releases-url"
releases=${RELEASES_URL:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download}
release=${releases%/}/v$version

cd "$RUNNER_TEMP"
folder=$(mktemp -d terraform-doctor.XXXXXX)
cd "$folder"
download "$archive"

expected=$(tr 'A-F' 'a-f' <<<"$SHA256")
if [ -z "$expected" ]; then
  download SHA256SUMS
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' SHA256SUMS)
fi
[ "$(checksum_of "$archive")" = "$expected" ] || fail "$archive does not match its checksum, so it was not installed"

# The folder that goes on PATH holds nothing but the program.
mkdir bin
case $archive in
*.zip) unzip -q "$archive" terraform-doctor.exe -d bin ;;
*) tar -xzf "$archive" -C bin terraform-doctor ;;
esac
echo "$RUNNER_TEMP/$folder/bin" >>"$GITHUB_PATH"
