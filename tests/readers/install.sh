#!/bin/sh
# Installs, on Debian, the programs that check.py hands the reports to.
set -eu
apt-get update -qq
apt-get install -y -qq --no-install-recommends \
    chromium chromium-driver graphviz lcov libxml2-utils \
    python3-jsonschema python3-junitparser python3-selenium
