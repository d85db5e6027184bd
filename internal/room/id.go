package room

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// idLength counts the page's letter, a dash and five hex digits.
const idLength = 7

// letter starts the IDs of a list. It is the first of its file's name.
func (p Page) letter() byte { return p.String()[0] }

func formatID(p Page, n uint32) string {
	return fmt.Sprintf("%c-%05x", p.letter(), n&0xfffff)
}

// identify returns the item's ID, and its text without that. One written by
// hand has no ID in the file, and gets one from its first line.
func (it item) identify(p Page) (id, text string) {
	if t := it.text; hasID(t) {
		if owner, ok := pageOf(t[1 : idLength+1]); ok && owner == p {
			return t[1 : idLength+1], strings.TrimLeft(t[idLength+2:], " ")
		}
	}
	sum := fnv.New32a()
	sum.Write([]byte(it.firstLine()))
	return formatID(p, sum.Sum32()+uint32(it.repeat)), it.text
}

// pageOf returns the list that an ID belongs to.
func pageOf(id string) (Page, bool) {
	if len(id) != idLength || id[1] != '-' || strings.Trim(id[2:], "0123456789abcdef") != "" {
		return 0, false
	}
	for _, p := range [...]Page{Todo, Owed, Awaited, Instincts} {
		if id[0] == p.letter() {
			return p, true
		}
	}
	return 0, false
}
