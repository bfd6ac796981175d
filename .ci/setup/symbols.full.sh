# The independent tools that the slow checks of symbols compare with.
if ! command -v ruby >/dev/null || ! ctags --version 2>/dev/null | grep -q Universal; then
  apt-get update -qq
  apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends ruby universal-ctags
fi
