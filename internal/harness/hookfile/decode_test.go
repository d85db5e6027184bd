package hookfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecodeRefusesPlainJSONWhoseHooksAreNoObject(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(`{"hooks": []}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Decode(path, new(any)); err == nil || !strings.Contains(err.Error(), `"hooks" is not an object`) {
		t.Errorf("got %v", err)
	}
}
