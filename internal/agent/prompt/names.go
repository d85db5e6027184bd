package prompt

import (
	"crypto/sha256"
	"strconv"
	"strings"
)

const (
	adjectives = "amber ashen azure bold brave brisk calm clear coral crisp deep dusky eager early fair fleet " +
		"frosty gentle glad golden grand green hardy hazel ivory jade keen kind light lilac lucky lunar " +
		"mellow merry mild misty noble olive pale plum polar proud quick quiet rosy royal ruby rustic " +
		"sage sandy shy silver sleek snowy solar steady sunny swift tawny teal tidy warm wild wise"
	animals = "ant badger bear beaver bee bison camel carp cat crab crane crow deer dove duck eagle " +
		"eel elk falcon finch fox frog gecko goat goose gull hare hawk heron horse ibis jay " +
		"koala lark lemur lion llama lynx mole moose moth newt otter owl panda perch puffin quail " +
		"raven robin seal shrew snail stoat stork swan tern tiger toad trout whale wolf wren yak"
)

// nameOf returns one of the endless names that a text may go by, counted from 0.
func nameOf(text string, try int) string {
	sum := sha256.Sum256([]byte(text))
	for range try {
		sum = sha256.Sum256(sum[:])
	}
	first, second := strings.Fields(adjectives), strings.Fields(animals)
	name := first[int(sum[0])%len(first)] + "-" + second[int(sum[1])%len(second)]
	if try >= len(first) { // the pairs are running out
		name += "-" + strconv.Itoa(try)
	}
	return name
}
