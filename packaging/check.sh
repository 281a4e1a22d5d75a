#!/usr/bin/env bash
# Does a lab's first jobs with an installed copy, in the current folder. The arguments are the command that runs it.
set -euo pipefail
"$@" self-check --pdf record.pdf
"$@" demo lab
"$@" score ajcc8 --clinical lab/clinical_discovery.xlsx --case SIM-D002 --reports reports --save-study study.melgui >/dev/null
"$@" run validate --study study.melgui --set model=risk-grade --pdf validation.pdf >/dev/null
# The window is left open. If it has ended by itself, so has cat, and kill fails.
"$@" study.melgui 2>&1 | cat >window.log &
sleep 20
kill $!
ls -l record.pdf reports/SIM-D002.pdf validation.pdf
