#!/bin/sh
# Tests the services against a real systemd, in an emulated machine with no
# network and a throw-away disk. The image is kept in the folder $1, and $2 is
# the program of Claude Code. If $3 is given, only the tests that match it run.
set -eu

mkdir -p "$1"
image=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

PATH=$PATH:/usr/sbin
needed="qemu-system-x86_64 mkfs.ext4"
[ -f "$image/root.img" ] || needed="$needed mmdebstrap"
for program in $needed; do
	if ! command -v "$program" >/dev/null; then
		echo "$program is missing" >&2
		echo "hint: on Debian: sudo apt-get install qemu-system-x86 mmdebstrap e2fsprogs" >&2
		exit 1
	fi
done
if [ ! -x "$2" ]; then
	echo "$2 is missing" >&2
	echo "hint: run .ci/install" >&2
	exit 1
fi
[ -f "$image/root.img" ] || service/guest/image.sh "$image"

work=$(mktemp -d)
follower=
trap 'kill $follower 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

mkdir "$work/job"
export CGO_ENABLED=0 GOOS=linux GOARCH=amd64
go build -o "$work/job/" ./cmd/heartbeat ./cmd/watchdog
go test -c -tags guest -o "$work/job/guest.test" ./service/guest
printf %s "${3:-}" >"$work/job/only"
cat >"$work/job/run" <<'JOB'
#!/bin/sh
for boot in First Second Third; do
	[ ! -e /var/tmp/$boot ] || continue
	/opt/job/guest.test -test.v -test.parallel=2 -test.timeout=45m -test.run="${boot}Boot.*($(cat /opt/job/only))"
	echo $? >/var/tmp/$boot
	[ $boot = Third ] || exec systemctl reboot
done
grep -qvx 0 /var/tmp/First /var/tmp/Second /var/tmp/Third || echo "guest: all passed"
systemctl poweroff --force
JOB
chmod -R a+rx "$work/job"
tar -cf "$work/job.tar" -C "$work/job" .

# Claude Code is too large to unpack at each boot, so it has a disk of its own.
mkdir "$work/agents"
install -m 755 "$2" "$work/agents/claude"
mkfs.ext4 -q -O ^has_journal -d "$work/agents" "$work/agents.img" 512M >/dev/null

: >"$work/out.log"
tail -f "$work/out.log" &
follower=$!
timeout --foreground 90m qemu-system-x86_64 -accel tcg -machine pc -cpu max,la57=off -m 1536 -smp 1 \
	-nodefaults -display none -nic none -snapshot \
	-kernel "$image/vmlinuz" -initrd "$image/initrd" \
	-append 'root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet mitigations=off heartbeat.guest' \
	-drive "file=$image/root.img,format=raw,if=virtio" -drive "file=$work/job.tar,format=raw,if=virtio" \
	-drive "file=$work/agents.img,format=raw,if=virtio" \
	-serial "file:$work/console.log" -serial "file:$work/out.log" || :

if ! grep -q '^guest: all passed' "$work/out.log"; then
	tail -n 20 "$work/console.log" >&2
	echo "the guest's tests failed, or did not finish" >&2
	exit 1
fi
