#!/bin/sh
# Tests the services against a real systemd, in an emulated machine with no
# network and a throw-away disk. The image is kept in the folder $1.
set -eu

mkdir -p "$1"
image=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

needed=qemu-system-x86_64
[ -f "$image/root.img" ] || needed="$needed mmdebstrap mkfs.ext4"
for program in $needed; do
	if ! PATH=$PATH:/usr/sbin command -v "$program" >/dev/null; then
		echo "$program is missing" >&2
		echo "hint: on Debian: sudo apt-get install qemu-system-x86 mmdebstrap e2fsprogs" >&2
		exit 1
	fi
done
[ -f "$image/root.img" ] || service/guest/image.sh "$image"

work=$(mktemp -d)
follower=
trap 'kill $follower 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

mkdir "$work/job"
export CGO_ENABLED=0 GOOS=linux GOARCH=amd64
go build -o "$work/job/" ./cmd/heartbeat ./cmd/watchdog
go test -c -tags guest -o "$work/job/guest.test" ./service/guest
cat >"$work/job/run" <<'JOB'
#!/bin/sh
tests() { /opt/job/guest.test -test.v -test.parallel=2 -test.timeout=30m -test.run="$1"; }
if [ ! -e /var/tmp/first-boot ]; then
	tests FirstBoot
	echo $? >/var/tmp/first-boot
	exec systemctl reboot
fi
tests SecondBoot && [ "$(cat /var/tmp/first-boot)" = 0 ] && echo "guest: all passed"
systemctl poweroff --force
JOB
chmod -R a+rx "$work/job"
tar -cf "$work/job.tar" -C "$work/job" .

: >"$work/out.log"
tail -f "$work/out.log" &
follower=$!
timeout --foreground 60m qemu-system-x86_64 -accel tcg -machine pc -m 768 -smp 1 \
	-nodefaults -display none -nic none -snapshot \
	-kernel "$image/vmlinuz" -initrd "$image/initrd" \
	-append 'root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet mitigations=off heartbeat.guest' \
	-drive "file=$image/root.img,format=raw,if=virtio" -drive "file=$work/job.tar,format=raw,if=virtio" \
	-serial "file:$work/console.log" -serial "file:$work/out.log" || :

if ! grep -q '^guest: all passed' "$work/out.log"; then
	tail -n 20 "$work/console.log" >&2
	echo "the guest's tests failed, or did not finish" >&2
	exit 1
fi
