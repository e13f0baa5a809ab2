package agents

import "path/filepath"

// QwenPaw keeps skill.json, its list of enabled skills, beside the folder.
var qwenpaw = Agent{
	Name: "qwenpaw",
	// It copies these into every new workspace.
	State: []string{
		"QA_source_index", "browser", "browser_cdp", "browser_visible", "channel_message", "chat_with_agent", "cron",
		"dingtalk_channel", "docx", "file_reader", "guidance", "himalaya", "mailbox", "make-skill", "make_plan",
		"multi_agent_collaboration", "news", "pdf", "pptx", "xlsx",
	},
	home: func() string { // it was once CoPaw, and still prefers that home
		return PathFrom("QWENPAW_WORKING_DIR", PathFrom("COPAW_WORKING_DIR", firstDir(inUserHome(".copaw"), inUserHome(".qwenpaw"))))
	},
	folder: func(home string) string { return filepath.Join(home, "workspaces", "default", "skills") },
}
