# MariaDB, for the console's suite on a third database.
if ! dpkg -s mariadb-server ruby-mysql2 >/dev/null 2>&1; then
  apt-get -o DPkg::Lock::Timeout=600 update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends mariadb-server ruby-mysql2
fi
