package prompt

import "testing"

func TestChecklistsOfOtherTools(t *testing.T) {
	for text, want := range map[string]Checklist{
		"": {Blank: true},
		"# Tasks\n<!-- - Water the plants\n-->\n- [ ]\n---":   {Blank: true},
		"# Keep this file empty to skip beats.":               {Blank: true},
		"#urgent water the plants":                            {},
		"# Tasks\n- [ ] Water the plants\n- [x] Feed the cat": {},
		"Read on each beat.\n## Active tasks\n\n## Completed": {NoTasks: true},
		"- [x] Feed the cat":                                  {NoTasks: true},
		"tasks:\n- name: mail\n  interval: 30m":               {Intervals: true},
		"---\nevery: 10m\n---\nWater the plants.":             {Settings: true},
		"Water the plants, or reply HEARTBEAT_OK.":            {Replies: true},
	} {
		if got := readChecklist(text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
