#!/bin/sh
# Builds the guest in the folder $1: a minimal Debian with systemd, one ordinary
# user, and a unit that runs whatever job it finds on the second disk. The job
# travels separately, so the image is built once.
set -eu

out=$1
if [ "$(id -u)" != 0 ]; then
	echo "building the guest image needs root" >&2
	echo "hint: run once: sudo $0 $out" >&2
	exit 1
fi

# The guest is this machine's release, from this machine's package sources.
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
sources=/etc/apt/sources.list.d/debian.sources
[ -f "$sources" ] || sources=/etc/apt/sources.list

mkdir -p "$out"
root=$(mktemp -d "$out/root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

mmdebstrap --quiet --mode=root --variant=essential --architectures=amd64 \
	--include=systemd,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,polkitd,procps,kmod,tiny-initramfs,linux-image-amd64 \
	"$suite" "$root" "$sources"

chroot "$root" useradd --create-home --uid 1000 --shell /bin/bash agent
echo guest >"$root/etc/hostname"

cat >"$root/etc/systemd/system/job.service" <<'UNIT'
[Unit]
Description=Run the job on the second disk
ConditionKernelCommandLine=heartbeat.guest
After=multi-user.target

[Service]
ExecStart=/bin/sh -c 'mkdir -p /opt/job && tar -xf /dev/vdb -C /opt/job && exec /opt/job/run'
StandardOutput=tty
TTYPath=/dev/ttyS1

[Install]
WantedBy=multi-user.target
UNIT
chroot "$root" systemctl --quiet enable job.service
# Under emulation, every unit that is not needed costs seconds at each boot.
chroot "$root" systemctl --quiet mask serial-getty@.service getty@.service getty-static.service \
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer

kernel=$(ls "$root/lib/modules")
chroot "$root" mktirfs -o /boot/initrd -m no -M no \
	--include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 "$kernel"
cp "$root/boot/vmlinuz-$kernel" "$out/vmlinuz"
cp "$root/boot/initrd" "$out/initrd"

# root.img appears last and whole, so its presence means a finished build.
rm -f "$out/root.img.part"
mkfs.ext4 -q -d "$root" "$out/root.img.part" 1500M
chmod 644 "$out/vmlinuz" "$out/initrd" "$out/root.img.part"
mv "$out/root.img.part" "$out/root.img"
