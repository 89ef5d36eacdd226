#!/usr/bin/env bash
# Put the schemas of XLIFF and TBX into build/schemas, where the tests look for them.
# They come in two of Debian's packages, which are unpacked and not installed.
set -euo pipefail
cd "$(dirname "$0")/.."
schemas=$PWD/build/schemas
[ -f "$schemas/tbx.xsd" ] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-cache show omegat >/dev/null 2>&1 || apt-get update -qq
apt-get download -qq -o APT::Sandbox::User=root php-symfony-translation omegat
for package in *.deb; do dpkg-deb --extract "$package" .; done
python3 -m zipfile --extract usr/share/omegat/OmegaT.jar jar
mkdir -p "$schemas"
cp usr/share/php/Symfony/Component/Translation/Resources/schemas/*.xsd jar/schemas/tbx.xsd "$schemas"
