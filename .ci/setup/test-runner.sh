#!/usr/bin/env bash
# The frameworks that testRunner's tests take from Debian. Those from npm and PyPI are fetched by the tests.
if ! command -v rspec go ctest ps | wc -l | grep -qx 4; then
  apt-get update -qq
  apt-get -o DPkg::Lock::Timeout=600 install -qq --no-install-recommends \
    ruby ruby-rspec ruby-minitest golang-go cmake make procps >/dev/null
fi
