#!/bin/sh
# Becomes systemd, in the namespaces that box_test.go has made. $1 is a scratch folder.
# Nothing of the host's can be changed from here on: its files are under an overlay, and its kernel settings are read-only.
set -eu
root=$1/root
mkdir -p "$1/upper" "$1/work" "$root"
mount -t overlay overlay -o "lowerdir=/,upperdir=$1/upper,workdir=$1/work" "$root"
cd "$root"
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs tmpfs run
mount -t tmpfs -o mode=700 tmpfs root # the host's has its owner's own settings and keys
mount -t tmpfs -o mode=755 tmpfs dev
for device in null:1:3 zero:1:5 random:1:8 urandom:1:9 fuse:10:229; do
# shellcheck disable=SC2046 # it is a list
	mknod -m 666 "dev/${device%%:*}" c $(echo "${device#*:}" | tr : ' ')
done

if [ ! -d box ]; then # the first boot
	rm -rf etc/systemd/system etc/systemd/user
	mkdir -p box/units box/none etc/systemd/system home/ann
	echo 'ann:x:4242:4242::/home/ann:/bin/sh' >>etc/passwd
	echo 'ann:x:4242:' >>etc/group
	chown 4242:4242 home/ann
	for target in sysinit basic multi-user; do printf '[Unit]\n' >"box/units/$target.target"; done
	printf '[Unit]\nWants=multi-user.target login.service\n' >box/units/default.target
	cat >box/units/login.service <<-END
		[Service]
		Type=notify
		User=ann
		Delegate=yes
		RuntimeDirectory=user/4242
		Environment=XDG_RUNTIME_DIR=/run/user/4242 SYSTEMD_GENERATOR_PATH=/box/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/box/none
		ExecStart=/lib/systemd/systemd --user
	END
	rm -rf usr/lib/systemd/user/*.wants
fi
mkdir -p mnt/old
pivot_root . mnt/old
umount -l /mnt/old
ip link set lo up
# With no unit and no generator of the distribution's, it starts nothing but ann's manager and what a test installs.
exec env -i container=test SYSTEMD_UNIT_PATH=/etc/systemd/system:/box/units SYSTEMD_GENERATOR_PATH=/box/none \
	SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/box/none /lib/systemd/systemd --system --log-target=null --show-status=no
