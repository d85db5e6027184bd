package bare

import "testing"

func TestSkips(t *testing.T) { t.Skip("not today") }
