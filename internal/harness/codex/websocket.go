package codex

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// A websocket is the client's half of a WebSocket (RFC 6455), cut down to what one
// local peer needs: no TLS, proxy or extension. A library would bring net/http
// into the hook, which starts on every prompt.
type websocket struct {
	in  *bufio.Reader
	out io.Writer
}

// The parts of a frame's first two bytes.
const (
	finalBit, opcodeBits = 0x80, 0x0f
	maskBit              = 0x80
	length16, length64   = 126, 127

	opContinue, opText, opBinary = 0x0, 0x1, 0x2
	opClose, opPing, opPong      = 0x8, 0x9, 0xa
)

// maxMessage is far more than any reply that we ask for.
const maxMessage = 16 << 20

// upgrade does the opening handshake. The key only guards against caching
// proxies, and a Unix socket has none, so it is fixed and its echo not checked.
func upgrade(conn io.ReadWriter) (websocket, error) {
	const request = "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
		"Sec-WebSocket-Key: aGVhcnRiZWF0LWNsaWVudA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
	s := websocket{bufio.NewReader(conn), conn}
	if _, err := io.WriteString(conn, request); err != nil {
		return s, err
	}
	line, err := s.in.ReadSlice('\n')
	if err == nil && !strings.HasPrefix(string(line), "HTTP/1.1 101") {
		return s, fmt.Errorf("it answered %.80q, and not as a WebSocket", strings.TrimSpace(string(line)))
	}
	for err == nil && string(line) != "\r\n" {
		line, err = s.in.ReadSlice('\n')
	}
	return s, err
}

func (s websocket) write(opcode byte, payload []byte) error {
	frame := []byte{finalBit | opcode}
	switch n := len(payload); {
	case n < length16:
		frame = append(frame, maskBit|byte(n))
	case n <= math.MaxUint16:
		frame = binary.BigEndian.AppendUint16(append(frame, maskBit|length16), uint16(n))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, maskBit|length64), uint64(n))
	}
	var mask [4]byte
	rand.Read(mask[:])
	frame = append(frame, mask[:]...)
	for i, b := range payload {
		frame = append(frame, b^mask[i%len(mask)])
	}
	_, err := s.out.Write(frame)
	return err
}

// read returns the next whole message, and answers pings on the way.
func (s websocket) read() (message []byte, err error) {
	for {
		first, payload, err := s.frame(maxMessage - len(message))
		if err != nil {
			return nil, err
		}
		switch opcode := first & opcodeBits; opcode {
		case opText, opBinary, opContinue:
			if message = append(message, payload...); first&finalBit != 0 {
				return message, nil
			}
		case opPing:
			if err := s.write(opPong, payload); err != nil {
				return nil, err
			}
		case opPong:
		case opClose:
			return nil, io.EOF
		default:
			return nil, fmt.Errorf("a frame has the unknown opcode %d", opcode)
		}
	}
}

func (s websocket) frame(limit int) (first byte, payload []byte, err error) {
	var head [2]byte
	if _, err := io.ReadFull(s.in, head[:]); err != nil {
		return 0, nil, err
	}
	length := uint64(head[1])
	switch {
	case head[1]&maskBit != 0:
		err = errors.New("a frame from the server is masked")
	case length == length16:
		var short uint16
		err = binary.Read(s.in, binary.BigEndian, &short)
		length = uint64(short)
	case length == length64:
		err = binary.Read(s.in, binary.BigEndian, &length)
	}
	if err != nil {
		return 0, nil, err
	}
	if length > uint64(limit) {
		return 0, nil, fmt.Errorf("a message is over %d MiB", maxMessage>>20)
	}
	payload = make([]byte, length)
	_, err = io.ReadFull(s.in, payload)
	return head[0], payload, err
}
