#!/usr/bin/env bash
# Maven with its plugins and JUnit from Debian, and Gradle and PowerShell from conda-forge.
if [[ ! -d /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin || ! -e /usr/share/java/junit4.jar ]]; then
  apt-get update -qq
  apt-get -o DPkg::Lock::Timeout=600 install -qq --no-install-recommends default-jdk-headless maven junit4 \
    libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java >/dev/null
fi

for package in gradle=9.3.1 powershell=7.6.6; do
  prefix=${SWARM_NATIVE_DEV_CACHE:-$HOME/.cache/swarm-native-dev}/conda-${package/=/-}
  [[ -d $prefix/bin ]] || micromamba create -q -y -p "$prefix" -c conda-forge "$package"
  export PATH=$PATH:$prefix/bin
done
