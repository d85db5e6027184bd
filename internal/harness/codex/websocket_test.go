package codex

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
)

// fromServer returns a frame as a server writes it.
func fromServer(first byte, payload string) string {
	head := []byte{first, byte(len(payload))}
	if len(payload) >= length16 {
		head = binary.BigEndian.AppendUint64([]byte{first, length64}, uint64(len(payload)))
	}
	return string(head) + payload
}

func receiving(stream string) (websocket, *bytes.Buffer) {
	sent := new(bytes.Buffer)
	return websocket{bufio.NewReader(strings.NewReader(stream)), sent}, sent
}

func TestFramesAreMaskedAtEveryLength(t *testing.T) {
	for length, head := range map[int]string{
		0: "\x81\x80", 125: "\x81\xfd", 126: "\x81\xfe\x00\x7e", 65535: "\x81\xfe\xff\xff", 65536: "\x81\xff\x00\x00\x00\x00\x00\x01\x00\x00",
	} {
		s, sent := receiving("")
		want := bytes.Repeat([]byte("abc"), length)[:length]
		if err := s.write(opText, want); err != nil {
			t.Fatal(err)
		}
		rest, ok := bytes.CutPrefix(sent.Bytes(), []byte(head))
		mask, got := rest[:4], rest[4:]
		for i := range got {
			got[i] ^= mask[i%4]
		}
		if !ok || !bytes.Equal(got, want) {
			t.Errorf("%d bytes were framed as %.20q", length, sent)
		}
	}
}

func TestAMessageIsJoinedAroundAPing(t *testing.T) {
	long := strings.Repeat("x", 300)
	s, sent := receiving(fromServer(opText, long) + fromServer(finalBit|opPing, "hi") + "\x80\x7e\x00\x03end")
	if got, err := s.read(); err != nil || string(got) != long+"end" {
		t.Fatalf("read %q, %v", got, err)
	}
	if !strings.HasPrefix(sent.String(), "\x8a\x82") {
		t.Errorf("the ping was answered with %q", sent)
	}
}

func TestBadFramesAreErrors(t *testing.T) {
	for stream, want := range map[string]string{
		"\x81\x7f\xff\xff\xff\xff\xff\xff\xff\xff": "over 16 MiB",
		"\x81\x81abcde": "masked",
		"\x83\x00":      "unknown opcode",
		"\x81\x05ab":    "unexpected EOF",
		"\x88\x00":      "EOF",
	} {
		s, _ := receiving(stream)
		if _, err := s.read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", stream, err, want)
		}
	}
}

func TestAPlainHTTPAnswerIsNamed(t *testing.T) {
	_, err := upgrade(struct {
		io.Reader
		io.Writer
	}{strings.NewReader("HTTP/1.1 401 Unauthorized\r\n\r\n"), io.Discard})
	if err == nil || !strings.Contains(err.Error(), "401 Unauthorized") {
		t.Fatal(err)
	}
}

func replying(messages ...string) (*daemon, *bytes.Buffer) {
	var stream strings.Builder
	for _, m := range messages {
		stream.WriteString(fromServer(finalBit|opText, m))
	}
	s, sent := receiving(stream.String())
	return &daemon{ctx: context.Background(), ws: s}, sent
}

func TestACallTakesOnlyItsOwnReply(t *testing.T) {
	d, _ := replying(
		`{"method":"configWarning","params":{}}`,
		`{"id":1,"method":"item/commandExecution/requestApproval","params":{}}`,
		`{"id":1,"result":{"data":["a"]}}`,
		`{"id":2,"error":{"code":-32600,"message":"no such method"}}`,
	)
	if ids, err := d.loaded(); err != nil || len(ids) != 1 {
		t.Fatalf("loaded %q, %v", ids, err)
	}
	if _, err := d.loaded(); !errors.As(err, new(*rpcError)) || !strings.Contains(err.Error(), "no such method") {
		t.Fatal(err)
	}
}

func FuzzDaemonReplies(f *testing.F) {
	f.Add(fromServer(finalBit|opText, `{"id":1,"result":{"data":["a"]}}`) +
		fromServer(finalBit|opText, `{"id":2,"result":{"thread":{"id":"a","status":{"type":"idle"}},"readState":null}}`))
	f.Add("\x89\x00\x01\x7e\x00\x01{\x80\x01}")
	f.Fuzz(func(t *testing.T, stream string) {
		s, _ := receiving(stream)
		d := daemon{ctx: t.Context(), ws: s}
		if found, err := d.threads(); err != nil && found != nil {
			t.Fatalf("both %+v and %v", found, err)
		}
	})
}
