#!/usr/bin/env bash
# Usage: embed.sh NAME FILE... Prints C that defines NAME as the files' bytes and a zero.
set -euo pipefail

echo "const unsigned char $1[] = {"
od -An -v -tx1 -- "${@:2}" | sed 's/ \(..\)/0x\1,/g'
echo "0};"
