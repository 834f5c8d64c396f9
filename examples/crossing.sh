#!/bin/sh
# A game that is a program of its own. It reads a command on each line, and answers with one line.
# It seeds itself from the system, so no two sessions are alike.
dice=$(od -An -N2 -tu2 /dev/urandom)
while read -r command; do
  dice=$(((dice * 1103515245 + 12345) % 2147483648))
  case $command in
    start) lives=3 ;;
    dash) [ "$((dice / 65536 % 200))" -ge "$traffic" ] || lives=$((lives - 1)) ;;
  esac
  traffic=$((dice / 256 % 10))
  echo "$traffic $lives"
done
