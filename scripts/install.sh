#!/bin/sh
# Installs noloss, its man pages and its completions under $NOLOSS_PREFIX, by default ~/.local.
# The release workflow fills in the address; NOLOSS_DOWNLOAD_URL names a mirror.
set -eu

fail() {
    echo "error: $1" >&2
    exit 1
}

url=${NOLOSS_DOWNLOAD_URL:-@DOWNLOAD_URL@}
prefix=${NOLOSS_PREFIX:-$HOME/.local}

case $(uname -sm) in
'Linux x86_64') target=x86_64-unknown-linux-gnu ;;
'Linux aarch64') target=aarch64-unknown-linux-gnu ;;
'Darwin arm64') target=aarch64-apple-darwin ;;
'Darwin x86_64') target=x86_64-apple-darwin ;;
*) fail "there is no archive for $(uname -sm); build noloss with cargo instead" ;;
esac
name=noloss-$target

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for file in "$name.tar.gz" "$name.tar.gz.sha256"; do
    curl --fail --silent --show-error --location --output "$work/$file" "$url/$file" ||
        fail "$url/$file can't be downloaded; nothing was installed"
done
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum='shasum -a 256'; fi
(cd "$work" && $sum -c "$name.tar.gz.sha256" >/dev/null) || fail "the download is damaged; try again"
tar -xzf "$work/$name.tar.gz" -C "$work"

put() {
    mkdir -p "$prefix/$3"
    install -m "$1" "$2" "$prefix/$3/${4:-}"
}
put 755 "$work/$name/noloss" bin
put 644 "$work/$name/completions/noloss.bash" share/bash-completion/completions noloss
put 644 "$work/$name/completions/_noloss" share/zsh/site-functions
put 644 "$work/$name/completions/noloss.fish" share/fish/vendor_completions.d
for page in "$work/$name"/man/*; do put 644 "$page" share/man/man1; done

echo "Installed $("$prefix/bin/noloss" --version) as $prefix/bin/noloss."
case :$PATH: in
*":$prefix/bin:"*) ;;
*) echo "Add $prefix/bin to your PATH." ;;
esac
