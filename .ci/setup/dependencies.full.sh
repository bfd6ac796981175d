#!/usr/bin/env bash
# cargo-machete, which finds dependencies that no code uses.
prefix=${SWARM_NATIVE_DEV_CACHE:-$HOME/.cache/swarm-native-dev}/conda-cargo-machete
[[ -d $prefix/bin ]] || micromamba create -q -y -p "$prefix" -c conda-forge cargo-machete
export PATH=$PATH:$prefix/bin
