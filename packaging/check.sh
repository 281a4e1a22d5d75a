#!/usr/bin/env bash
# Does a lab's first jobs with an installed copy, in the current folder. The arguments are the command that runs it.
set -euo pipefail
"$@" self-check --pdf record.pdf
"$@" demo lab
"$@" score ajcc8 --clinical lab/clinical_discovery.xlsx --case SIM-D002 --reports reports --save-study study.melgui >/dev/null
"$@" run validate --study study.melgui --set model=risk-grade --pdf validation.pdf >/dev/null
# The window stays open until it is closed, so ending early is the failure.
"$@" study.melgui &
sleep 20
kill $!
ls -l record.pdf reports/SIM-D002.pdf validation.pdf
